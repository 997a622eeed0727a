/** Starts the sidecar, and puts its webview, its switch and its commands into VS Code. */
import * as vscode from "vscode";

import type { FileReference } from "pillion-client";
import { messageOf, tr, withoutLinks } from "./language";
import { SETTINGS } from "./launch";
import { Sidecar } from "./sidecar";
import { showRulesSwitch } from "./status";
import { ChatView, VIEW_ID } from "./view";

let running: Sidecar | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("Pillion", { log: true });
  const sidecar = (running = new Sidecar(output, (...question) => view.ask(...question)));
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

async function attempt(run: () => unknown): Promise<void> {
  try {
    await run();
  } catch (error) {
    void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
  }
}

/** The whole file when nothing is selected. The text goes along, so that later typing cannot move the range. */
function selection(): FileReference[] {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return [];
  const at = ({ line, character }: vscode.Position) => ({ line, character });
  const { start, end, isEmpty } = editor.selection;
  const range = isEmpty ? undefined : { start: at(start), end: at(end) };
  return [{ uri: editor.document.uri.toString(), text: editor.document.getText(), range }];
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
