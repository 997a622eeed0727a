/** The message being written, and the choices that go with it. They outlive a change of page. */

import { batch, signal } from "@preact/signals";
import type { FileReference, ImagePart, SendMessageParams } from "pillion-client";
import { remembered } from "../host";
import { kept } from "../kept";
import { sidecar } from "../rpc/sidecar";
import { navigate } from "../shell/navigation";
import { tr } from "./tr";

export const text = kept("message", "");
/** Messages that were sent and never stored. A reload forgets their turns, and puts them back in the box. */
export const unstored = remembered<string[]>("unstored", []);
text.value = [...unstored.value, text.value].filter(Boolean).join("\n\n");
unstored.value = [];
export const files = signal<FileReference[]>([]);
export const images = signal<ImagePart[]>([]);
export const scopes = remembered<string[]>("scopes", []);
export const manualRules = remembered<string[]>("manualRules", []);
/** Empty means the default model. */
export const model = remembered("model", "");
export const focusRequests = signal(0);

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;
const MOST_IMAGES = 8;
const LARGEST_IMAGE_MB = 5;
// What a message's images may add up to, as Base64, within one WebSocket frame.
const MOST_IMAGE_DATA = 14_000_000;

export const ACCEPTED_IMAGES = IMAGE_TYPES.join();

export function focusComposer(): void {
  focusRequests.value++;
}

export const isEmpty = () => !text.value.trim() && !files.value.length && !images.value.length;

export const choices = () => ({ scopes: scopes.value, rules: manualRules.value, model: model.value || undefined });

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

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^.*?,/, ""));
    reader.onerror = () => reject(new Error(tr("{name} could not be read.", { name: file.name })));
    reader.readAsDataURL(file);
  });
}

export async function addImage(file: File): Promise<void> {
  const mimeType = IMAGE_TYPES.find((type) => type === file.type);
  if (!mimeType || !file.size) {
    throw new Error(tr("{name} is not a PNG, JPEG, GIF or WebP image.", { name: file.name }));
  }
  if (file.size > LARGEST_IMAGE_MB * 1e6) {
    throw new Error(tr("{name} is over {limit} MB.", { name: file.name, limit: LARGEST_IMAGE_MB }));
  }
  const data = await base64(file);
  const all = [...images.value, { mimeType, data }];
  if (all.length > MOST_IMAGES || all.reduce((sum, image) => sum + image.data.length, 0) > MOST_IMAGE_DATA) {
    throw new Error(tr("A message takes up to {limit} images, of 10 MB in all.", { limit: MOST_IMAGES }));
  }
  images.value = all;
}

sidecar.on("host/attach", (attached) => {
  const place = (file: FileReference) => JSON.stringify([file.uri, file.range]);
  const all = [...files.value, ...(attached.files ?? [])];
  files.value = [...new Map(all.map((file) => [place(file), file])).values()];
  if (attached.text) text.value = [text.value, attached.text].filter(Boolean).join("\n");
  navigate("chat");
  focusComposer();
});
