/** Starting a sidecar process, and speaking to it over stdio. */

import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import type { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import { Client, type Transport } from "./client.js";
import { Failure } from "./failure.js";
import type { Handshake } from "./messages.js";
import type { RpcMessage } from "./peer.js";

export * from "./index.js";

export interface StartOptions extends Omit<Handshake, "processId" | "workspaceFolders"> {
  /** The workspace. */
  folders?: string[];
  /** The program and its arguments. */
  command?: [string, ...string[]];
  /** Added to this process's own. */
  environment?: Record<string, string>;
  /** With `false`, the sidecar gets `environment` alone, and so none of this process's keys and settings. */
  inheritEnvironment?: boolean;
}

const EXIT_MS = 10_000;

export function overStdio(child: ChildProcessByStdio<Writable, Readable, Readable | null>): Transport {
  return (events) => {
    const [reader, writer] = [new StreamMessageReader(child.stdout), new StreamMessageWriter(child.stdin)];
    // Its reminder of a half-read message would keep this process alive after the sidecar's death.
    reader.partialMessageTimeout = 0;
    reader.listen((message) => events.received(message as RpcMessage));
    const ended = new Promise((done) => child.once("close", done)).then(() => events.lost());
    queueMicrotask(() => events.opened());
    return {
      // A write fails only when the process has ended, which fails the request.
      send: (message) => void writer.write(message).catch(() => undefined),
      async close() {
        child.stdin.end();
        const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_MS);
        await ended;
        clearTimeout(deadline);
      },
    };
  };
}

/** An initialised client of a new `pillion serve`, which ends with `close` or with this process. */
export async function start(options: StartOptions = {}): Promise<Client> {
  const {
    folders = [],
    command = ["pillion", "serve"],
    environment,
    inheritEnvironment = true,
    ...handshake
  } = options;
  const [program, ...words] = command;
  const child = spawn(program, words, {
    env: { ...(inheritEnvironment && process.env), ...environment },
    stdio: ["pipe", "pipe", "inherit"],
    windowsHide: true,
  });
  await once(child, "spawn").catch((error: unknown) => {
    throw new Failure(`Cannot start ${program}: ${Failure.from(error).message}`, "notFound");
  });
  const workspaceFolders = folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) }));
  return new Client(overStdio(child), { ...handshake, processId: process.pid, workspaceFolders }).ready();
}
