/** A form's draft: only the fields that the person changed, each with the saved text that it began from. */

import { signal, type Signal } from "@preact/signals";
import { Failure } from "pillion-client";
import { useState } from "preact/hooks";
import { kept } from "../kept";

type Texts = Record<string, string>;
type Edits = Record<string, { text: string; from: string }>;

export interface Saved<T extends Texts> {
  values: T;
  revision?: string;
}

export interface Submitted<T extends Texts> extends Saved<T> {
  /** The fields that were changed here. `values` has them over the newest saved ones. */
  changes: Partial<T>;
}

interface Options<T extends Texts> {
  /** Fetches what is saved now, just before a save. */
  latest?: () => Promise<Saved<T>>;
  /** Fields that are kept only in memory, such as keys. */
  secret?: (keyof T)[];
}

/** Fields that were changed both here and elsewhere, with what they now hold there. */
export class ChangedElsewhere extends Error {
  constructor(readonly theirs: Texts) {
    super("conflict");
  }
}

const secrets = new Map<string, Signal<Edits>>();

const without = (edits: Edits, drop: (name: string, text: string) => boolean): Edits =>
  Object.fromEntries(Object.entries(edits).filter(([name, { text }]) => !drop(name, text)));

/** `key` names what is edited, such as `skill:review`. Fields that were not touched follow `given`. */
export function useForm<T extends Texts>(key: string, given: Saved<T>, { latest, secret = [] }: Options<T> = {}) {
  if (!secrets.has(key)) secrets.set(key, signal({}));
  const [plain, hidden] = [kept<Edits>(`form.${key}`, {}), secrets.get(key) as Signal<Edits>];
  const editsNow = () => ({ ...plain.value, ...hidden.value });
  // What a refused save has fetched shows until the caller has something newer.
  const [fetched, setFetched] = useState<{ saved: Saved<T>; over: string }>();
  const identity = JSON.stringify([key, given]);
  const saved = fetched?.over === identity ? fetched.saved : given;

  function put(edits: Edits): void {
    plain.value = without(edits, (name) => secret.includes(name));
    hidden.value = without(edits, (name) => !secret.includes(name));
  }

  function changesTo(values: T): Partial<T> {
    const changed = Object.entries(editsNow()).filter(([name, { text }]) => name in values && text !== values[name]);
    return Object.fromEntries(changed.map(([name, { text }]) => [name, text])) as Partial<T>;
  }

  function set(texts: Partial<T>): void {
    const edits = editsNow();
    for (const [name, text] of Object.entries(texts as Texts)) {
      edits[name] = { text, from: edits[name]?.from ?? saved.values[name] ?? "" };
    }
    put(without(edits, (name, text) => text === saved.values[name]));
  }

  async function newest(): Promise<Saved<T>> {
    const current = (await latest?.()) ?? saved;
    const [edits, theirs]: [Edits, Texts] = [editsNow(), {}];
    for (const [name, text = ""] of Object.entries(changesTo(current.values) as Partial<Texts>)) {
      const from = current.values[name] ?? "";
      if (from !== edits[name]?.from) [theirs[name], edits[name]] = [from, { text, from }];
    }
    if (!Object.keys(theirs).length) return current;
    put(edits);
    setFetched({ saved: current, over: identity });
    throw new ChangedElsewhere(theirs);
  }

  /** Once `write` has succeeded the draft is gone, but for what was typed meanwhile. */
  async function save(write: (submitted: Submitted<T>) => Promise<unknown>, retry = true): Promise<void> {
    const current = await newest();
    const [changes, sent] = [changesTo(current.values), editsNow()];
    try {
      await write({ changes, values: { ...current.values, ...changes }, revision: current.revision });
    } catch (error) {
      // Somebody saved between the look and the write.
      const raced = retry && Failure.from(error).kind === "conflict" && latest;
      if (raced && (await latest()).revision !== current.revision) return save(write, false);
      throw error;
    }
    const left = Object.entries(without(editsNow(), (name, text) => text === sent[name]?.text));
    put(Object.fromEntries(left.map(([name, edit]) => [name, { ...edit, from: sent[name]?.text ?? edit.from }])));
    setFetched(undefined);
  }

  const changes = changesTo(saved.values);
  const values: T = { ...saved.values, ...changes };
  return {
    values,
    changes,
    dirty: Object.keys(changes).length > 0,
    set,
    save,
    discard: () => put({}),
    /** Gives a Field its name, value and handler. Name a field as the protocol does, and a refusal will find it. */
    bind: (name: keyof T & string) => ({
      name,
      value: values[name] ?? "",
      onInput: (text: string) => set({ [name]: text } as Partial<T>),
    }),
  };
}

export type FormState<T extends Texts> = ReturnType<typeof useForm<T>>;
