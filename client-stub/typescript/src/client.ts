import type { Methods } from "../../../protocol/generated.js";
import { ErrorCode, Failure, lost } from "./failure.js";
import { Calls, type CallOptions } from "./generated.js";
import type { ClientRequests, Handshake, Notifications } from "./messages.js";
import { Peer, type RpcMessage } from "./peer.js";

export interface TransportEvents {
  /** Each time that a sidecar is there to be initialised. */
  opened(): void;
  received(message: RpcMessage): void;
  lost(): void;
}

/** Carries messages to a sidecar. It tells `events` nothing before it has returned. */
export type Transport = (events: TransportEvents) => { send(message: RpcMessage): void; close(): Promise<void> };

/** A lost connection has a `refusal` if the sidecar turned the handshake down. */
export type ConnectionState = { name: "starting" | "open" } | { name: "lost"; refusal?: Failure };

/** As with an `EventTarget`, what one listener throws is uncaught, and keeps no other from hearing. */
function tell<T>(listeners: Iterable<(news: T) => void>, news: T): void {
  for (const listener of listeners) {
    try {
      listener(news);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

/** A connection to one sidecar. `Heard` may add the notifications of something that stands in between. */
export class Client<Heard = Notifications> extends Calls {
  private current: ConnectionState = { name: "starting" };
  private opening?: Promise<void>;
  private readonly watchers = new Set<(state: ConnectionState) => void>();
  private readonly listeners = new Map<PropertyKey, Set<(params: never) => void>>();
  private readonly answerers = new Map<string, (params: never, withdrawn: AbortSignal) => unknown>();
  private readonly link: ReturnType<Transport>;
  private readonly peer = new Peer((message) => this.link.send(message), {
    notified: (method, params) => tell(this.listeners.get(method) ?? [], params as never),
    asked: async (method, params, withdrawn) => {
      const answerer = this.answerers.get(method);
      if (!answerer)
        throw new Failure(`The client does not answer ${method}.`, undefined, {}, ErrorCode.methodNotFound);
      try {
        return await answerer(params as never, withdrawn);
      } catch (error) {
        // The sidecar takes an error for a no, so only this tells the author. A tool's error is its result.
        if (method !== "runClientTool" && !withdrawn.aborted) console.error(`The answerer of ${method} failed.`, error);
        throw error;
      }
    },
  });

  constructor(transport: Transport, handshake: Handshake = {}) {
    super();
    this.link = transport({
      opened: () => {
        this.opening = this.initialize(handshake);
      },
      received: (message) => this.peer.receive(message),
      lost: () => this.lose(),
    });
  }

  /** Waits for the first handshake. If that fails, it closes the connection and rejects. */
  async ready(): Promise<this> {
    let stop: (() => void) | undefined;
    if (this.current.name === "starting") await new Promise((resolve) => (stop = this.onState(resolve)));
    stop?.();
    const state = this.current;
    if (state.name !== "lost") return this;
    await this.close();
    throw state.refusal ?? lost();
  }

  /** A call that is made during a handshake, as just after a restart, waits for it. */
  call<M extends keyof Methods>(method: M, params: Methods[M]["params"], { signal }: CallOptions = {}) {
    const request = () =>
      this.current.name === "open" ? this.peer.request(method, params, signal) : Promise.reject(lost());
    const reply = this.current.name !== "open" && this.opening ? this.opening.then(request) : request();
    return reply as Promise<Methods[M]["result"]>;
  }

  /** For LSP's own notifications, such as `textDocument/didOpen`. */
  notify(method: string, params: unknown): void {
    if (this.current.name === "open") this.peer.notify(method, params);
  }

  /** Returns the function that stops listening. */
  on<N extends keyof Heard>(method: N, listener: (params: Heard[N]) => void): () => void {
    const listeners = this.listeners.get(method) ?? new Set();
    this.listeners.set(method, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** Returns the function that stops watching. */
  onState(watcher: (state: ConnectionState) => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** What the answerer throws goes back as an error. `withdrawn` aborts when the turn that asked has stopped. */
  answer<R extends keyof ClientRequests>(
    method: R,
    answerer: (
      params: ClientRequests[R]["params"],
      withdrawn: AbortSignal,
    ) => ClientRequests[R]["result"] | Promise<ClientRequests[R]["result"]>,
  ): void {
    this.answerers.set(method, answerer);
  }

  /** Running turns stop, and keep their text. */
  async close(): Promise<void> {
    this.lose();
    await this.link.close();
  }

  private async initialize(handshake: Handshake): Promise<void> {
    try {
      await this.peer.request("initialize", { capabilities: {}, ...handshake });
    } catch (error) {
      const refusal = Failure.from(error);
      if (refusal.kind !== "lost") this.enter({ name: "lost", refusal });
      return;
    }
    this.peer.notify("initialized", {});
    this.enter({ name: "open" });
  }

  private lose(): void {
    this.enter({ name: "lost" });
    this.peer.drop(lost());
  }

  private enter(state: ConnectionState): void {
    this.current = state;
    tell(this.watchers, state);
  }
}
