import type { SyncConflict, SyncState } from "pillion-client";
import { RefreshCw } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { formatMoment } from "../language";
import { useAction, useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure, say } from "../shell/notices";
import { Button, Switch } from "../ui/controls";
import { Badge, Notice, Section, type Tone } from "../ui/layout";
import { tr } from "./tr";

// Automatic sync runs in the background and announces only changes of text.
const POLL_MS = 3000;

const OUTCOMES: Record<NonNullable<SyncState["status"]>, string> = {
  unchanged: tr("nothing had changed"),
  pushed: tr("your changes were sent"),
  pulled: tr("changes were received"),
  merged: tr("both sides' changes were merged"),
  conflict: tr("both sides changed the same lines"),
};

function standing(state: SyncState): [string, Tone?] {
  if (state.conflicts?.length) return [tr("Conflict"), "warning"];
  if (state.error) return [tr("Failed"), "error"];
  if (!state.lastSyncedAt) return [tr("Not synced")];
  return state.pending ? [tr("Changes to send"), "warning"] : [tr("Up to date"), "good"];
}

export function Sync() {
  const { data, error, set, reload } = useQuery(() => sidecar.call("getSyncState", {}));
  useNotification("rulesChanged", reload);
  useNotification("ruleListChanged", reload);
  useEffect(() => {
    if (!data?.automatic) return;
    const timer = setInterval(reload, POLL_MS);
    return () => clearInterval(timer);
  }, [data?.automatic]);
  const about = data?.available
    ? tr("Keeps your personal rules and scopes the same on all your machines.")
    : tr("To carry your rules to other machines, add a Pillion backend in Settings.");
  return (
    <Section title={tr("Sync")} about={data && about}>
      <Notice tone="error">{error}</Notice>
      {data?.available && <Controls state={data} onChange={set} reload={reload} />}
    </Section>
  );
}

function Controls({
  state,
  onChange,
  reload,
}: {
  state: SyncState;
  onChange: (state: SyncState) => void;
  reload: () => void;
}) {
  const syncing = useAction();
  const [title, tone] = standing(state);
  const { lastSyncedAt, status } = state;
  const sync = (switchAccount: boolean) => syncing.run(() => sidecar.syncRules({ switchAccount }).finally(reload));
  const switchAccount = () =>
    attemptIfSure(
      tr("Sync this machine's rules with the other account? Where a text differs, you choose which to keep."),
      tr("Switch account"),
      () => sync(true),
    );
  const erase = () =>
    attemptIfSure(
      tr("Erase your rules from the backend and turn automatic sync off? The rules on this machine stay."),
      tr("Erase"),
      async () => {
        onChange(await sidecar.call("eraseSyncedRules", {}));
        say({ text: tr("Your copy on the backend was erased.") });
      },
    );
  return (
    <>
      <ul class="list">
        <li>
          <div class="grow" role="status">
            <Badge tone={tone}>{title}</Badge>
            <p class="muted small">
              {[lastSyncedAt && formatMoment(lastSyncedAt), status && OUTCOMES[status]].filter(Boolean).join(" · ")}
            </p>
          </div>
          <Button icon={RefreshCw} disabled={syncing.busy} onClick={() => sync(false)}>
            {tr("Sync now")}
          </Button>
        </li>
        <li>
          <span class="grow">{tr("Sync automatically")}</span>
          <Switch
            label={tr("Sync automatically")}
            on={state.automatic}
            onChange={(automatic) => sidecar.call("setSync", { automatic }).then(onChange)}
          />
        </li>
        <li>
          <span class="grow">{tr("Your copy on the backend")}</span>
          <Button onClick={erase}>{tr("Erase…")}</Button>
        </li>
      </ul>
      <Notice
        tone="error"
        actions={state.otherAccount && <Button onClick={switchAccount}>{tr("Switch account…")}</Button>}
      >
        {state.otherAccount
          ? tr("The backend's token is now that of another account, so nothing was synced.")
          : (syncing.error ?? state.error)}
      </Notice>
      {state.conflicts?.map((conflict) => (
        <Conflict key={conflict.scope} conflict={conflict} onChange={onChange} />
      ))}
    </>
  );
}

function Conflict({ conflict, onChange }: { conflict: SyncConflict; onChange: (state: SyncState) => void }) {
  const { scope } = conflict;
  const name = scope === "global" ? tr("Personal rules") : scope;
  const side = (keep: "local" | "remote", title: string, action: string) => {
    const others = new Set(conflict[keep === "local" ? "remote" : "local"].split("\n"));
    return (
      <div class="stack">
        <h3>{title}</h3>
        <pre class="diff grow" tabIndex={0}>
          {conflict[keep].split("\n").map((line) => (
            <span class={others.has(line) ? "same" : "differs"}>{line}</span>
          ))}
        </pre>
        <Button onClick={() => attempt(() => sidecar.call("resolveSyncConflict", { scope, keep }).then(onChange))}>
          {action}
        </Button>
      </div>
    );
  };
  return (
    <div class="panel padded stack" role="group" aria-label={tr("Conflict: {name}", { name })}>
      <p>
        <strong>{name}</strong>
        {tr(": choose the text to keep. The other stays under Versions.")}
      </p>
      <div class="pair">
        {side("local", tr("On this machine"), tr("Keep this machine's"))}
        {side("remote", tr("On the backend"), tr("Keep the backend's"))}
      </div>
    </div>
  );
}
