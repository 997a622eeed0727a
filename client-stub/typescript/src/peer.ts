/** One end of JSON-RPC, with LSP's cancellation in both directions. It knows no method and no transport. */

import { cancelled, Failure, type WireError } from "./failure.js";

type Id = number | string;

export interface RpcMessage {
  jsonrpc: "2.0";
  id?: Id;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: WireError;
}

export interface Handlers {
  notified(method: string, params: unknown): void;
  /** Gives the result, or throws. `withdrawn` aborts when the other end no longer wants it. */
  asked(method: string, params: unknown, withdrawn: AbortSignal): unknown;
}

const CANCEL = "$/cancelRequest";

export class Peer {
  private lastId = 0;
  private readonly waiting = new Map<Id, { resolve(result: unknown): void; reject(failure: Failure): void }>();
  private readonly answering = new Map<Id, AbortController>();

  constructor(
    private readonly write: (message: RpcMessage) => void,
    private readonly handlers: Handlers,
  ) {}

  notify(method: string, params: unknown): void {
    this.send({ method, params });
  }

  /** After an abort it still waits for the other end, so the work has really stopped when it settles. */
  async request(method: string, params: unknown, signal?: AbortSignal): Promise<unknown> {
    if (signal?.aborted) throw cancelled();
    const id = ++this.lastId;
    const cancel = () => this.notify(CANCEL, { id });
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.waiting.set(id, { resolve, reject });
        this.send({ id, method, params });
      });
    } finally {
      this.waiting.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  receive({ id, method, params, result, error }: RpcMessage): void {
    if (method === CANCEL) this.answering.get((params as { id: Id }).id)?.abort();
    else if (id === undefined) this.handlers.notified(method ?? "", params);
    else if (method) void this.reply(id, method, params);
    else if (error) this.waiting.get(id)?.reject(Failure.fromWire(error));
    else this.waiting.get(id)?.resolve(result);
  }

  /** The other end has gone. Its successor counts ids afresh, and gets none of the replies that were under way. */
  drop(reason: Failure): void {
    const questions = [...this.answering.values()];
    this.answering.clear();
    for (const request of this.waiting.values()) request.reject(reason);
    for (const question of questions) question.abort();
  }

  private send(message: Omit<RpcMessage, "jsonrpc">): void {
    this.write({ jsonrpc: "2.0", ...message });
  }

  private async reply(id: Id, method: string, params: unknown): Promise<void> {
    const question = new AbortController();
    this.answering.set(id, question);
    let answer: Pick<RpcMessage, "result" | "error">;
    try {
      answer = { result: (await this.handlers.asked(method, params, question.signal)) ?? null };
    } catch (error) {
      answer = { error: Failure.from(error).toWire() };
    }
    if (this.answering.get(id) !== question) return;
    this.answering.delete(id);
    this.send({ id, ...(question.signal.aborted ? { error: cancelled().toWire() } : answer) });
  }
}
