/** The text editor that the person is working in. */
import type { FileReference, PreviewParams } from "pillion-client";
import * as vscode from "vscode";

import { tr } from "./language";

const at = ({ line, character }: vscode.Position) => ({ line, character });

/** The whole file when nothing is selected. The text goes along, so that later typing cannot move the range. */
export function selection(): FileReference[] {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return [];
  const { start, end, isEmpty } = editor.selection;
  const range = isEmpty ? undefined : { start: at(start), end: at(end) };
  return [{ uri: editor.document.uri.toString(), text: editor.document.getText(), range }];
}

/** Its name and the cursor, and none of its text. An output panel is no file. */
export function activeFile(): PreviewParams["activeFile"] {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  return { uri: editor.document.uri.toString(), position: at(editor.selection.active) };
}

/** In place of the selection, as one step of the editor's undo. */
export async function insert(text: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!(await editor?.edit((edit) => edit.replace(editor.selection, text)))) {
    throw new Error(tr("Open the file that the code should go into."));
  }
  await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
}
