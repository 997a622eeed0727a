/** Messages that were sent while their conversation was busy, until the sidecar has them. */

import { signal } from "@preact/signals";
import type { SendMessageParams } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { restore } from "./draft";
import type { Turn } from "./turns";

export interface Waiting {
  request: SendMessageParams;
  /** It goes into the running turn. Otherwise it begins the next. */
  steers: boolean;
}

export class Outbox {
  readonly waiting = signal<Waiting[]>([]);

  constructor(private readonly conversationId: string) {}

  add(request: SendMessageParams, { maySteer }: { maySteer: boolean }): void {
    // Only plain text can steer, and it must not overtake what waits.
    const isPlain = !request.files?.length && !request.images?.length && !request.text.startsWith("/");
    const entry = { request, steers: maySteer && isPlain && this.waiting.value.every(({ steers }) => steers) };
    this.waiting.value = [...this.waiting.value, entry];
    if (!entry.steers) return;
    sidecar.steerTurn({ conversationId: this.conversationId, text: request.text }).catch(() => {
      this.waiting.value = this.waiting.value.map((other) => (other === entry ? { request, steers: false } : other));
    });
  }

  /** The turn has made one message of the texts that it had by then. */
  taken(text: string): void {
    const steering = this.waiting.value.filter(({ steers }) => steers);
    const together = (count: number) => steering.slice(0, count);
    const count = steering.findIndex((_, place) => textOf(together(place + 1)) === text) + 1;
    this.waiting.value = this.waiting.value.filter((entry) => !together(count).includes(entry));
  }

  /** A turn that is stopped stores the texts that it still has, perhaps after its last event. */
  settle(ended?: Turn): void {
    const last = ended?.parts.at(-1);
    if (last?.kind === "steered") this.taken(last.text);
  }

  next(): SendMessageParams | undefined {
    const [first, ...rest] = this.waiting.value;
    this.waiting.value = rest.map(({ request }) => ({ request, steers: false }));
    return first?.request;
  }

  /** Puts them back in the message box. */
  giveBack(entries = this.waiting.value): void {
    restore(entries.map(({ request }) => request));
    this.waiting.value = this.waiting.value.filter((entry) => !entries.includes(entry));
  }
}

const textOf = (entries: Waiting[]) => entries.map(({ request }) => request.text).join("\n\n");
