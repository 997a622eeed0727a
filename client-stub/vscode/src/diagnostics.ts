/** The editor's errors and warnings, which the model hears after its edits. */
import { setTimeout as pause } from "node:timers/promises";
import type { Diagnostic, Diagnostics, DiagnosticsParams } from "pillion-client";
import * as vscode from "vscode";

const PATIENCE_MS = 2000;
// A language's checks often report one after another: syntax first, then types.
const SETTLING_MS = 200;
const LOOK_MS = 50;
const MOST_REPORTED = 2000;

export class DiagnosticsWatcher implements vscode.Disposable {
  /** When each document was opened or changed, until its diagnostics follow. */
  private readonly awaited = new Map<string, number>();
  private lastReport = 0;
  private readonly listeners = [
    vscode.workspace.onDidOpenTextDocument((document) => this.expect(document)),
    vscode.workspace.onDidChangeTextDocument((change) => change.contentChanges.length && this.expect(change.document)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.awaited.delete(uri.toString())),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) this.awaited.delete(uri.toString());
      this.lastReport = Date.now();
    }),
  ];

  async answer({ uris }: DiagnosticsParams): Promise<Diagnostics> {
    const deadline = Date.now() + PATIENCE_MS;
    const files = uris.map((uri) => vscode.Uri.parse(uri));
    // Most languages check only open documents. A file that does not exist has nothing to report.
    await Promise.allSettled(files.map((file) => vscode.workspace.openTextDocument(file)));
    const isDue = (file: vscode.Uri) => Date.now() - (this.awaited.get(file.toString()) ?? 0) < PATIENCE_MS;
    while (Date.now() < deadline && (files.some(isDue) || Date.now() - this.lastReport < SETTLING_MS)) {
      await pause(LOOK_MS);
    }
    const asked = new Set(files.map(String));
    const others = vscode.languages.getDiagnostics().flatMap(([uri]) => (asked.has(uri.toString()) ? [] : [uri]));
    const all = [...files, ...others.filter(({ scheme }) => scheme === "file")].flatMap(reportsOn);
    return { diagnostics: all.slice(0, MOST_REPORTED) };
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }

  private expect({ uri, languageId }: vscode.TextDocument): void {
    if (uri.scheme === "file" && languageId !== "plaintext") this.awaited.set(uri.toString(), Date.now());
  }
}

function reportsOn(uri: vscode.Uri): Diagnostic[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, severity, message, source }) => ({
      uri: uri.toString(),
      line: range.start.line,
      severity: severity === vscode.DiagnosticSeverity.Error ? "error" : "warning",
      message,
      source,
    }));
}
