/** The webview in the side bar. */
import * as vscode from "vscode";

import { type Message, Relay } from "./relay";
import type { Sidecar } from "./sidecar";

export const VIEW_ID = "pillion.view";

export class ChatView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private relay: Relay | undefined;
  /** What the user's commands have for a page that is still loading. Undefined once the page listens. */
  private early: [method: string, params: unknown][] | undefined = [];

  constructor(
    private readonly assets: vscode.Uri,
    private readonly sidecar: Sidecar,
  ) {
    sidecar.onNotification(({ method, params }) => this.relay?.notify(method, params));
    // The page shakes hands again, and shows the cause if that fails.
    const reconnect = () => {
      this.relay?.withdrawQuestions();
      if (!this.early) this.relay?.notify("host/reconnected", {});
    };
    sidecar.onStarted(reconnect);
    sidecar.onFailed(reconnect);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    this.view = view;
    webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [this.assets] };
    webview.html = this.page(webview);
    webview.onDidReceiveMessage((message: Message) =>
      message.method === "initialize" ? this.connect(webview, message) : this.relay?.receive(message),
    );
    view.onDidDispose(() => {
      this.disconnect();
      this.view = undefined;
    });
  }

  /** Shows the view, and gives the page one of the `host/…` notifications. */
  async show(method: string, params: unknown): Promise<void> {
    if (this.early) this.early.push([method, params]);
    else this.relay?.notify(method, params);
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  /** A question comes into sight, and leaves the focus where it is. */
  async ask(method: string, params: unknown, token: vscode.CancellationToken): Promise<unknown> {
    if (!this.relay) throw new Error("The Pillion view is not open.");
    this.view?.show(true);
    return this.relay.ask(method, params, token);
  }

  /** The page loads again whenever its view is moved. */
  private async connect(webview: vscode.Webview, initialize: Message): Promise<void> {
    this.disconnect();
    const relay = (this.relay = new Relay(webview, this.sidecar));
    await relay.receive(initialize);
    if (relay !== this.relay) return;
    for (const [method, params] of this.early ?? []) relay.notify(method, params);
    this.early = undefined;
  }

  private disconnect(): void {
    this.relay?.close();
    this.relay = undefined;
    this.early ??= [];
  }

  private page(webview: vscode.Webview): string {
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    const own = webview.cspSource;
    const policy = `default-src 'none'; script-src ${own}; style-src ${own}; img-src data: blob:; base-uri 'none'; form-action 'none'`;
    return `<!doctype html>
<html lang="${vscode.env.language}">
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
