/** Files that are dropped, pasted or chosen: images, and text. */

import type { ImagePart } from "pillion-client";
import * as draft from "./draft";
import { tr } from "./tr";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;
const MOST_IMAGES = 8;
const LARGEST_IMAGE_MB = 5;
const LARGEST_TEXT_MB = 1;
// What a message's images, as Base64, and texts may add up to, within one WebSocket frame.
const MOST_DATA = 14_000_000;
const BYTE_ORDER_MARKS: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^.*?,/, ""));
    reader.onerror = () => reject(unreadable(file));
    reader.readAsDataURL(file);
  });
}

const unreadable = ({ name }: File) => new Error(tr("{name} could not be read.", { name }));

function checkSize({ name, size }: File, limit: number): void {
  if (size > limit * 1e6) throw new Error(tr("{name} is over {limit} MB.", { name, limit }));
}

function checkRoom(added: object): void {
  if (new Blob([JSON.stringify([draft.message(), added])]).size > MOST_DATA) {
    throw new Error(tr("A message's attachments may have 10 MB in all."));
  }
}

async function addImage(file: File, mimeType: ImagePart["mimeType"]): Promise<void> {
  checkSize(file, LARGEST_IMAGE_MB);
  const image = { mimeType, data: await base64(file) };
  if (draft.images.value.length >= MOST_IMAGES) {
    throw new Error(tr("A message takes up to {limit} images.", { limit: MOST_IMAGES }));
  }
  checkRoom(image);
  draft.images.value = [...draft.images.value, image];
}

/** UTF-8, or UTF-16 with a byte order mark, as the sidecar reads a file. */
function decode(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(BYTE_ORDER_MARKS[bytes.subarray(0, 2).join()], { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

async function addText(file: File): Promise<void> {
  checkSize(file, LARGEST_TEXT_MB);
  // A dropped folder fails here.
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(unreadable(file)));
  const text = decode(new Uint8Array(bytes));
  if (text === undefined) {
    throw new Error(tr("{name} is not a PNG, JPEG, GIF or WebP image, nor text saved as UTF-8.", { name: file.name }));
  }
  const reference = { uri: `dropped:${encodeURIComponent(file.name)}`, text };
  checkRoom(reference);
  draft.attach([reference]);
}

export function upload(file: File): Promise<void> {
  const mimeType = IMAGE_TYPES.find((type) => type === file.type);
  return mimeType && file.size ? addImage(file, mimeType) : addText(file);
}
