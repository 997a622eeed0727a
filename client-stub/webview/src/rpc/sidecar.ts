/** The page's one connection, with its state as signals and its failures in the person's words. */

import { batch, signal } from "@preact/signals";
import {
  Client,
  overWebSocket,
  type CallOptions,
  type ConnectionState,
  type Methods,
  type Notifications,
  type RpcMessage,
  type ToPage,
  type Transport,
} from "pillion-client";
import { editor } from "../host";
import { locale } from "../language";
import { forPeople } from "./failures";

export type Heard = Notifications & ToPage;

const overPostMessage: Transport = (events) => {
  addEventListener("message", ({ data }: MessageEvent<Partial<RpcMessage> | null>) => {
    if (data?.jsonrpc !== "2.0") return;
    if (data.method === "host/reconnected") {
      events.lost();
      events.opened();
    } else events.received(data as RpcMessage);
  });
  queueMicrotask(() => events.opened());
  return { send: (message) => editor?.postMessage(message), close: () => Promise.resolve() };
};

class Connection extends Client<Heard> {
  readonly state = signal<ConnectionState["name"]>("starting");
  /** Counts the successful handshakes. Whatever was fetched before the latest may be stale. */
  readonly generation = signal(0);
  /** Why the handshake failed, if the host said. */
  readonly refusal = signal<string>();

  constructor() {
    const capabilities = { window: { workDoneProgress: true, showDocument: { support: true } } };
    super(editor ? overPostMessage : overWebSocket(location.href, { reconnect: true }), { capabilities, locale });
    this.onState((state) =>
      batch(() => {
        this.state.value = state.name;
        this.refusal.value = state.name === "lost" ? state.refusal?.message : undefined;
        if (state.name === "open") this.generation.value++;
      }),
    );
  }

  override call<M extends keyof Methods>(method: M, params: Methods[M]["params"], options?: CallOptions) {
    return super.call(method, params, options).catch((error: unknown) => Promise.reject(forPeople(error)));
  }
}

export const sidecar = new Connection();
