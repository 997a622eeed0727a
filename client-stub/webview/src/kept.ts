/** What the person has typed. It stays in this tab for a reload, and in Pillion's home for the next run. */

import { batch, effect, signal, untracked, type Signal } from "@preact/signals";
import { Failure, type Draft } from "pillion-client";
import { newId, recall, store } from "./host";
import { sidecar } from "./rpc/sidecar";
import { say } from "./shell/notices";

const SAVE_WITHIN_MS = 400;
// An editor writes all of a tab's state at each key, so images and the like come back from home alone.
const LARGEST_IN_TAB = 200_000;

interface Copy {
  /** Absent while it is empty. */
  value?: unknown;
  /** The versions in home that this one succeeds. */
  versions: string[];
  unsaved: boolean;
}

const entries = new Map<string, Entry>();
let inHome = new Map<string, Draft>();

/** Whether the drafts in home have arrived. The pages wait for them. */
export const draftsLoaded = signal(false);

class Entry {
  readonly signal: Signal<unknown>;
  private copy?: Copy;
  private isLarge = false;
  private timer?: number;

  constructor(
    private readonly key: string,
    empty: unknown,
  ) {
    this.copy = (recall(`kept.${key}`) ?? undefined) as Copy | undefined;
    this.signal = signal(this.copy?.value ?? empty);
    this.adopt();
    this.signal.subscribe((latest) => {
      const value = JSON.stringify(latest) === JSON.stringify(empty) ? undefined : latest;
      if (value !== this.copy?.value) this.note({ value, unsaved: true });
      if (this.copy?.unsaved) this.timer ??= setTimeout(() => this.save(), value === undefined ? 0 : SAVE_WITHIN_MS);
    });
  }

  /** Takes the draft that an earlier run or another window left, unless this tab has its own. */
  adopt(): void {
    const draft = inHome.get(this.key);
    if (!draft || this.copy) return;
    this.note({ value: draft.value, versions: [draft.version] });
    this.signal.value = draft.value;
  }

  save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.copy?.unsaved || sidecar.state.peek() !== "open") return;
    const [{ value, versions: replaces }, version] = [this.copy, newId()];
    this.note({ versions: [...replaces.slice(-50), version] });
    sidecar.saveDraft({ key: this.key, version, value, replaces }).then(
      () => {
        const versions = this.copy?.versions.filter((other) => !replaces.includes(other));
        this.note({ versions, unsaved: this.copy?.value !== value });
      },
      (error: unknown) => {
        const { kind, message } = Failure.from(error);
        if (kind !== "lost") say({ text: message, tone: "warning" });
      },
    );
  }

  private note(changes: Partial<Copy>): void {
    this.copy = { versions: [], unsaved: false, ...this.copy, ...changes };
    if ("value" in changes) this.isLarge = JSON.stringify(changes).length > LARGEST_IN_TAB;
    store(`kept.${this.key}`, this.isLarge ? undefined : this.copy);
  }
}

/** The one signal of this key. Setting it to `empty` removes the draft. Never give it a secret. */
export function kept<T>(key: string, empty: T): Signal<T> {
  const entry = entries.get(key) ?? untracked(() => new Entry(key, empty));
  entries.set(key, entry);
  return entry.signal as Signal<T>;
}

const saveAll = () => entries.forEach((entry) => entry.save());

async function load(): Promise<void> {
  const { drafts } = await sidecar.listDrafts().catch(() => ({ drafts: [] }));
  inHome = new Map(drafts.map((draft) => [draft.key, draft]));
  batch(() => {
    entries.forEach((entry) => entry.adopt());
    draftsLoaded.value = true;
  });
}

effect(() => {
  if (sidecar.generation.value) untracked(() => (draftsLoaded.value ? saveAll() : void load()));
});

addEventListener("pagehide", saveAll);
document.addEventListener("visibilitychange", saveAll);
