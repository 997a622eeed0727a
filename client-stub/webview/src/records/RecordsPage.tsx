import { Plus, Redo2, Undo2 } from "lucide-preact";
import type { RecordKind } from "pillion-client";
import { useEffect, useState } from "preact/hooks";
import { remembered } from "../host";
import { useAction, useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, Choices } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Notice, Page } from "../ui/layout";
import { Browse, Tasks } from "./Browse";
import { Manage } from "./Manage";
import { RecordForm } from "./RecordForm";
import { Review } from "./Review";
import { ICONS } from "./Rows";
import { changes, declared, editing, kindOf, redo, refresh, undo } from "./store";
import { tr } from "./tr";

const VIEWS = [
  ["browse", tr("Browse")],
  ["tasks", tr("To do")],
  ["review", tr("Weekly review")],
  ["manage", tr("Manage")],
] as const;
// So that a task turns overdue, and the day changes, under a page that is left open.
const REFRESH_MS = 60_000;

const view = remembered<(typeof VIEWS)[number][0]>("recordsView", "browse");

export function RecordsPage() {
  const [choosing, setChoosing] = useState(false);
  const { error } = useQuery(async () => (declared.value = await sidecar.listRecordKinds()), [changes.value]);
  // No notification covers records. A turn may have changed them, and so may anything while the page was behind.
  useNotification("conversationsChanged", refresh);
  useEffect(() => {
    const timer = setInterval(() => document.hasFocus() && refresh(), REFRESH_MS);
    addEventListener("focus", refresh);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", refresh);
    };
  }, []);
  const View = { browse: Browse, tasks: Tasks, review: Review, manage: Manage }[view.value];
  const [kinds, edited] = [declared.value?.kinds, editing.value];
  const kind = edited && kindOf(edited.type);
  return (
    <Page
      title={tr("Records")}
      about={tr("What you did, must do and thought of, kept on this machine.")}
      actions={
        <Button kind="primary" icon={Plus} disabled={!kinds} onClick={() => setChoosing(true)}>
          {tr("New record")}
        </Button>
      }
    >
      <div class="stack">
        <Choices
          look="segments"
          label={tr("View")}
          options={VIEWS}
          value={view.value}
          onChange={(name) => (view.value = name)}
        />
        <History />
        <Notice tone="error">{error}</Notice>
      </div>
      {kinds && <View />}
      {kinds && choosing && <NewRecord kinds={kinds} onClose={() => setChoosing(false)} />}
      {kind && <RecordForm key={`${kind.type} ${edited.id ?? ""}`} kind={kind} id={edited.id} />}
    </Page>
  );
}

/** Each button acts on the very change that it names. */
function History() {
  const { data } = useQuery(() => sidecar.getRecordHistory(), [changes.value]);
  const { error, run } = useAction();
  const [last, undone] = [data?.undo, data?.redo];
  return (
    <>
      <div class="record-history muted small">
        <div class="row">
          <Button kind="quiet" icon={Undo2} disabled={!last} onClick={() => last && run(() => undo(last))}>
            {tr("Undo last change")}
          </Button>
          <span class="grow clip">{last?.description}</span>
        </div>
        {undone && (
          <div class="row">
            <Button kind="quiet" icon={Redo2} onClick={() => run(() => redo(undone))}>
              {tr("Redo")}
            </Button>
            <span class="grow clip">{undone.description}</span>
          </div>
        )}
      </div>
      <Notice tone="error">{error}</Notice>
    </>
  );
}

function NewRecord({ kinds, onClose }: { kinds: RecordKind[]; onClose: () => void }) {
  return (
    <Dialog title={tr("New record")} size="small" onClose={onClose}>
      <div class="record-options">
        {kinds.map(({ type, label }) => (
          <Button
            icon={ICONS[type]}
            onClick={() => {
              onClose();
              editing.value = { type };
            }}
          >
            {label}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
