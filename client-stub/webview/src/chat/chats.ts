/** The conversation in view, those still running behind it, and the questions that they wait for. */

import { computed, effect, signal, untracked } from "@preact/signals";
import type { Approval, ApproveToolCallParams, AskUserParams, UserAnswer } from "pillion-client";
import { newId, remembered } from "../host";
import { Questions } from "../rpc/questions";
import { sidecar } from "../rpc/sidecar";
import { navigate, page } from "../shell/navigation";
import { say } from "../shell/notices";
import { Chat } from "./chat";
import { focusComposer } from "./draft";
import { tr } from "./tr";

const currentId = remembered("conversation", newId());

export const current = signal(new Chat(currentId.value, reportFailure));
const behind = signal<Chat[]>([]);
export const chats = computed(() => [current.value, ...behind.value]);
export const approvals = new Questions<ApproveToolCallParams, Approval>({ decision: "deny" });
/** MCP servers' forms. */
export const forms = new Questions<AskUserParams, UserAnswer>({ action: "cancel" });

export const isInView = (id?: string) => page.value === "chat" && current.value.id === id;

function reportFailure({ id, title, turns }: Chat): void {
  if (isInView(id)) return;
  const text = tr("A reply failed in “{title}”.", { title: title.value || (turns.value[0]?.text.slice(0, 40) ?? "") });
  say({ text, tone: "error", action: { title: tr("Show"), run: () => openChat(id) } });
}

export function switchChat(id = newId()): void {
  const chat = chats.value.find((known) => known.id === id) ?? new Chat(id, reportFailure);
  const unfinished = (other: Chat) => other.busy || other.turns.value.some((turn) => !turn.version);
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

sidecar.on("conversationsChanged", () => void current.value.refresh());

sidecar.on("chatEvent", (event) => chats.value.find((chat) => chat.id === event.conversationId)?.receive(event));

sidecar.answer("approveToolCall", (call, withdrawn) => approvals.ask(call, withdrawn));

sidecar.answer("askUser", (form, withdrawn) => forms.ask(form, withdrawn));
