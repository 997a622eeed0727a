/** Starts the sidecar, and puts its webview, its switch and its commands into VS Code. */
import type { DiagnosticsParams } from "pillion-client";
import * as vscode from "vscode";

import { DiagnosticsWatcher } from "./diagnostics";
import { selection } from "./editor";
import { attempt, tr } from "./language";
import { SETTINGS } from "./launch";
import { Sidecar } from "./sidecar";
import { showRulesSwitch } from "./status";
import { ChatView, VIEW_ID } from "./view";

let running: Sidecar | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("Pillion", { log: true });
  const diagnostics = new DiagnosticsWatcher();
  const sidecar = (running = new Sidecar(output, (method, params, withdrawn) =>
    method === "getDiagnostics" ? diagnostics.answer(params as DiagnosticsParams) : view.ask(method, params, withdrawn),
  ));
  const view: ChatView = new ChatView(vscode.Uri.joinPath(context.extensionUri, "dist", "webview"), sidecar);
  sidecar.onFailed(offerRemedies);

  // The sidecar's methods are commands too, such as pillion.toggleRules, so these need other names.
  const commands: Record<string, () => unknown> = {
    openChat: () => view.show("host/navigate", { page: "chat" }),
    openRules: () => view.show("host/navigate", { page: "rules" }),
    askAboutSelection: () => view.show("host/attach", { files: selection() }),
    editRulesFile: () => sidecar.call("openRulesFile", {}),
    switchRules: () => sidecar.call("toggleRules", {}),
    restart: () => sidecar.restart(),
    showOutput: () => output.show(),
  };
  context.subscriptions.push(
    output,
    diagnostics,
    showRulesSwitch(sidecar),
    vscode.window.registerWebviewViewProvider(VIEW_ID, view, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (SETTINGS.some((name) => change.affectsConfiguration(name))) sidecar.restart();
    }),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`pillion.${name}`, () => attempt(run)),
    ),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

async function offerRemedies(message: string): Promise<void> {
  const remedies: Record<string, [command: string, ...rest: string[]]> = {
    [tr("Restart")]: ["pillion.restart"],
    [tr("Open Settings")]: ["workbench.action.openSettings", "pillion.command"],
    [tr("Show Output")]: ["pillion.showOutput"],
  };
  const chosen = remedies[(await vscode.window.showErrorMessage(message, ...Object.keys(remedies))) ?? ""];
  if (chosen) await vscode.commands.executeCommand(...chosen);
}
