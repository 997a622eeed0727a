/** A conversation as the page shows it: each message of the user's, with all that answered it. */

import type {
  ChatEvent,
  Failure,
  ImagePart,
  Layer,
  Message,
  ReceiptEntry,
  SendMessageParams,
  ShownCall,
  TurnToolResult,
  Usage,
} from "pillion-client";

// The result brings what matters of the rest.
const LONGEST_LIVE_OUTPUT = 20_000;

type Result = Partial<Pick<TurnToolResult, "isError" | "text" | "data" | "diff" | "changes">>;

export interface ToolPart {
  kind: "tool";
  call: ShownCall;
  /** What it has printed so far. */
  output?: string;
  result?: Result;
  messageId?: string;
}

/** `steered` is a message that the user sent into the running turn. */
export type Part = { kind: "text" | "reasoning" | "steered"; text: string; messageId?: string } | ToolPart;

export interface Turn {
  /** Stays the same from the moment of sending. */
  key: string;
  /** The user's message, once the turn has started. */
  id?: string;
  /** Changes whenever the stored turn does. Absent until it is known to be stored. */
  version?: string;
  text: string;
  images?: ImagePart[];
  files?: string[];
  branches?: string[];
  parts: Part[];
  status?: Message["status"];
  failure?: Pick<Failure, "message" | "kind">;
  model?: string;
  usage?: Usage;
  receipt?: ReceiptEntry[];
  layers?: Layer[];
  /** The rest is known only to the window that ran the turn. */
  request?: SendMessageParams;
  warnings?: string[];
}

export const isOpenCall = (part: Part, id?: string) => part.kind === "tool" && part.call.id === id && !part.result;

/** Some servers number their calls afresh in each reply, so an id means the call that still has no result. */
function withCall(parts: Part[], id: string | undefined, change: (part: ToolPart) => Partial<ToolPart>): Part[] {
  const place = parts.findIndex((part) => isOpenCall(part, id));
  const part = parts[place];
  return part?.kind === "tool" ? parts.with(place, { ...part, ...change(part) }) : parts;
}

function partsAfter(parts: Part[], event: ChatEvent): Part[] {
  switch (event.type) {
    case "text":
    case "reasoning": {
      const [last, { type: kind, text }] = [parts.at(-1), event];
      return last?.kind === kind ? parts.with(-1, { kind, text: last.text + text }) : [...parts, { kind, text }];
    }
    case "steered":
      return [...parts, { kind: "steered", text: event.text }];
    case "toolCall":
      return [...parts, { kind: "tool", call: event }];
    case "toolOutput":
      return withCall(parts, event.id, ({ output = "" }) => ({
        output: (output + event.text).slice(-LONGEST_LIVE_OUTPUT),
      }));
    case "toolResult":
      return withCall(parts, event.id, () => ({ result: event }));
    default:
      return parts;
  }
}

export function withEvent(turn: Turn, event: ChatEvent): Turn {
  if (event.type === "turnStarted") return { ...turn, id: event.turnId, model: event.model };
  if (event.type === "usage") return { ...turn, usage: event.usage };
  if (event.type === "warning") return { ...turn, warnings: [...(turn.warnings ?? []), event.message] };
  return { ...turn, parts: partsAfter(turn.parts, event) };
}

function addReply(turn: Turn, message: Message, receipt?: ReceiptEntry[]): void {
  const { id: messageId, reasoning, text, toolCalls = [], status, model, layers } = message;
  if (reasoning) turn.parts.push({ kind: "reasoning", text: reasoning, messageId });
  if (text) turn.parts.push({ kind: "text", text, messageId });
  turn.parts.push(...toolCalls.map((call) => ({ kind: "tool" as const, call })));
  Object.assign(turn, { status, model, receipt, layers });
}

export function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  // Most messages name their receipt, which an earlier one carries.
  const receipts = new Map(messages.flatMap(({ receiptId, receipt }) => (receipt ? [[receiptId, receipt]] : [])));
  for (const message of messages) {
    const { id, role, text, images, files, branches, steering, failure, turnUsage: usage } = message;
    if (role === "user" && !steering) {
      turns.push({ key: id, id, text, images, files, branches, usage, parts: [], version: branches?.join() });
    }
    const turn = turns.at(-1);
    if (!turn) continue;
    if (steering) turn.parts.push({ kind: "steered", text, messageId: id });
    if (role === "assistant") addReply(turn, message, receipts.get(message.receiptId));
    if (role === "tool")
      turn.parts = withCall(turn.parts, message.toolCallId, () => ({ result: message, messageId: id }));
    if (failure) turn.failure = { message: failure };
    turn.version = `${turn.version ?? ""} ${id}:${text.length}${failure ? "!" : ""}`;
  }
  return turns;
}

/** The stored turns, with what this window knows of them, and in their places those that were never stored. */
export function merged(stored: Turn[], shown: Turn[]): Turn[] {
  const known = new Map(shown.map((turn) => [turn.id, turn]));
  const turns = stored.map((turn): Turn => {
    const old = known.get(turn.id);
    // An unchanged turn keeps its identity, and so is not drawn again.
    if (!old || old.version === turn.version) return old ?? turn;
    // A turn that was stopped among its tool calls is stored as complete.
    const status = old.status === "cancelled" ? old.status : turn.status;
    return { ...turn, key: old.key, status, warnings: old.warnings, failure: old.failure ?? turn.failure };
  });
  shown.forEach((turn, place) => {
    if (turn.version || turns.some(({ key }) => key === turn.key)) return;
    const before = turns.findIndex(({ key }) => key === shown[place - 1]?.key);
    turns.splice(before < 0 && place ? turns.length : before + 1, 0, turn);
  });
  return turns;
}

export const replyText = (turn: Turn) =>
  turn.parts.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n\n");
