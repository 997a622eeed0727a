import * as vscode from "vscode";

/** The catalogues are in l10n/. */
export const tr = (message: string, values: Record<string, string | number> = {}) => vscode.l10n.t(message, values);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification turns `[text](command:…)` into a link, and messages may quote a workspace's file names. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}

/** Runs what the person asked for, and tells them if it fails. */
export async function attempt(run: () => unknown): Promise<void> {
  try {
    await run();
  } catch (error) {
    void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
  }
}
