import { Brain, ChevronLeft, ChevronRight, Pencil, RefreshCw, TriangleAlert } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Markdown } from "../markdown/Markdown";
import { navigate } from "../shell/navigation";
import { attempt } from "../shell/notices";
import { Button, CopyButton, IconButton } from "../ui/controls";
import { isComposing, isPlainEnter } from "../ui/keys";
import { Fold, Notice, withCommands } from "../ui/layout";
import { Approvals } from "./Approval";
import { Attachments } from "./Attachments";
import type { Chat } from "./chat";
import { choices } from "./draft";
import { Receipt } from "./Receipt";
import { ToolCard } from "./ToolCard";
import { replyText, type Turn } from "./turns";
import { tr } from "./tr";

export interface TurnProps {
  chat: Chat;
  turn: Turn;
  last: boolean;
  live: boolean;
}

export function TurnView(props: TurnProps) {
  return (
    <div class={props.last ? "turn last" : "turn"}>
      <Question key={props.turn.id} {...props} />
      <Reply {...props} />
    </div>
  );
}

function Question({ chat, turn }: TurnProps) {
  const [editing, setEditing] = useState(false);
  return (
    <article class="question" aria-label={tr("Your message")}>
      <Attachments images={turn.images} files={turn.files?.map((uri) => ({ uri }))} />
      {editing ? (
        <Editor chat={chat} turn={turn} onDone={() => setEditing(false)} />
      ) : (
        <>
          {turn.text && (
            <p class="bubble" dir="auto">
              {turn.text}
            </p>
          )}
          <div class="turn-actions">
            <IconButton icon={Pencil} label={tr("Edit message")} onClick={() => setEditing(true)} />
            <Branches chat={chat} turn={turn} />
          </div>
        </>
      )}
    </article>
  );
}

function Editor({ chat, turn, onDone }: { chat: Chat; turn: Turn; onDone: () => void }) {
  const [text, setText] = useState(turn.text);
  const box = useRef<HTMLTextAreaElement>(null);
  const ready = text.trim() && !chat.running.value;
  useLayoutEffect(() => box.current?.focus(), []);
  function send() {
    if (!ready) return;
    onDone();
    void chat.send({ ...choices(), text }, turn);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && !isComposing(event)) onDone();
    if (!isPlainEnter(event)) return;
    event.preventDefault();
    send();
  }
  return (
    <div class="stack editing">
      <textarea
        ref={box}
        aria-label={tr("Edited message")}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="row end">
        <Button onClick={onDone}>{tr("Cancel")}</Button>
        <Button kind="primary" disabled={!ready} onClick={send}>
          {tr("Send again")}
        </Button>
      </div>
    </div>
  );
}

function Branches({ chat, turn: { id, branches } }: { chat: Chat; turn: Turn }) {
  if (!id || !branches) return null;
  const place = branches.indexOf(id);
  const step = (target?: string) => ({
    disabled: !target || chat.running.value,
    onClick: () => attempt(() => chat.selectBranch(target ?? id)),
  });
  return (
    <span class="branches">
      <IconButton icon={ChevronLeft} label={tr("Previous version")} {...step(branches[place - 1])} />
      {place + 1} / {branches.length}
      <IconButton icon={ChevronRight} label={tr("Next version")} {...step(branches[place + 1])} />
    </span>
  );
}

function Reply({ chat, turn, live }: TurnProps) {
  const retry = () => void chat.send({ ...choices(), text: turn.text }, turn);
  const text = live ? "" : replyText(turn);
  const { failure, status, parts } = turn;
  const remedies = (
    <>
      {(failure?.kind === "notConfigured" || failure?.kind === "provider") && (
        <Button onClick={() => navigate("settings")}>{tr("Open settings")}</Button>
      )}
      <Button onClick={retry}>{tr("Try again")}</Button>
    </>
  );
  return (
    <article class="reply" aria-label={tr("Reply")}>
      {parts.map((part, place) => {
        if (part.kind === "tool") return <ToolCard key={place} conversationId={chat.id} part={part} live={live} />;
        if (part.kind === "text") return <Markdown key={place} text={part.text} />;
        const title = live && place === parts.length - 1 ? tr("Thinking…") : tr("Reasoning");
        return (
          <Fold key={place} class="reasoning" summary={[<Brain size={14} />, title]}>
            {() => <Markdown text={part.text} />}
          </Fold>
        );
      })}
      {turn.warnings?.map((warning) => (
        <details class="turn-warning">
          <summary>
            <TriangleAlert size={14} role="img" aria-label={tr("Warning")} />
            <span>{withCommands(warning)}</span>
          </summary>
        </details>
      ))}
      {live ? (
        <Approvals conversationId={chat.id} />
      ) : (
        <>
          <Notice tone="error" actions={remedies}>
            {failure?.message}
          </Notice>
          {!failure && status !== "complete" && (
            <p class="muted small">{status === "cancelled" ? tr("Stopped.") : tr("This reply is unfinished.")}</p>
          )}
          <footer>
            <div class="turn-actions">
              {text && <CopyButton text={text} label={tr("Copy reply")} />}
              {!failure && <IconButton icon={RefreshCw} label={tr("Retry")} onClick={retry} />}
            </div>
            {turn.receipt && <Receipt {...turn} receipt={turn.receipt} />}
          </footer>
        </>
      )}
    </article>
  );
}
