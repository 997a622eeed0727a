import { batch, signal, type Signal } from "@preact/signals";
import {
  Failure,
  type ChatEvent,
  type Conversation,
  type SendMessageParams,
  type SendMessageResult,
  type Usage,
} from "pillion-client";
import { newId } from "../host";
import { kept } from "../kept";
import { sidecar } from "../rpc/sidecar";
import { Changes } from "./changes";
import { Outbox } from "./outbox";
import { tr } from "./tr";
import { merged, turnsOf, withEvent, type Turn } from "./turns";

const EVENT_BATCH_MS = 25;

const STOP_REASONS: Record<SendMessageResult["stopReason"], string | undefined> = {
  end: undefined,
  length: tr("The reply reached the model's length limit."),
  refusal: tr("The model declined to answer."),
  toolLimit: tr("The turn reached its limit of tool calls. Send a message to go on."),
};

export const editsOf = (conversationId: string) => kept<Record<string, string>>(`edits.${conversationId}`, {});

/** One conversation: what is stored, with the turn that is running and those that could not be stored. */
export class Chat {
  readonly title = signal("");
  readonly folder = signal<string>();
  readonly turns = signal<Turn[]>([]);
  readonly usage = signal<Usage>();
  readonly running = signal(false);
  readonly summarising = signal(false);
  readonly loaded = signal(false);
  readonly problem = signal<string>();
  /** The message that a search of the history has led to. */
  readonly found = signal<string>();
  /** The texts of the open editors, by message. */
  readonly edits: Signal<Record<string, string>>;
  readonly changes: Changes;
  readonly outbox: Outbox;

  private stopper?: AbortController;
  private events: ChatEvent[] = [];
  private loads = 0;

  constructor(
    readonly id: string,
    private readonly onFailure: (chat: Chat) => void,
  ) {
    this.edits = editsOf(id);
    this.changes = new Changes(id);
    this.outbox = new Outbox(id);
  }

  get busy(): boolean {
    return this.running.value || this.summarising.value;
  }

  async refresh(): Promise<void> {
    if (!this.running.peek()) await this.load();
  }

  async selectBranch(messageId: string): Promise<void> {
    const conversation = await sidecar.selectBranch({ conversationId: this.id, messageId });
    this.loads++;
    this.show(conversation);
  }

  /** Brings a message into view, on whichever branch it is. */
  async reveal(messageId: string): Promise<void> {
    if (this.running.value) return;
    const { messages } = await sidecar.getConversation({ conversationId: this.id });
    if (!messages.some(({ id }) => id === messageId)) await this.selectBranch(messageId);
    this.found.value = messageId;
  }

  /** A new message. While the conversation is busy, it steers the turn or waits for its end. */
  submit(request: SendMessageParams): void {
    if (this.busy) this.outbox.add(request, { maySteer: this.running.value });
    else void this.send(request);
  }

  /** Runs a turn at the end, or in place of `old`. */
  async send(params: SendMessageParams, old?: Turn): Promise<void> {
    if (this.busy) return;
    const request = old?.version ? { ...params, replaceFrom: old.id } : { ...old?.request, ...params };
    const others = this.turns.value.filter((turn) => turn.version ?? turn !== old);
    const replaced = others.findIndex(({ id }) => id && id === request.replaceFrom);
    const before = others.filter((turn, place) => replaced < 0 || place < replaced || !turn.version);
    const files = request.files?.map((file) => file.uri) ?? old?.files;
    const turn = { key: newId(), text: request.text, images: request.images ?? old?.images, files, parts: [], request };

    this.stopper = new AbortController();
    this.loads++;
    batch(() => {
      this.running.value = this.loaded.value = true;
      this.found.value = undefined;
      if (!old) this.changes.outcome.value = undefined;
      this.turns.value = [...before, turn];
    });
    const finished = await this.run(request, this.stopper.signal);
    await this.load();
    batch(() => {
      this.running.value = false;
      this.outbox.settle(this.turns.value.find(({ key }) => key === turn.key));
      this.goOn(finished);
    });
  }

  /** Has the model summarise the conversation so far, which frees its window. */
  async summarise(model?: string): Promise<void> {
    if (this.busy) return;
    const { signal } = (this.stopper = new AbortController());
    this.summarising.value = true;
    let finished = false;
    try {
      await sidecar.compactConversation({ conversationId: this.id, model }, { signal });
      await this.load();
      finished = true;
    } finally {
      this.summarising.value = false;
      this.goOn(finished);
    }
  }

  stop(): void {
    this.stopper?.abort();
  }

  /** Removes a turn that was never stored. */
  drop(turn: Turn): void {
    this.turns.value = this.turns.value.filter((other) => other !== turn);
  }

  receive(event: ChatEvent): void {
    if (this.running.value && this.events.push(event) === 1) setTimeout(() => this.updateLast(), EVENT_BATCH_MS);
  }

  /** What waited was written for a turn that would finish. After any other end it goes back to the person. */
  private goOn(finished: boolean): void {
    const next = finished ? this.outbox.next() : undefined;
    if (next) void this.send(next);
    else this.outbox.giveBack();
  }

  private async run(request: SendMessageParams, signal: AbortSignal): Promise<boolean> {
    try {
      const result = await sidecar.sendMessage({ ...request, conversationId: this.id }, { signal });
      const { conversationId, userMessageId: turnId, stopReason: kind } = result;
      const message = STOP_REASONS[kind];
      if (message) this.receive({ type: "warning", conversationId, turnId, kind, message });
      this.updateLast({ status: "complete", version: "ended" });
      return true;
    } catch (error) {
      const failure = Failure.from(error);
      this.updateLast(failure.kind === "cancelled" ? { status: "cancelled" } : { failure });
      if (failure.kind !== "cancelled") this.onFailure(this);
      return false;
    }
  }

  private updateLast(changes?: Partial<Turn>): void {
    const [last, events] = [this.turns.value.at(-1), this.events.splice(0)];
    if (!last || !(changes ?? events.length)) return;
    batch(() => {
      this.turns.value = this.turns.value.with(-1, { ...events.reduce(withEvent, last), ...changes });
      for (const event of events) {
        if (event.type === "usage") {
          this.usage.value = event.conversationUsage;
          // It is stored by now, and gets its own title when the turn ends.
          this.title.value ||= last.text.slice(0, 200);
        }
        if (event.type === "steered") this.outbox.taken(event.text);
      }
    });
  }

  private async load(): Promise<void> {
    const mine = ++this.loads;
    try {
      const conversation = await sidecar.getConversation({ conversationId: this.id });
      if (mine !== this.loads) return;
      this.show(conversation);
      await this.changes.refresh();
    } catch (error) {
      const failure = Failure.from(error);
      if (mine !== this.loads || failure.kind === "lost") return;
      if (failure.kind === "notFound") this.show({ title: "", messages: [] });
      else this.problem.value = failure.message;
    }
  }

  private show({ title, messages, folder, usage }: Omit<Conversation, "conversationId" | "updatedAt">): void {
    batch(() => {
      this.turns.value = merged(turnsOf(messages), this.turns.value);
      this.title.value = title;
      this.folder.value = folder;
      this.usage.value = usage;
      this.loaded.value = true;
      this.problem.value = undefined;
    });
  }
}
