/** JSON-RPC with one load of the page. Its requests go to the sidecar, which was initialised by the extension. */
import * as vscode from "vscode";
import { ErrorCodes, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { messageOf } from "./language";
import type { Sidecar } from "./sidecar";

type Id = number | string;
const CANCEL = "$/cancelRequest";

export interface Message {
  id?: Id;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

export class Relay {
  private readonly running = new Map<Id, vscode.CancellationTokenSource>();
  private readonly asked = new Map<Id, (reply: Message) => void>();
  private questions = 0;
  private closed = false;

  constructor(
    private readonly webview: vscode.Webview,
    private readonly sidecar: Sidecar,
  ) {}

  /** Resolves once a request has been answered. */
  async receive(message: Message): Promise<void> {
    const { id, method, params } = message;
    if (method === CANCEL) this.running.get((params as { id: Id }).id)?.cancel();
    else if (id === undefined) return;
    else if (method === undefined) this.asked.get(id)?.(message);
    else await this.serve(id, method, params);
  }

  notify(method: string, params: unknown): void {
    this.post({ method, params });
  }

  ask(method: string, params: unknown, token: vscode.CancellationToken): Promise<unknown> {
    const id = `host-${String(++this.questions)}`;
    return new Promise((resolve, reject) => {
      const listener = token.onCancellationRequested(() => this.withdraw(id));
      this.asked.set(id, ({ result, error }) => {
        this.asked.delete(id);
        listener.dispose();
        if (error) reject(new ResponseError(error.code, error.message));
        else resolve(result);
      });
      this.post({ id, method, params });
    });
  }

  /** For when the sidecar that asked has gone. */
  withdrawQuestions(): void {
    for (const id of this.asked.keys()) this.withdraw(id);
  }

  /** The page has gone. Its turns stop, and its successor, which counts ids afresh, gets none of their replies. */
  close(): void {
    this.closed = true;
    for (const request of this.running.values()) request.cancel();
    this.withdrawQuestions();
  }

  private withdraw(id: Id): void {
    this.notify(CANCEL, { id });
    this.asked.get(id)?.({ error: { code: LSPErrorCodes.RequestCancelled, message: "The question was withdrawn." } });
  }

  private async serve(id: Id, method: string, params: unknown): Promise<void> {
    const request = new vscode.CancellationTokenSource();
    this.running.set(id, request);
    try {
      this.post({ id, result: await this.resultOf(method, params, request.token) });
    } catch (error) {
      const known =
        error instanceof ResponseError ? error : new ResponseError(ErrorCodes.InternalError, messageOf(error));
      this.post({ id, error: known.toJson() });
    } finally {
      this.running.delete(id);
      request.dispose();
    }
  }

  private async resultOf(method: string, params: unknown, token: vscode.CancellationToken): Promise<unknown> {
    const handshake = await this.sidecar.handshake();
    if (method === "initialize") return handshake;
    // Pillion's own methods only: the lifecycle and the documents are the extension's.
    if (!handshake?.capabilities.executeCommandProvider?.commands.includes(`pillion.${method}`)) {
      throw new ResponseError(ErrorCodes.MethodNotFound, `There is no method ${method}.`);
    }
    return this.sidecar.forward(method, params, token);
  }

  private post(message: Message): void {
    if (!this.closed) void this.webview.postMessage({ jsonrpc: "2.0", ...message });
  }
}
