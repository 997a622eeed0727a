import * as vscode from "vscode";

export function tr(english: string, chinese: string): string {
  return vscode.env.language.startsWith("zh") ? chinese : english;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification turns `[text](command:…)` into a link, and messages may quote a workspace's file names. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}
