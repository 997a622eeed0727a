/** The conversation in view, those still running behind it, and the approvals that they wait for. */

import { computed, effect, signal, untracked } from "@preact/signals";
import type { Approval, ApproveToolCallParams } from "pillion-client";
import { newId, remembered } from "../host";
import { Questions } from "../rpc/questions";
import { sidecar } from "../rpc/sidecar";
import { navigate } from "../shell/navigation";
import { Chat } from "./chat";
import { focusComposer, unstored } from "./draft";

const currentId = remembered("conversation", newId());

export const current = signal(new Chat(currentId.value));
const behind = signal<Chat[]>([]);
export const chats = computed(() => [current.value, ...behind.value]);
export const approvals = new Questions<ApproveToolCallParams, Approval["decision"]>("deny");

/** The diffs that were shown for approval, by call. A stored call has only its arguments. */
export const approvedDiffs = new Map<string, string>();

export function switchChat(id = newId()): void {
  const chat = chats.value.find((known) => known.id === id) ?? new Chat(id);
  const unfinished = (other: Chat) => other.running.value || other.turns.value.at(-1)?.failure || other.unstored();
  behind.value = chats.value.filter((other) => other !== chat && unfinished(other));
  currentId.value = id;
  current.value = chat;
}

export function openChat(id?: string): void {
  switchChat(id);
  navigate("chat");
  focusComposer();
}

export const startChat = () => openChat();

effect(() => {
  const chat = current.value;
  if (sidecar.state.value === "open") untracked(() => void chat.refresh());
});

effect(() => {
  unstored.value = chats.value.flatMap((chat) => chat.unstored()?.text ?? []);
});

sidecar.on("conversationsChanged", () => void current.value.refresh());

sidecar.on("chatEvent", (event) => chats.value.find((chat) => chat.id === event.conversationId)?.receive(event));

sidecar.answer("approveToolCall", async (call, withdrawn) => {
  if (call.diff) approvedDiffs.set(`${call.conversationId} ${call.id}`, call.diff);
  return { decision: await approvals.ask(call, withdrawn) };
});
