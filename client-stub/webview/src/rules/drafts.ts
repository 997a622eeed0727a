/** Unsaved rules, by scope. A draft goes only when it has been saved or the person discards it. */

import type { Rules } from "pillion-client";
import { kept } from "../kept";

export interface Draft {
  text: string;
  /** The saved revision that the draft began from. */
  base: string;
}

const drafts = kept<(Draft & { scope: string })[]>("ruleDrafts", []);

export const draftOf = (scope: string): Draft | undefined => drafts.value.find((draft) => draft.scope === scope);

export const scopesWithDrafts = () => drafts.value.map(({ scope }) => scope);

export function setDraft(scope: string, draft?: Draft): void {
  const others = drafts.value.filter((other) => other.scope !== scope);
  drafts.value = draft ? [...others, { ...draft, scope }] : others;
}

export function write(rules: Rules, text: string): void {
  const base = draftOf(rules.scope)?.base ?? rules.revision;
  setDraft(rules.scope, text === rules.content ? undefined : { text, base });
}
