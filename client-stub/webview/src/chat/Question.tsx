/** The user's message of a turn, its branches and its editor. */

import { ChevronLeft, ChevronRight, Pencil } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { attempt, discardIfSure } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { isComposing, isPlainEnter } from "../ui/keys";
import { Attachments } from "./Attachments";
import { sendAgain } from "./ChangedFiles";
import type { Chat } from "./chat";
import { focusComposer, restore } from "./draft";
import { tr } from "./tr";
import type { Turn } from "./turns";

interface Props {
  chat: Chat;
  turn: Turn;
}

let justOpened: string | undefined;

function setEdit(chat: Chat, id: string, text?: string): void {
  const others = Object.entries(chat.edits.value).filter(([other]) => other !== id);
  chat.edits.value = Object.fromEntries(text === undefined ? others : [...others, [id, text]]);
}

export function Question({ chat, turn, live }: Props & { live: boolean }) {
  const { id = "", request } = turn;
  const editKey = id || turn.key;
  const text = chat.edits.value[editKey];
  const unsent = !live && !turn.version && !turn.parts.length;

  function edit() {
    if (unsent && request && !request.replaceFrom) {
      restore([request]);
      chat.drop(turn);
      focusComposer();
    } else setEdit(chat, (justOpened = editKey), turn.text);
  }

  return (
    <article class="question" aria-label={tr("Your message")} data-message={id}>
      <Attachments images={turn.images} files={turn.files?.map((uri) => ({ uri }))} />
      {text !== undefined ? (
        <Editor chat={chat} turn={turn} id={editKey} text={text} />
      ) : (
        <>
          {turn.text && (
            <p class="bubble" dir="auto">
              {turn.text}
            </p>
          )}
          <div class="turn-actions">
            <IconButton icon={Pencil} label={tr("Edit message")} disabled={live && !id} onClick={edit} />
            <Branches chat={chat} turn={turn} />
          </div>
        </>
      )}
    </article>
  );
}

function Editor({ chat, turn, id, text }: Props & { id: string; text: string }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const ready = text.trim() && !chat.busy;
  useLayoutEffect(() => {
    if (justOpened === id) box.current?.focus();
    justOpened = undefined;
  }, []);
  const close = () => setEdit(chat, id);
  const cancel = () => (text === turn.text ? close() : discardIfSure(close));
  function send() {
    if (ready) attempt(async () => (await sendAgain(chat, turn, text)) && close());
  }
  function onKeyDown(event: KeyboardEvent) {
    const action = isPlainEnter(event) ? send : event.key === "Escape" && !isComposing(event) ? cancel : undefined;
    if (action) event.preventDefault();
    action?.();
  }
  return (
    <div class="stack editing">
      <textarea
        ref={box}
        aria-label={tr("Edited message")}
        value={text}
        onInput={(event) => setEdit(chat, id, event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="row end">
        <Button onClick={cancel}>{tr("Cancel")}</Button>
        <Button kind="primary" disabled={!ready} onClick={send}>
          {tr("Send again")}
        </Button>
      </div>
    </div>
  );
}

function Branches({ chat, turn: { id, branches } }: Props) {
  if (!id || !branches) return null;
  const place = branches.indexOf(id);
  const step = (target?: string) => ({
    disabled: !target || chat.busy,
    onClick: () => attempt(() => chat.selectBranch(target ?? id)),
  });
  return (
    <span class="branches" data-repeats>
      <IconButton icon={ChevronLeft} label={tr("Previous version")} {...step(branches[place - 1])} />
      {place + 1} / {branches.length}
      <IconButton icon={ChevronRight} label={tr("Next version")} {...step(branches[place + 1])} />
    </span>
  );
}
