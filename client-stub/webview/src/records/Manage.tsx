/** The records as a whole. */

import { DatabaseBackup, Download, Upload } from "lucide-preact";
import type { ImportRecordsParams } from "pillion-client";
import { useRef, useState } from "preact/hooks";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button } from "../ui/controls";
import { Field } from "../ui/forms";
import { Notice, Section } from "../ui/layout";
import { MeaningSection } from "./Meaning";
import { announce, changes, declared } from "./store";
import { tr } from "./tr";

// In base64 it must fit into one message.
const LARGEST_FILE_MB = 10;
const FORMATS = [
  ["jsonl", "JSON Lines"],
  ["csv", "CSV"],
  ["md", "Markdown"],
] as const;

export function Manage() {
  return (
    <>
      <MeaningSection />
      <Import />
      <Copies />
      <Sharing />
      <Erase />
    </>
  );
}

const base64Of = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(tr("{name} cannot be read.", { name: file.name })));
    reader.readAsDataURL(file);
  });

function Import() {
  const chooser = useRef<HTMLInputElement>(null);
  const [type, setType] = useState("");
  const [order, setOrder] = useState("");
  const { busy, error, run } = useAction();
  async function send(file: File) {
    if (file.size > LARGEST_FILE_MB * 1e6) {
      throw new Error(tr("Import a file over {count} MB with `pillion records import`.", { count: LARGEST_FILE_MB }));
    }
    const hints = { type: type || undefined, dateOrder: order || undefined } as Partial<ImportRecordsParams>;
    const done = await sidecar.importRecords({ ...hints, path: file.name, content: await base64Of(file) });
    const added = tr("Imported {count} {record|records}.", { count: done.imported });
    const skipped = done.skipped ? ` ${tr("Here already: {count}.", { count: done.skipped })}` : "";
    announce(added + skipped, done.change);
  }
  function onChosen(input: HTMLInputElement) {
    const [file] = input.files ?? [];
    if (file) run(() => send(file));
    // Or the same file, once mended, could not be chosen again.
    input.value = "";
  }
  const unsaid = ["", tr("As the file says")] as const;
  const types = (declared.value?.kinds ?? []).map((kind) => [kind.type, kind.plural] as const);
  const orders = [unsaid, ["dmy", tr("Day first")], ["mdy", tr("Month first")]] as const;
  return (
    <Section title={tr("Import")} about={tr("CSV, JSON or a backup. All of it is added, or none. You can undo it.")}>
      <div class="record-options">
        <Field label={tr("Type of its rows")} value={type} onInput={setType} options={[unsaid, ...types]} />
        <Field label={tr("Dates such as 03/05/2026")} value={order} onInput={setOrder} options={orders} />
      </div>
      <div class="row">
        <input ref={chooser} type="file" hidden onChange={(event) => onChosen(event.currentTarget)} />
        <Button icon={Upload} disabled={busy} onClick={() => chooser.current?.click()}>
          {tr("Choose a file")}
        </Button>
      </div>
      <Notice tone="error">{error}</Notice>
    </Section>
  );
}

function Copies() {
  const [path, setPath] = useState<string>();
  const { busy, error, run } = useAction();
  function write(work: () => Promise<{ path: string }>) {
    setPath(undefined);
    run(async () => setPath((await work()).path));
  }
  return (
    <Section title={tr("Export and back up")} about={tr("An export goes to your Downloads folder.")}>
      <div class="row">
        {FORMATS.map(([format, title]) => (
          <Button icon={Download} disabled={busy} onClick={() => write(() => sidecar.exportRecords({ format }))}>
            {title}
          </Button>
        ))}
        <Button icon={DatabaseBackup} disabled={busy} onClick={() => write(() => sidecar.backUpRecords({}))}>
          {tr("Back up")}
        </Button>
      </div>
      <Notice>{path && tr("Saved as {path}", { path })}</Notice>
      <Notice tone="error">{error}</Notice>
    </Section>
  );
}

function Sharing() {
  const { data, set } = useQuery(() => sidecar.getRecordSharing(), [changes.value]);
  if (!data) return null;
  const about = data.addresses.length
    ? tr("You have let these remote providers see stored records.")
    : tr("No remote provider may see stored records. You are asked before one does.");
  return (
    <Section title={tr("Sharing")} about={about}>
      <ul class="list">
        {data.addresses.map((address) => (
          <li key={address}>
            <span class="grow clip">{address}</span>
            <Button onClick={() => attempt(() => sidecar.revokeRecordSharing({ address }).then(set))}>
              {tr("Withdraw")}
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Erase() {
  async function purge() {
    const { erased } = await sidecar.purgeRecords({});
    announce(tr("Erased {count} {version|versions}.", { count: erased }));
  }
  const question = tr("Erase every deleted record and earlier version? Nothing so far can then be undone.");
  return (
    <Section
      title={tr("Erase the past")}
      about={tr("Deleted records and earlier versions are kept for seven days. Backups and exports keep their copies.")}
    >
      <div class="row">
        <Button onClick={() => attemptIfSure(question, tr("Erase"), purge)}>{tr("Erase now…")}</Button>
      </div>
    </Section>
  );
}
