/** What the page says outside any one view: passing messages, progress and questions. */

import { effect, signal } from "@preact/signals";
import { Failure, type Progress } from "pillion-client";
import { Questions } from "../rpc/questions";
import { sidecar } from "../rpc/sidecar";
import { tr } from "./tr";

export interface Toast {
  text: string;
  tone?: "error" | "warning";
  action?: { title: string; run: () => void };
}

interface Choice {
  text: string;
  /** The first one goes ahead. */
  actions: string[];
  destructive?: boolean;
}

const MOST_TOASTS = 3;
const TOAST_MS = 4000;
const TOAST_WITH_ACTION_MS = 12_000;

export const toasts = signal<Toast[]>([]);
export const progress = signal<ReadonlyMap<string | number, Progress>>(new Map());
export const choices = new Questions<Choice, string | null>(null);

export function dismiss(toast: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== toast);
}

/** Errors and warnings stay until they are dismissed. */
export function say(toast: Toast): void {
  toasts.value = [...toasts.value.filter((other) => other.text !== toast.text), toast].slice(-MOST_TOASTS);
  if (!toast.tone) setTimeout(() => dismiss(toast), toast.action ? TOAST_WITH_ACTION_MS : TOAST_MS);
}

/** Runs work that has no place of its own to show a failure. */
export function attempt(work: () => Promise<unknown>): void {
  work().catch((error: unknown) => say({ text: Failure.from(error).message, tone: "error" }));
}

/** Runs work that cannot be undone, once the person has agreed. */
export function attemptIfSure(text: string, action: string, work: () => unknown): void {
  attempt(async () => {
    const actions = [action, tr("Cancel")];
    if ((await choices.ask({ text, actions, destructive: true })) === action) await work();
  });
}

export function discardIfSure(discard: () => void): void {
  attemptIfSure(tr("Discard your unsaved changes?"), tr("Discard"), discard);
}

sidecar.on("window/showMessage", ({ type, message }) =>
  say({ text: message, tone: ([undefined, "error", "warning"] as const)[type] }),
);

sidecar.answer("window/showMessageRequest", async ({ message, actions = [] }, withdrawn) => {
  const title = await choices.ask({ text: message, actions: actions.map((action) => action.title) }, withdrawn);
  return title === null ? null : { title };
});

// A browser cannot open a local file. A web address, such as a server's sign-in page, opens on the person's click.
sidecar.answer("window/showDocument", ({ uri }) => {
  const success = /^https?:\/\//i.test(uri);
  if (success) {
    const action = { title: tr("Open"), run: () => void open(uri, "_blank", "noreferrer") };
    const page = uri.replace(/[?#].*/s, "");
    const text = tr("Pillion asks you to visit {page}", { page });
    const toast: Toast = { text, tone: "warning", action };
    say(toast);
    const stop = sidecar.on("mcpServersChanged", ({ servers }) => {
      if (servers.some((server) => server.signInUrl === uri)) return;
      dismiss(toast);
      stop();
    });
  }
  return Promise.resolve({ success });
});

sidecar.answer("window/workDoneProgress/create", () => Promise.resolve(null));

sidecar.on("$/progress", ({ token, value }) => {
  const running = new Map(progress.value);
  if (value.kind === "end") running.delete(token);
  else running.set(token, { ...running.get(token), ...value });
  progress.value = running;
});

effect(() => {
  if (sidecar.state.value === "lost") progress.value = new Map();
});
