/** A turn's changed files, with their undo. */

import { Undo2, X } from "lucide-preact";
import type { FileChange, TurnChange } from "pillion-client";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, choices } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { Diff } from "../ui/Diff";
import { Badge, Fold, Notice } from "../ui/layout";
import type { Chat } from "./chat";
import * as draft from "./draft";
import { tr } from "./tr";
import type { Turn } from "./turns";

const MOST_LISTED = 200;
const KINDS = { added: tr("Added"), modified: tr("Modified"), deleted: tr("Deleted") };

/** From the conversation's folder, if it lies in it. */
export function shortPath(chat: Chat, path: string): string {
  const folder = chat.folder.value;
  return folder && path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length))
    ? path.slice(folder.length + 1)
    : path;
}

const fromOn = (chat: Chat, id?: string) =>
  chat.turns.value.slice(chat.turns.value.findIndex((turn) => turn.id === id));
const countFiles = (changes: FileChange[]) => new Set(changes.map(({ path }) => path)).size;

/** An undo reaches to the end of the conversation, so later turns' work needs a question. */
async function undo(chat: Chat, messageId?: string, path?: string): Promise<void> {
  const later = chat.changes.of(fromOn(chat, messageId).slice(1)).filter((change) => !path || change.path === path);
  if (later.length) {
    const text = tr("This also undoes later turns' changes to {count} {file|files}.", { count: countFiles(later) });
    if ((await choices.ask({ text, actions: [tr("Undo"), tr("Cancel")] })) !== tr("Undo")) return;
  }
  await chat.changes.undo(messageId, path ? [path] : undefined);
}

/** A retry or an edit. Says whether it was sent. */
export async function sendAgain(chat: Chat, turn: Turn, text: string): Promise<boolean> {
  const from = turn.version ? turn.id : turn.request?.replaceFrom;
  const count = from ? countFiles(chat.changes.of(fromOn(chat, from))) : 0;
  if (count) {
    const question = tr("{count} {file|files} changed from this message on. Undo that first?", { count });
    const actions = [tr("Undo and send"), tr("Keep and send"), tr("Cancel")];
    const answer = await choices.ask({ text: question, actions });
    if (answer === actions[0]) await chat.changes.undo(from);
    else if (answer !== actions[1]) return false;
  }
  if (chat.busy) return false;
  void chat.send({ ...draft.choices(), text }, turn);
  return true;
}

export function ChangedFiles({ chat, turn }: { chat: Chat; turn: Turn }) {
  const changes = chat.changes.of([turn]);
  const { busy, error, run } = useAction();
  if (!changes.length) return null;
  const disabled = busy || chat.busy;
  return (
    <section class="changed-files" role="group" aria-label={tr("Changed files")}>
      <header class="row">
        <strong class="grow" title={chat.changes.list.value?.notes.join("\n")}>
          {tr("{count} {file|files} changed", { count: changes.length })}
        </strong>
        <Button icon={Undo2} disabled={disabled} onClick={() => run(() => undo(chat, turn.id))}>
          {tr("Undo")}
        </Button>
      </header>
      <Notice tone="error">{error}</Notice>
      <ul>
        {changes.slice(0, MOST_LISTED).map((change) => {
          const name = shortPath(chat, change.path);
          const summary = [
            <span class="tool-name clip grow" title={change.path}>
              {name}
            </span>,
            change.canUndo === false && <Badge tone="warning">{tr("Too large to undo")}</Badge>,
            <span class="small">{KINDS[change.kind]}</span>,
          ];
          return (
            <li key={change.path}>
              <Fold summary={summary}>{() => <FileDiff chat={chat} change={change} />}</Fold>
              <IconButton
                icon={Undo2}
                label={tr("Undo {name}", { name })}
                disabled={disabled || change.canUndo === false}
                onClick={() => run(() => undo(chat, turn.id, change.path))}
              />
            </li>
          );
        })}
      </ul>
      <p class="muted small lines">
        {changes.length > MOST_LISTED && `${tr("The first {count} are listed.", { count: MOST_LISTED })}\n`}
        {turn.parts.some((part) => part.kind === "tool" && part.call.action === "execute") &&
          chat.changes.list.value?.notes.join("\n")}
      </p>
    </section>
  );
}

function FileDiff({ chat, change: { messageId, path } }: { chat: Chat; change: TurnChange }) {
  const { data, error } = useQuery(() => sidecar.listChanges({ conversationId: chat.id, messageId }));
  if (!data) return <Notice tone="error">{error}</Notice>;
  const diff = data.changes.find((change) => change.path === path)?.diff;
  return diff ? <Diff diff={diff} /> : <p class="muted small">{tr("There is no text to compare.")}</p>;
}

/** What the latest undo did, and what it had to leave. */
export function UndoOutcome({ chat }: { chat: Chat }) {
  const outcome = chat.changes.outcome.value;
  if (!outcome) return null;
  const names = outcome.conflicts.map((path) => shortPath(chat, path)).join(tr(", "));
  const actions = (
    <>
      {outcome.canRedo && !chat.busy && (
        <Button onClick={() => attempt(() => chat.changes.redo())}>{tr("Redo")}</Button>
      )}
      <IconButton icon={X} label={tr("Dismiss")} onClick={() => (chat.changes.outcome.value = undefined)} />
    </>
  );
  return (
    <Notice tone={names ? "warning" : "info"} actions={actions}>
      {[
        tr("Put {count} {file|files} back as before.", { count: outcome.restored.length }),
        names && ` ${tr("Changed since or not restorable, and left alone: {names}", { names })}`,
      ]}
    </Notice>
  );
}
