import { batch, signal } from "@preact/signals";
import type { ChatEvent, Conversation, SendMessageParams, SendMessageResult } from "pillion-client";
import { Failure } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { turnsOf, withEvent, type Turn } from "./turns";
import { tr } from "./tr";

const EVENT_BATCH_MS = 25;

const STOP_REASONS: Record<SendMessageResult["stopReason"], string | undefined> = {
  end: undefined,
  length: tr("The reply reached the model's length limit."),
  refusal: tr("The model declined to answer."),
  toolLimit: tr("The turn reached its limit of tool calls. Send a message to go on."),
};

/** One conversation: what is stored, followed by the turn that is running or could not be stored. */
export class Chat {
  readonly title = signal("");
  readonly turns = signal<Turn[]>([]);
  readonly running = signal(false);
  readonly loaded = signal(false);
  readonly problem = signal<string>();

  private stopper?: AbortController;
  private events: ChatEvent[] = [];
  private loads = 0;
  /** Every stored turn shown so far, on any branch. */
  private readonly seen = new Set<string | undefined>();

  constructor(readonly id: string) {}

  /** The last turn, if it has ended and is not known to be stored. */
  unstored(): Turn | undefined {
    const last = this.running.value ? undefined : this.turns.value.at(-1);
    return last?.id ? undefined : last;
  }

  async refresh(): Promise<void> {
    if (!this.running.peek()) await this.load();
  }

  async selectBranch(messageId: string): Promise<void> {
    const conversation = await sidecar.call("selectBranch", { conversationId: this.id, messageId });
    this.turns.value = this.turns.value.filter((turn) => turn.id);
    this.show(conversation);
  }

  /** Runs a turn at the end, or in place of `old`. */
  async send(params: SendMessageParams, old?: Turn): Promise<void> {
    if (this.running.value) return;
    const turns = this.turns.value;
    const before = turns.slice(0, old && turns.indexOf(old)).filter((turn) => turn.id);
    const request = old?.id ? { ...params, replaceFrom: old.id } : { ...old?.request, ...params };
    const files = request.files?.map((file) => file.uri) ?? old?.files;

    this.stopper = new AbortController();
    this.loads++;
    batch(() => {
      this.running.value = this.loaded.value = true;
      this.turns.value = [
        ...before,
        { text: request.text, images: request.images ?? old?.images, files, parts: [], request },
      ];
    });
    try {
      const result = await sidecar.call(
        "sendMessage",
        { ...request, conversationId: this.id },
        { signal: this.stopper.signal },
      );
      const message = STOP_REASONS[result.stopReason];
      if (message)
        this.receive({
          conversationId: this.id,
          turnId: result.userMessageId,
          type: "warning",
          kind: result.stopReason,
          message,
        });
      this.updateLast({ id: result.userMessageId });
    } catch (error) {
      const failure = Failure.from(error);
      this.updateLast(failure.kind === "cancelled" ? { status: "cancelled" } : { failure });
    }
    await this.load();
    this.running.value = false;
  }

  stop(): void {
    this.stopper?.abort();
  }

  receive(event: ChatEvent): void {
    if (this.running.value && this.events.push(event) === 1) setTimeout(() => this.updateLast(), EVENT_BATCH_MS);
  }

  private updateLast(changes?: Partial<Turn>): void {
    const [last, events] = [this.turns.value.at(-1), this.events.splice(0)];
    if (!last || !(changes ?? events.length)) return;
    this.turns.value = this.turns.value.with(-1, { ...events.reduce(withEvent, last), ...changes });
  }

  private async load(): Promise<void> {
    const mine = ++this.loads;
    try {
      const conversation = await sidecar.call("getConversation", { conversationId: this.id });
      if (mine === this.loads) this.show(conversation);
    } catch (error) {
      const failure = Failure.from(error);
      if (mine !== this.loads || failure.kind === "lost") return;
      if (failure.kind === "notFound") this.show({ title: "", messages: [] });
      else this.problem.value = failure.message;
    }
  }

  private show({ title, messages }: Pick<Conversation, "title" | "messages">): void {
    const known = new Map(this.turns.value.map((turn) => [turn.id, turn]));
    const stored = turnsOf(messages);
    // A turn that failed has no id yet. It was stored if a message with its text has appeared.
    const unconfirmed = known.get(undefined);
    const twin = stored.findLast((turn) => !this.seen.has(turn.id) && turn.text === unconfirmed?.text);
    if (twin && unconfirmed) known.set(twin.id, unconfirmed);
    for (const turn of stored) this.seen.add(turn.id);
    const turns = stored.map((turn) => {
      const old = known.get(turn.id);
      // An unchanged turn keeps its identity, and so is not drawn again.
      if (old?.version === turn.version) return old ?? turn;
      // A turn that was stopped among its tool calls is stored as complete.
      const status = old?.status === "cancelled" ? old.status : turn.status;
      return { ...turn, status, warnings: old?.warnings, failure: old?.failure };
    });
    batch(() => {
      this.turns.value = unconfirmed && !twin ? [...turns, unconfirmed] : turns;
      this.title.value = title;
      this.loaded.value = true;
      this.problem.value = undefined;
    });
  }
}
