/** A message that the sidecar has not stored is kept as a draft. After a reload it is back in the message box. */

import { effect, untracked } from "@preact/signals";
import type { SendMessageParams } from "pillion-client";
import { draftsLoaded, kept } from "../kept";
import { sidecar } from "../rpc/sidecar";
import type { Chat } from "./chat";
import { chats } from "./chats";
import { restore } from "./draft";

interface Unsent {
  conversationId: string;
  turnId?: string;
  request: SendMessageParams;
}

const unsent = kept<Unsent[]>("unsent", []);

function unsentOf({ id: conversationId, turns, outbox }: Chat): Unsent[] {
  // A message is stored before any of its reply arrives.
  const open = turns.value.filter((turn) => !turn.version && !turn.parts.length);
  return [
    ...open.flatMap(({ id: turnId, request }) => (request ? [{ conversationId, turnId, request }] : [])),
    ...outbox.waiting.value.map(({ request }) => ({ conversationId, request })),
  ];
}

async function wasStored({ conversationId, turnId, request }: Unsent): Promise<boolean> {
  const { messages } = await sidecar.getConversation({ conversationId }).catch(() => ({ messages: [] }));
  const last = messages.at(-1);
  return turnId
    ? messages.some(({ id }) => id === turnId)
    : Boolean(last?.steering && last.text.includes(request.text));
}

async function recoverAndFollow(): Promise<void> {
  const stored = await Promise.all(unsent.value.map(wasStored));
  restore(unsent.value.filter((_, place) => !stored[place]).map(({ request }) => request));
  effect(() => {
    const [now, before] = [chats.value.flatMap(unsentOf), unsent.peek()];
    const same = (one: Unsent, other?: Unsent) => one.request === other?.request && one.turnId === other.turnId;
    if (now.length !== before.length || !now.every((entry, place) => same(entry, before[place]))) unsent.value = now;
  });
}

effect(() => {
  if (draftsLoaded.value) untracked(() => void recoverAndFollow());
});
