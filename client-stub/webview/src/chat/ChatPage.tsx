import { Download } from "lucide-preact";
import { editor } from "../host";
import { sidecar } from "../rpc/sidecar";
import { attempt, say } from "../shell/notices";
import { IconButton } from "../ui/controls";
import { Notice } from "../ui/layout";
import type { Chat } from "./chat";
import { current } from "./chats";
import { Composer } from "./Composer";
import { Transcript } from "./Transcript";
import { Welcome } from "./Welcome";
import { tr } from "./tr";

export function ChatPage() {
  const chat = current.value;
  return (
    <div class="chat">
      {chat.title.value && (
        <header class="chat-title">
          <h1 class="clip">{chat.title}</h1>
          <IconButton
            icon={Download}
            label={tr("Export as Markdown")}
            onClick={() => attempt(() => exportChat(chat))}
          />
        </header>
      )}
      <Notice tone="error">{chat.problem.value}</Notice>
      <Body key={chat.id} chat={chat} />
      <Composer chat={chat} />
    </div>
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
