/** A conversation as the page shows it: each message of the user's, with all that answered it. */

import type {
  ChatEvent,
  ImagePart,
  Layer,
  Message,
  ReceiptEntry,
  SendMessageParams,
  ToolCall,
  Usage,
} from "pillion-client";
import type { Failure } from "pillion-client";

export interface ToolPart {
  kind: "tool";
  call: ToolCall;
  result?: { text: string; isError: boolean };
}

export type Part = { kind: "text" | "reasoning"; text: string } | ToolPart;

export interface Turn {
  /** The user's message, once it is known to be stored. */
  id?: string;
  /** Changes whenever the stored turn does. */
  version?: string;
  text: string;
  images?: ImagePart[];
  files?: string[];
  branches?: string[];
  parts: Part[];
  status?: Message["status"];
  model?: string;
  usage?: Usage;
  receipt?: ReceiptEntry[];
  layers?: Layer[];
  /** The rest is known only to the window that ran the turn. */
  request?: SendMessageParams;
  warnings?: string[];
  failure?: Failure;
}

function withResult(parts: Part[], id: string | undefined, result: { text?: string; isError?: boolean }): Part[] {
  const place = parts.findLastIndex((part) => part.kind === "tool" && part.call.id === id);
  const part = parts[place];
  if (part?.kind !== "tool") return parts;
  return parts.with(place, { ...part, result: { text: result.text ?? "", isError: result.isError ?? false } });
}

export function withEvent(turn: Turn, event: ChatEvent): Turn {
  const { parts } = turn;
  switch (event.type) {
    case "text":
    case "reasoning": {
      const [last, text] = [parts.at(-1), event.text];
      if (last?.kind !== event.type) return { ...turn, parts: [...parts, { kind: event.type, text }] };
      return { ...turn, parts: parts.with(-1, { kind: event.type, text: last.text + text }) };
    }
    case "toolCall": {
      const call = { id: event.id, name: event.name, arguments: event.arguments };
      return { ...turn, parts: [...parts, { kind: "tool", call }] };
    }
    case "toolResult":
      return { ...turn, parts: withResult(parts, event.id, event) };
    case "warning":
      return { ...turn, warnings: [...(turn.warnings ?? []), event.message] };
    default:
      return turn;
  }
}

function addReply(turn: Turn, { reasoning, text, toolCalls = [], status, model, usage, receipt, layers }: Message) {
  if (reasoning) turn.parts.push({ kind: "reasoning", text: reasoning });
  if (text) turn.parts.push({ kind: "text", text });
  turn.parts.push(...toolCalls.map((call) => ({ kind: "tool" as const, call })));
  Object.assign(turn, { status, model, receipt, layers });
  if (usage) {
    const total = (key: keyof Usage) => (turn.usage?.[key] ?? 0) + (usage[key] ?? 0);
    turn.usage = { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
  }
}

export function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  // Most messages name their receipt, which an earlier one carries.
  const receipts = new Map(messages.flatMap(({ receiptId, receipt }) => (receipt ? [[receiptId, receipt]] : [])));
  for (const message of messages) {
    const { id, role, text, images, files, branches } = message;
    if (role === "user") turns.push({ id, text, images, files, branches, parts: [], version: branches?.join() });
    const turn = turns.at(-1);
    if (!turn) continue;
    if (role === "assistant") addReply(turn, { ...message, receipt: receipts.get(message.receiptId) });
    if (role === "tool") turn.parts = withResult(turn.parts, message.toolCallId, message);
    turn.version = `${turn.version ?? ""} ${id}:${text.length}`;
  }
  return turns;
}

export const replyText = (turn: Turn) =>
  turn.parts.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n\n");
