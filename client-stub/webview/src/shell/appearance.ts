/** The theme and language of a browser's page. In an editor, both are the editor's. */

import { effect, signal } from "@preact/signals";
import type { Appearance } from "pillion-client";
import { editor } from "../host";
import { sidecar } from "../rpc/sidecar";

const { dataset } = document.documentElement;

export const theme = signal((dataset.theme ?? "system") as NonNullable<Appearance["theme"]>);

effect(() => {
  dataset.theme = editor ? "editor" : theme.value;
});

export async function changeAppearance(changes: Appearance): Promise<void> {
  await sidecar.saveAppearance(changes);
  theme.value = changes.theme ?? theme.value;
  // The sidecar learns the language when the page connects.
  if (changes.language) location.reload();
}
