import { Brain, RefreshCw, TriangleAlert } from "lucide-preact";
import { Markdown } from "../markdown/Markdown";
import { navigate } from "../shell/navigation";
import { attempt } from "../shell/notices";
import { Button, CopyButton, IconButton } from "../ui/controls";
import { Fold, Notice, withCommands } from "../ui/layout";
import { Waiting } from "./Approval";
import { ChangedFiles, sendAgain } from "./ChangedFiles";
import type { Chat } from "./chat";
import { Question } from "./Question";
import { Receipt } from "./Receipt";
import { ToolCard } from "./ToolCard";
import { tr } from "./tr";
import { replyText, type Part, type Turn } from "./turns";

export interface TurnProps {
  chat: Chat;
  turn: Turn;
  last: boolean;
  live: boolean;
}

export function TurnView(props: TurnProps) {
  const { chat, turn, last, live } = props;
  return (
    <div class={last ? "turn last" : "turn"}>
      <Question {...props} />
      <article class="reply" aria-label={tr("Reply")}>
        {turn.parts.map((part, place) => (
          <div key={place} class="part" data-message={part.messageId}>
            <PartView {...props} part={part} />
          </div>
        ))}
        {turn.warnings?.map((warning) => (
          <details class="turn-warning">
            <summary>
              <TriangleAlert size={14} role="img" aria-label={tr("Warning")} />
              <span>{withCommands(warning)}</span>
            </summary>
          </details>
        ))}
        {live ? <Waiting conversationId={chat.id} /> : <Ending {...props} />}
      </article>
    </div>
  );
}

function PartView({ chat, turn, live, part }: TurnProps & { part: Part }) {
  const growing = live && part === turn.parts.at(-1);
  switch (part.kind) {
    case "tool":
      return <ToolCard conversationId={chat.id} part={part} live={live} />;
    case "text":
      return <Markdown text={part.text} />;
    case "steered":
      return (
        <p class="bubble" dir="auto" role="note" aria-label={tr("Your addition")}>
          {part.text}
        </p>
      );
    case "reasoning":
      return (
        <Fold class="reasoning" summary={[<Brain size={14} />, growing ? tr("Thinking…") : tr("Reasoning")]}>
          {() => <Markdown text={part.text} />}
        </Fold>
      );
  }
}

function Ending({ chat, turn }: TurnProps) {
  const { failure, status } = turn;
  const text = replyText(turn);
  const retry = { disabled: chat.busy, onClick: () => attempt(() => sendAgain(chat, turn, turn.text)) };
  const remedies = (
    <>
      {(failure?.kind === "notConfigured" || failure?.kind === "provider") && (
        <Button onClick={() => navigate("settings")}>{tr("Open settings")}</Button>
      )}
      <Button {...retry}>{tr("Try again")}</Button>
      {!turn.version && !turn.parts.length && <Button onClick={() => chat.drop(turn)}>{tr("Discard")}</Button>}
    </>
  );
  return (
    <>
      <Notice tone="error" actions={remedies}>
        {failure?.message}
      </Notice>
      {!failure && status !== "complete" && (
        <p class="muted small">{status === "cancelled" ? tr("Stopped.") : tr("This reply is unfinished.")}</p>
      )}
      <ChangedFiles chat={chat} turn={turn} />
      <footer>
        <div class="turn-actions">
          {text && <CopyButton text={text} label={tr("Copy reply")} />}
          {!failure && <IconButton icon={RefreshCw} label={tr("Retry")} {...retry} />}
        </div>
        {turn.receipt && <Receipt {...turn} receipt={turn.receipt} />}
      </footer>
    </>
  );
}
