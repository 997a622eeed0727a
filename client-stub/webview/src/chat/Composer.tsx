import { ArrowUp, Eye, ImagePlus, Square } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt } from "../shell/notices";
import { IconButton } from "../ui/controls";
import { isComposing, isPlainEnter } from "../ui/keys";
import { Attachments } from "./Attachments";
import type { Chat } from "./chat";
import * as draft from "./draft";
import { ModelPicker, ScopePicker } from "./pickers";
import { Preview } from "./Preview";
import { useSlashMenu } from "./SlashMenu";
import { tr } from "./tr";

function addImages(files?: FileList | null): void {
  for (const file of files ?? []) attempt(() => draft.addImage(file));
}

function remove(item: object): void {
  draft.images.value = draft.images.value.filter((image) => image !== item);
  draft.files.value = draft.files.value.filter((file) => file !== item);
}

function onPaste(event: ClipboardEvent): void {
  // Office programs put a picture of the text beside the text itself.
  if (!event.clipboardData?.files.length || event.clipboardData.types.includes("text/rtf")) return;
  event.preventDefault();
  addImages(event.clipboardData.files);
}

function onDrag(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") addImages(event.dataTransfer.files);
}

export function Composer({ chat }: { chat: Chat }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const [previewing, setPreviewing] = useState(false);
  const slash = useSlashMenu();
  const running = chat.running.value;
  const ready = !running && !draft.isEmpty() && sidecar.state.value === "open";
  useLayoutEffect(() => box.current?.focus(), [draft.focusRequests.value]);

  function send() {
    if (!ready) return;
    void chat.send(draft.message());
    draft.clear();
    draft.focusComposer();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    if (slash.handle(event)) {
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
      <div class="composer" onDragOver={onDrag} onDrop={onDrag}>
        {slash.menu}
        <Attachments images={draft.images.value} files={draft.files.value} onRemove={remove} />
        <textarea
          ref={box}
          dir="auto"
          aria-label={tr("Message")}
          placeholder={tr("Ask anything, or type / for commands")}
          value={draft.text.value}
          onInput={(event) => (draft.text.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          {...slash.attributes}
        />
        <div class="composer-tools">
          <ScopePicker />
          <ModelPicker />
          <span class="grow" />
          <IconButton icon={Eye} label={tr("Preview the request")} onClick={() => setPreviewing(true)} />
          <IconButton icon={ImagePlus} label={tr("Attach an image")} onClick={() => chooser.current?.click()} />
          <span class="send">
            {running ? (
              <IconButton key="stop" icon={Square} label={tr("Stop")} onClick={() => chat.stop()} />
            ) : (
              <IconButton key="send" icon={ArrowUp} label={tr("Send")} disabled={!ready} onClick={send} />
            )}
          </span>
        </div>
      </div>
      <input
        ref={chooser}
        type="file"
        accept={draft.ACCEPTED_IMAGES}
        multiple
        hidden
        onChange={({ currentTarget: input }) => {
          addImages(input.files);
          input.value = "";
        }}
      />
      {previewing && <Preview conversationId={chat.id} onClose={() => setPreviewing(false)} />}
    </div>
  );
}
