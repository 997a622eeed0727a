import { batch, signal } from "@preact/signals";
import type { Methods } from "@protocol";
import { locale, tr } from "../language";
import type { ClientRequests, Notifications } from "./messages";
import type { Transport } from "./transport";

type Id = number | string;

interface Incoming {
  id?: Id;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: Record<string, unknown> };
}

const CANCELLED = -32800;
const METHOD_NOT_FOUND = -32601;

export class Failure extends Error {
  constructor(
    message: string,
    readonly kind?: unknown,
    readonly data: Record<string, unknown> = {},
  ) {
    super(message);
  }

  static from(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure(error instanceof Error ? error.message : String(error));
  }
}

const disconnected = () => new Failure(tr("The connection to Pillion was lost.", "与 Pillion 的连接已断开。"), "lost");

/** JSON-RPC in both directions, typed by the generated protocol. */
export class Connection {
  readonly state = signal<"starting" | "open" | "lost">("starting");
  /** Counts the successful handshakes. Whatever was fetched before the latest may be stale. */
  readonly generation = signal(0);
  /** Why the handshake failed, if the host said. */
  readonly refusal = signal<string>();

  private lastId = 0;
  private readonly waiting = new Map<Id, { resolve(result: unknown): void; reject(failure: Failure): void }>();
  private readonly listeners = new Map<string, Set<(params: never) => void>>();
  private readonly answerers = new Map<string, (params: never, withdrawn: AbortSignal) => unknown>();
  private readonly answering = new Map<Id, AbortController>();
  private readonly write: (message: object) => void;

  constructor(transport: Transport) {
    this.write = transport({
      opened: () => void this.initialize(),
      received: (message) => this.receive(message as Incoming),
      lost: () => this.lose(),
    });
  }

  call<M extends keyof Methods>(method: M, params: Methods[M]["params"], stop?: AbortSignal) {
    const reply = this.state.peek() === "open" ? this.request(method, params, stop) : Promise.reject(disconnected());
    return reply as Promise<Methods[M]["result"]>;
  }

  /** Returns the function that stops listening. */
  on<N extends keyof Notifications>(method: N, listener: (params: Notifications[N]) => void): () => void {
    const listeners = this.listeners.get(method) ?? new Set();
    this.listeners.set(method, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  answer<R extends keyof ClientRequests>(
    method: R,
    answerer: (params: ClientRequests[R]["params"], withdrawn: AbortSignal) => Promise<ClientRequests[R]["result"]>,
  ): void {
    this.answerers.set(method, answerer);
  }

  private send(message: object): void {
    this.write({ jsonrpc: "2.0", ...message });
  }

  private request(method: string, params: unknown, stop?: AbortSignal): Promise<unknown> {
    const id = ++this.lastId;
    stop?.addEventListener("abort", () => this.send({ method: "$/cancelRequest", params: { id } }));
    return new Promise((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      this.send({ id, method, params });
    });
  }

  private async initialize(): Promise<void> {
    const capabilities = { window: { workDoneProgress: true, showDocument: { support: true } } };
    try {
      await this.request("initialize", { capabilities, locale });
    } catch (error) {
      const failure = Failure.from(error);
      if (failure.kind === "lost") return;
      this.refusal.value = failure.message;
      this.state.value = "lost";
      return;
    }
    batch(() => {
      this.refusal.value = undefined;
      this.state.value = "open";
      this.generation.value++;
    });
  }

  private lose(): void {
    this.state.value = "lost";
    for (const request of this.waiting.values()) request.reject(disconnected());
    for (const question of this.answering.values()) question.abort();
    this.waiting.clear();
    this.answering.clear();
  }

  private receive({ id, method, params, result, error }: Incoming): void {
    if (method === "$/cancelRequest") {
      this.answering.get((params as { id: Id }).id)?.abort();
    } else if (id === undefined) {
      for (const listener of this.listeners.get(method ?? "") ?? []) listener(params as never);
    } else if (method) {
      void this.reply(id, method, params);
    } else {
      const request = this.waiting.get(id);
      this.waiting.delete(id);
      if (!error) request?.resolve(result);
      else
        request?.reject(
          new Failure(error.message, error.code === CANCELLED ? "cancelled" : error.data?.kind, error.data),
        );
    }
  }

  private async reply(id: Id, method: string, params: unknown): Promise<void> {
    const answerer = this.answerers.get(method);
    if (!answerer) {
      this.send({ id, error: { code: METHOD_NOT_FOUND, message: `The page does not answer ${method}.` } });
      return;
    }
    const question = new AbortController();
    this.answering.set(id, question);
    const result = await answerer(params as never, question.signal);
    if (this.answering.get(id) !== question) return;
    this.answering.delete(id);
    this.send(question.signal.aborted ? { id, error: { code: CANCELLED, message: "Withdrawn." } } : { id, result });
  }
}
