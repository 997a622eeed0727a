/** The message being written, and the choices that go with it. */

import { batch, signal } from "@preact/signals";
import type { FileReference, ImagePart, SendMessageParams } from "pillion-client";
import { remembered } from "../host";
import { kept } from "../kept";
import { sidecar } from "../rpc/sidecar";
import { navigate } from "../shell/navigation";

export type Mode = NonNullable<SendMessageParams["mode"]>;
export type Effort = NonNullable<SendMessageParams["effort"]>;

export const text = kept("message", "");
export const files = kept<FileReference[]>("message.files", []);
export const images = kept<ImagePart[]>("message.images", []);
export const scopes = remembered<string[]>("scopes", []);
export const manualRules = remembered<string[]>("manualRules", []);
export const mode = remembered<Mode>("mode", "ask");
/** Empty means the default, for both. */
export const model = remembered("model", "");
export const effort = remembered<Effort | "">("effort", "");
export const focusRequests = signal(0);

export function focusComposer(): void {
  focusRequests.value++;
}

export const isEmpty = () => !text.value.trim() && !files.value.length && !images.value.length;

export const choices = () => ({
  scopes: scopes.value,
  rules: manualRules.value,
  mode: mode.value,
  model: model.value || undefined,
  effort: effort.value || undefined,
});

export const message = (): SendMessageParams => ({
  ...choices(),
  text: text.value,
  files: files.value,
  images: images.value,
});

export function clear(): void {
  batch(() => {
    text.value = "";
    files.value = [];
    images.value = [];
  });
}

/** A file that is there already is replaced. Dropped files have only a name, which several may share. */
export function attach(added: FileReference[]): void {
  const place = ({ uri, range, text }: FileReference) =>
    JSON.stringify([uri, uri.startsWith("dropped:") ? text : range]);
  files.value = [...new Map([...files.value, ...added].map((file) => [place(file), file])).values()];
}

/** Puts messages back in the box, before what is being written. */
export function restore(requests: SendMessageParams[]): void {
  if (!requests.length) return;
  batch(() => {
    text.value = [...requests.map((request) => request.text), text.value].filter(Boolean).join("\n\n");
    attach(requests.flatMap((request) => request.files ?? []));
    images.value = [...requests.flatMap((request) => request.images ?? []), ...images.value];
  });
}

sidecar.on("host/attach", (attached) => {
  attach(attached.files ?? []);
  if (attached.text) text.value = [text.value, attached.text].filter(Boolean).join("\n");
  navigate("chat");
  focusComposer();
});
