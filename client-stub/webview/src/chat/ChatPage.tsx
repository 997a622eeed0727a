import { Download, Pencil } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { editor } from "../host";
import { kept } from "../kept";
import { sidecar } from "../rpc/sidecar";
import { attempt, say } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { isComposing } from "../ui/keys";
import { Notice } from "../ui/layout";
import type { Chat } from "./chat";
import { current } from "./chats";
import { Composer, onDrag } from "./Composer";
import { Transcript } from "./Transcript";
import { ConversationUsage } from "./Usage";
import { Welcome } from "./Welcome";
import { tr } from "./tr";

export function ChatPage() {
  const chat = current.value;
  return (
    <div class="chat" onDragOver={onDrag} onDrop={onDrag}>
      {chat.title.value && <Header key={`header ${chat.id}`} chat={chat} />}
      <Notice tone="error">{chat.problem.value}</Notice>
      <Body key={chat.id} chat={chat} />
      <Composer chat={chat} />
    </div>
  );
}

function Header({ chat }: { chat: Chat }) {
  const typed = kept<string | null>(`title.${chat.id}`, null);
  const input = useRef<HTMLInputElement>(null);
  const title = typed.value;
  useLayoutEffect(() => input.current?.select(), [title === null]);
  const close = () => (typed.value = null);
  async function rename() {
    await sidecar.renameConversation({ conversationId: chat.id, title: title ?? "" });
    chat.title.value = title ?? "";
    close();
  }
  if (title !== null) {
    return (
      <form
        class="chat-title"
        onSubmit={(event) => {
          event.preventDefault();
          attempt(rename);
        }}
      >
        <input
          ref={input}
          class="grow"
          aria-label={tr("Title")}
          required
          maxLength={200}
          value={title}
          onInput={(event) => (typed.value = event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Escape" && !isComposing(event) && close()}
        />
        <Button onClick={close}>{tr("Cancel")}</Button>
        <Button kind="primary" type="submit">
          {tr("Save")}
        </Button>
      </form>
    );
  }
  return (
    <header class="chat-title">
      <h1 class="clip">{chat.title}</h1>
      <IconButton icon={Pencil} label={tr("Rename")} onClick={() => (typed.value = chat.title.value)} />
      <span class="grow" />
      <ConversationUsage chat={chat} />
      <IconButton icon={Download} label={tr("Export as Markdown")} onClick={() => attempt(() => exportChat(chat))} />
    </header>
  );
}

function Body({ chat }: { chat: Chat }) {
  if (chat.turns.value.length) return <Transcript chat={chat} turns={chat.turns.value} />;
  return <div class="page">{chat.loaded.value && <Welcome />}</div>;
}

async function exportChat(chat: Chat): Promise<void> {
  const { markdown } = await sidecar.call("exportConversation", { conversationId: chat.id });
  if (editor) {
    // An editor's webview may not download.
    await navigator.clipboard.writeText(markdown);
    say({ text: tr("The conversation was copied as Markdown.") });
    return;
  }
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: `${chat.title.value}.md` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
