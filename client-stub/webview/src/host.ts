/** What the page needs from the program that shows it: a browser tab or an editor's webview. */

import { effect, signal, type Signal } from "@preact/signals";

interface EditorApi {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}

declare const acquireVsCodeApi: (() => EditorApi) | undefined;

export const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

type Lifetime = "tab" | "browser";

const storage = (lifetime: Lifetime) => (lifetime === "tab" ? sessionStorage : localStorage);

function recall(key: string, lifetime: Lifetime): unknown {
  try {
    return editor ? editor.getState()?.[key] : JSON.parse(storage(lifetime).getItem(`pillion.${key}`) ?? "null");
  } catch {
    return undefined;
  }
}

function store(key: string, value: unknown, lifetime: Lifetime): void {
  try {
    if (editor) editor.setState({ ...editor.getState(), [key]: value });
    else storage(lifetime).setItem(`pillion.${key}`, JSON.stringify(value));
  } catch {
    // Storage is full or switched off. The value still lives until the page closes.
  }
}

/** A value that outlives a reload. */
export function remembered<T>(key: string, initial: T, lifetime: Lifetime = "tab"): Signal<T> {
  const value = signal((recall(key, lifetime) ?? initial) as T);
  effect(() => store(key, value.value, lifetime));
  return value;
}
