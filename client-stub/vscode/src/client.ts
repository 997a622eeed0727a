/** The LSP side of one sidecar process. The library keeps documents, diagnostics, progress and questions in step. */
import type { ChildProcess } from "node:child_process";
import * as vscode from "vscode";
import {
  type ApplyWorkspaceEditParams,
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageRequest,
} from "vscode-languageclient/node";

import { withoutLinks } from "./language";

export class Client extends LanguageClient {
  constructor(child: ChildProcess, output: vscode.LogOutputChannel) {
    super("pillion", "Pillion", () => Promise.resolve(child), {
      documentSelector: [{ scheme: "file" }, { scheme: "untitled" }],
      outputChannel: output,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        workspace: {
          async handleApplyEdit(params, next) {
            const unsaved = new Set(vscode.workspace.textDocuments.filter((document) => document.isDirty));
            const result = await next(params, new vscode.CancellationTokenSource().token);
            await saveEdited(params, unsaved);
            return result;
          },
        },
      },
    });
    this.onNotification(ShowMessageNotification.type, ({ message }) => {
      void vscode.window.showWarningMessage(withoutLinks(message));
    });
    // A turn waits for the answer, and a notification would slip out of sight.
    this.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
      const buttons = actions.map(({ title }, place) => ({ title, isCloseAffordance: place === actions.length - 1 }));
      return (await vscode.window.showInformationMessage(message, { modal: true }, ...buttons)) ?? null;
    });
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { pillion: { diagnostics: true } };
  }

  /** The library would show several notifications for one failure. Sidecar shows one. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** An approved edit reaches the disk, unless that would also save the user's own unfinished changes. */
async function saveEdited(params: ApplyWorkspaceEditParams, unsaved: Set<vscode.TextDocument>): Promise<void> {
  for (const uri of Object.keys(params.edit.changes ?? {})) {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    if (document.isDirty && !unsaved.has(document)) await document.save();
  }
}
