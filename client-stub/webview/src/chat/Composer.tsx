import { ArrowUp, Eye, Paperclip, Pencil, Square } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt } from "../shell/notices";
import { IconButton } from "../ui/controls";
import { isComposing, isPlainEnter } from "../ui/keys";
import { Notice } from "../ui/layout";
import { Attachments } from "./Attachments";
import { UndoOutcome } from "./ChangedFiles";
import type { Chat } from "./chat";
import * as draft from "./draft";
import type { Outbox } from "./outbox";
import { ModelPicker, ModePicker, ScopePicker } from "./pickers";
import { Preview } from "./Preview";
import { useSuggestions } from "./Suggestions";
import { tr } from "./tr";
import { upload } from "./uploads";

function addFiles(files?: FileList | null): void {
  for (const file of files ?? []) attempt(() => upload(file));
}

function remove(item: object): void {
  draft.images.value = draft.images.value.filter((image) => image !== item);
  draft.files.value = draft.files.value.filter((file) => file !== item);
}

function onPaste(event: ClipboardEvent): void {
  // Office programs put a picture of the text beside the text itself.
  if (!event.clipboardData?.files.length || event.clipboardData.types.includes("text/rtf")) return;
  event.preventDefault();
  addFiles(event.clipboardData.files);
}

/** For the whole chat, since a browser opens a file that is dropped beside the box. */
export function onDrag(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") addFiles(event.dataTransfer.files);
}

export function Composer({ chat }: { chat: Chat }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const [previewing, setPreviewing] = useState(false);
  const suggestions = useSuggestions(box);
  const ready = !draft.isEmpty() && sidecar.state.value === "open";
  useLayoutEffect(() => box.current?.focus(), [draft.focusRequests.value]);

  function write(text: string) {
    // A local model can read the start of the request meanwhile. Sending reports whatever is wrong.
    if (!draft.text.value && !chat.busy)
      sidecar.warmUp({ ...draft.choices(), conversationId: chat.id }).catch(() => undefined);
    draft.text.value = text;
  }

  function send() {
    if (!ready) return;
    chat.submit(draft.message());
    draft.clear();
    draft.focusComposer();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    if (suggestions.handle(event)) {
      event.preventDefault();
    } else if (isPlainEnter(event)) {
      event.preventDefault();
      send();
    } else if (event.key === "Escape") {
      chat.stop();
    } else if (event.key === "ArrowUp" && !draft.text.value) {
      draft.text.value = chat.turns.value.at(-1)?.text ?? "";
    }
  }

  return (
    <div class="column composer-place">
      <UndoOutcome chat={chat} />
      <Notice>{chat.summarising.value && tr("Summarising the conversation…")}</Notice>
      <WaitingMessages outbox={chat.outbox} />
      <div class="composer">
        {suggestions.menu}
        <Attachments images={draft.images.value} files={draft.files.value} onRemove={remove} />
        <textarea
          ref={box}
          dir="auto"
          aria-label={tr("Message")}
          placeholder={
            chat.running.value ? tr("Add to the running turn") : tr("Ask anything. / for commands, @ for files")
          }
          value={draft.text.value}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          {...suggestions.attributes}
        />
        <div class="composer-tools">
          <ModePicker />
          <ScopePicker />
          <ModelPicker />
          <span class="grow" />
          <IconButton icon={Eye} label={tr("Preview the request")} onClick={() => setPreviewing(true)} />
          <IconButton icon={Paperclip} label={tr("Attach a file")} onClick={() => chooser.current?.click()} />
          <span class="send">
            {chat.busy && <IconButton key="stop" icon={Square} label={tr("Stop")} onClick={() => chat.stop()} />}
            {(!chat.busy || ready) && (
              <IconButton key="send" icon={ArrowUp} label={tr("Send")} disabled={!ready} onClick={send} />
            )}
          </span>
        </div>
      </div>
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget: input }) => {
          addFiles(input.files);
          input.value = "";
        }}
      />
      {previewing && <Preview conversationId={chat.id} onClose={() => setPreviewing(false)} />}
    </div>
  );
}

function WaitingMessages({ outbox }: { outbox: Outbox }) {
  if (!outbox.waiting.value.length) return null;
  return (
    <ul class="waiting" aria-label={tr("Waiting messages")}>
      {outbox.waiting.value.map((entry) => (
        <li>
          <span class="clip grow">{entry.request.text}</span>
          <span class="muted small">{entry.steers ? tr("With the next step") : tr("After this turn")}</span>
          {!entry.steers && (
            <IconButton icon={Pencil} label={tr("Take back")} onClick={() => outbox.giveBack([entry])} />
          )}
        </li>
      ))}
    </ul>
  );
}
