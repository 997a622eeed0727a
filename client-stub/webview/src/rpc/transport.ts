import { editor } from "../host";

export interface Listener {
  opened(): void;
  received(message: unknown): void;
  lost(): void;
}

/** Carries JSON-RPC messages, and opens again by itself after a loss. Returns the function that sends. */
export type Transport = (listener: Listener) => (message: object) => void;

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

const overWebSocket: Transport = (listener) => {
  const address = new URL(`rpc${location.search}`, location.href.replace(/^http/, "ws"));
  let socket: WebSocket;
  let wait = FIRST_RETRY_MS;
  function connect() {
    socket = new WebSocket(address);
    socket.onopen = () => {
      wait = FIRST_RETRY_MS;
      listener.opened();
    };
    socket.onmessage = (event: MessageEvent<string>) => listener.received(JSON.parse(event.data));
    socket.onclose = () => {
      listener.lost();
      setTimeout(connect, wait);
      wait = Math.min(wait * 2, LONGEST_RETRY_MS);
    };
  }
  connect();
  return (message) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
};

const overPostMessage: Transport = (listener) => {
  addEventListener("message", ({ data }: MessageEvent<{ jsonrpc?: string; method?: string } | null>) => {
    if (data?.jsonrpc !== "2.0") return;
    if (data.method === "host/reconnected") {
      listener.lost();
      listener.opened();
    } else listener.received(data);
  });
  queueMicrotask(() => listener.opened());
  return (message) => editor?.postMessage(message);
};

export const transport = editor ? overPostMessage : overWebSocket;
