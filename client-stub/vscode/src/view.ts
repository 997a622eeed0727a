/** The webview in the side bar. */
import { readFileSync } from "node:fs";
import { Failure, type Peer, type RpcMessage, type ToPage } from "pillion-client";
import * as vscode from "vscode";

import { relay } from "./relay";
import type { Sidecar } from "./sidecar";

export const VIEW_ID = "pillion.view";

export class ChatView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private peer: Peer | undefined;
  /** What the user's commands have for a page that is still loading. Undefined once the page listens. */
  private early: [method: string, params: unknown][] | undefined = [];

  constructor(
    private readonly assets: vscode.Uri,
    private readonly sidecar: Sidecar,
  ) {
    sidecar.onNotification(({ method, params }) => this.peer?.notify(method, params));
    // The page drops its questions, shakes hands again, and shows the cause if that fails.
    const reconnect = () => {
      if (!this.early) this.peer?.notify("host/reconnected", {});
    };
    sidecar.onStarted(reconnect);
    sidecar.onFailed(reconnect);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    this.view = view;
    webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [this.assets] };
    webview.html = this.page(webview);
    webview.onDidReceiveMessage((message: RpcMessage) => {
      // The page loads again whenever its view is moved.
      if (message.method === "initialize") {
        this.disconnect();
        this.peer = relay(webview, this.sidecar, () => this.greeted());
      }
      this.peer?.receive(message);
    });
    view.onDidDispose(() => {
      this.disconnect();
      this.view = undefined;
    });
  }

  /** Shows the view, and gives the page one of the `host/…` notifications. */
  async show<M extends keyof ToPage>(method: M, params: ToPage[M]): Promise<void> {
    if (this.early) this.early.push([method, params]);
    else this.peer?.notify(method, params);
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  /** A question comes into sight, and leaves the focus where it is. */
  async ask(method: string, params: unknown, withdrawn: AbortSignal): Promise<unknown> {
    if (!this.peer) throw new Error("The Pillion view is not open.");
    this.view?.show(true);
    return this.peer.request(method, params, withdrawn);
  }

  private greeted(): void {
    for (const [name, params] of this.early ?? []) this.peer?.notify(name, params);
    this.early = undefined;
  }

  /** The page has gone, so its turns stop. */
  private disconnect(): void {
    this.peer?.drop(new Failure("The question was withdrawn.", "cancelled"));
    this.peer = undefined;
    this.early ??= [];
  }

  private page(webview: vscode.Webview): string {
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    const own = webview.cspSource;
    const mermaid = readFileSync(vscode.Uri.joinPath(this.assets, "mermaid.sha256").fsPath, "ascii");
    const policy = `default-src 'none'; script-src ${own} 'sha256-${mermaid}'; style-src ${own}; font-src ${own}; img-src data: blob:; base-uri 'none'; form-action 'none'`;
    return `<!doctype html>
<html lang="${vscode.env.language}" data-inserts>
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Pillion</title>
    <link rel="stylesheet" href="${asset("app.css")}">
    <script type="module" src="${asset("app.js")}"></script>
  </head>
  <body><div id="app"></div></body>
</html>`;
  }
}
