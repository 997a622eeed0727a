import { Client, type Transport } from "./client.js";
import type { Handshake } from "./messages.js";
import type { RpcMessage } from "./peer.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

/** `address` is the one that `pillion ui` prints, with its token. */
export function overWebSocket(address: string, { reconnect = false } = {}): Transport {
  const url = new URL(`rpc${new URL(address).search}`, address.replace(/^http/, "ws"));
  return (events) => {
    let socket: WebSocket;
    let wait = FIRST_RETRY_MS;
    let retry: ReturnType<typeof setTimeout> | undefined;
    function open() {
      socket = new WebSocket(url);
      socket.onopen = () => {
        wait = FIRST_RETRY_MS;
        events.opened();
      };
      socket.onmessage = ({ data }) => events.received(JSON.parse(data as string) as RpcMessage);
      // Node reports a refused connection as an error alone.
      socket.onclose = socket.onerror = () => {
        socket.onclose = socket.onerror = null;
        events.lost();
        if (reconnect) retry = setTimeout(open, wait);
        wait = Math.min(wait * 2, LONGEST_RETRY_MS);
      };
    }
    open();
    return {
      send(message) {
        if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
      },
      close() {
        clearTimeout(retry);
        socket.onclose = socket.onerror = null;
        socket.close();
        return Promise.resolve();
      },
    };
  };
}

/** An initialised client of a running `pillion ui`. */
export function connect(address: string, handshake?: Handshake): Promise<Client> {
  return new Client(overWebSocket(address), handshake).ready();
}
