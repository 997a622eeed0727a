/** What the page needs from the program that shows it: a browser tab or an editor's webview. */

import { signal, type Signal } from "@preact/signals";

interface EditorApi {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}

declare const acquireVsCodeApi: (() => EditorApi) | undefined;

export const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

/** Whether the editor takes `host/insert`. */
export const editorInserts = "inserts" in document.documentElement.dataset;

// `randomUUID` is missing where a page is not served securely.
export const newId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join("");

export function recall(key: string): unknown {
  try {
    return editor ? editor.getState()?.[key] : JSON.parse(sessionStorage.getItem(`pillion.${key}`) ?? "null");
  } catch {
    return undefined;
  }
}

export function store(key: string, value: unknown): void {
  if (editor) {
    editor.setState({ ...editor.getState(), [key]: value });
    return;
  }
  try {
    // If the new value does not fit, the old one must not come back.
    sessionStorage.removeItem(`pillion.${key}`);
    if (value !== undefined) sessionStorage.setItem(`pillion.${key}`, JSON.stringify(value));
  } catch {
    // Storage is full or switched off. The value still lives until the page closes.
  }
}

const signals = new Map<string, Signal<unknown>>();

/** This tab's own state, such as which dialog is open. It outlives a change of page and a reload. */
export function remembered<T>(key: string, initial: T): Signal<T> {
  let value = signals.get(key);
  if (!value) {
    signals.set(key, (value = signal(recall(key) ?? initial)));
    value.subscribe((latest) => store(key, latest));
  }
  return value as Signal<T>;
}
