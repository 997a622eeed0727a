import type { ConversationSummary } from "pillion-client";
import { CircleAlert, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { formatMoment } from "../language";
import { useNotification, useQuery, useSettled } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton, SearchBox } from "../ui/controls";
import { Notice, Page } from "../ui/layout";
import { editsOf } from "./chat";
import { chats, current, isInView, openChat, switchChat } from "./chats";
import { tr } from "./tr";

const PAGE_SIZE = 50;
const DAY_MS = 86_400_000;

function periodOf({ updatedAt }: ConversationSummary): string {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - Date.parse(updatedAt)) / DAY_MS);
  if (days <= 0) return tr("Today");
  if (days === 1) return tr("Yesterday");
  return days <= 7 ? tr("Past week") : tr("Earlier");
}

export function HistoryPage() {
  return (
    <Page title={tr("History")}>
      <HistoryList />
    </Page>
  );
}

export function HistoryList() {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE_SIZE);
  const query = useSettled(search.trim());
  const list = useQuery(() => sidecar.call("listConversations", { query, limit: limit + 1 }), [query, limit]);
  useNotification("conversationsChanged", list.reload);
  const found = list.data?.conversations ?? [];
  const shown = found.slice(0, limit);

  function remove({ conversationId, title }: ConversationSummary) {
    const question = tr("Delete “{title}”? This cannot be undone.", { title });
    attemptIfSure(question, tr("Delete"), async () => {
      await sidecar.call("deleteConversation", { conversationId });
      editsOf(conversationId).value = {};
      if (current.value.id === conversationId) switchChat();
      list.reload();
    });
  }

  return (
    <section class="history" aria-label={tr("Conversations")}>
      <SearchBox label={tr("Search conversations")} value={search} onInput={setSearch} />
      <div class="history-items">
        <Notice tone="error">{sidecar.state.value === "open" && list.error}</Notice>
        {[...new Set(shown.map(periodOf))].map((period) => (
          <div key={period}>
            <h2>{period}</h2>
            <ul>
              {shown
                .filter((conversation) => periodOf(conversation) === period)
                .map((conversation) => (
                  <Item key={conversation.conversationId} {...conversation} onDelete={() => remove(conversation)} />
                ))}
            </ul>
          </div>
        ))}
        {list.data && !found.length && (
          <p class="muted small">{query ? tr("No conversation matches.") : tr("No conversations yet.")}</p>
        )}
        {found.length > limit && (
          <Button kind="quiet" onClick={() => setLimit(limit + PAGE_SIZE)}>
            {tr("Show more")}
          </Button>
        )}
      </div>
    </section>
  );
}

function Item(props: ConversationSummary & { onDelete: () => void }) {
  const { conversationId: id, title, updatedAt, messageId, passage, failed, onDelete } = props;
  const known = chats.value.find((chat) => chat.id === id);
  const hasUnsent = known?.turns.value.some((turn) => turn.failure && !turn.version);
  function open() {
    openChat(id);
    if (messageId) attempt(() => current.value.reveal(messageId));
  }
  return (
    <li>
      <button
        class="clip"
        aria-label={title}
        title={`${title}\n${formatMoment(updatedAt)}`}
        aria-current={isInView(id)}
        onClick={open}
      >
        {title}
        {passage && passage !== title && <span class="passage small clamp">{passage}</span>}
      </button>
      {known?.busy ? (
        <span class="working" role="img" aria-label={tr("Running")} />
      ) : (
        <>
          {(failed || hasUnsent) && <CircleAlert size={14} class="error" role="img" aria-label={tr("Failed")} />}
          <IconButton icon={Trash2} label={tr("Delete {title}", { title })} onClick={onDelete} />
        </>
      )}
    </li>
  );
}
