/** Keeps one `pillion serve` running, and starts another after a crash. */
import {
  Failure,
  type Methods,
  type ProtocolNotifications as Notifications,
  type ProtocolRequests,
} from "pillion-client";
import * as vscode from "vscode";
import { type InitializeResult, ResponseError } from "vscode-languageclient/node";

import { Client } from "./client";
import { messageOf, tr } from "./language";
import { launch } from "./launch";

const MAX_CRASHES = 5;
const CRASH_WINDOW_MS = 60_000;
const START_MS = 60_000;
// As records, so that the compiler notices a message that the protocol has gained.
const NOTIFICATIONS: Record<keyof Notifications, true> = {
  chatEvent: true,
  rulesChanged: true,
  ruleListChanged: true,
  conversationsChanged: true,
  mcpServersChanged: true,
};
const REQUESTS: Record<keyof ProtocolRequests, true> = {
  approveToolCall: true,
  runClientTool: true,
  askUser: true,
  getDiagnostics: true,
};

export type Notification = { [M in keyof Notifications]: { method: M; params: Notifications[M] } }[keyof Notifications];
export type Answer = (method: string, params: unknown, withdrawn: AbortSignal) => Promise<unknown>;

export class Sidecar {
  private readonly started = new vscode.EventEmitter<void>();
  private readonly failed = new vscode.EventEmitter<string>();
  private readonly notified = new vscode.EventEmitter<Notification>();
  readonly onStarted = this.started.event;
  /** Fires with the cause when the sidecar stays down until `restart`. */
  readonly onFailed = this.failed.event;
  readonly onNotification = this.notified.event;

  private client: Promise<Client>;
  /** Aborted when the present process is meant to end. */
  private run = new AbortController();
  private crashes: number[] = [];

  constructor(
    private readonly output: vscode.LogOutputChannel,
    private readonly answer: Answer,
  ) {
    this.client = this.report(this.start(this.run));
  }

  async handshake(): Promise<InitializeResult | undefined> {
    return (await this.client).initializeResult;
  }

  async call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return (await this.client).sendRequest(method, params);
  }

  /** For the page, whose params the sidecar checks. */
  async forward(method: string, params: unknown, withdrawn: AbortSignal): Promise<unknown> {
    const client = await this.client;
    withdrawn.throwIfAborted();
    const source = new vscode.CancellationTokenSource();
    withdrawn.addEventListener("abort", () => source.cancel());
    try {
      return await client.sendRequest(method, params ?? {}, source.token);
    } catch (error) {
      throw error instanceof ResponseError ? Failure.fromWire(error as ResponseError<Failure["data"]>) : error;
    } finally {
      source.dispose();
    }
  }

  restart(): void {
    this.crashes = [];
    this.replace((run) => this.start(run));
  }

  async stop(): Promise<void> {
    const [run, client] = [this.run, this.client];
    this.run = new AbortController();
    run.abort();
    // One that has crashed or never started cannot be shut down, and needs no more.
    await client.then((running) => running.dispose()).catch(() => undefined);
  }

  /** The old client goes first, since both would register the same commands. */
  private replace(next: (run: AbortController) => Promise<Client>): void {
    const stopped = this.stop();
    const run = this.run;
    this.client = this.report(stopped.then(() => next(run)));
  }

  private report(client: Promise<Client>): Promise<Client> {
    const { signal } = this.run;
    client.then(
      () => signal.aborted || this.started.fire(),
      (error: unknown) => signal.aborted || this.failed.fire(messageOf(error)),
    );
    return client;
  }

  private async start({ signal }: AbortController): Promise<Client> {
    signal.throwIfAborted();
    const child = await launch();
    const client = new Client(child, this.output);
    for (const method of Object.keys(NOTIFICATIONS)) {
      client.onNotification(method, (params: unknown) => this.notified.fire({ method, params } as Notification));
    }
    for (const method of Object.keys(REQUESTS)) {
      client.onRequest(method, (params: unknown, token: vscode.CancellationToken) => {
        const question = new AbortController();
        token.onCancellationRequested(() => question.abort());
        return this.answer(method, params, question.signal).catch((error: unknown) => {
          const { code, message } = Failure.from(error);
          throw new ResponseError(code, message);
        });
      });
    }
    const giveUp = () => child.kill();
    const deadline = setTimeout(giveUp, START_MS);
    signal.addEventListener("abort", giveUp);
    try {
      await Promise.race([client.start(), new Promise((_, reject) => child.once("close", reject))]);
    } catch (cause) {
      giveUp();
      throw new Error(tr("Pillion stopped while starting. See its output."), {
        cause,
      });
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener("abort", giveUp);
    }
    child.once("exit", () => signal.aborted || this.recover());
    return client;
  }

  private recover(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((at) => now - at < CRASH_WINDOW_MS), now];
    const tooOften = tr("Pillion keeps stopping. See its output.");
    this.replace((run) => (this.crashes.length < MAX_CRASHES ? this.start(run) : Promise.reject(new Error(tooOften))));
  }
}
