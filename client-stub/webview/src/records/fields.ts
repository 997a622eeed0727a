/** A record's values as the texts of a form, and back. */

import type { RecordField, RecordView } from "pillion-client";

export type Texts = Record<string, string>;

const TAG = /\s*["“]((?:[^"”]|"")*)["”]\s*(?=[,，、]|$)|[^,，、]+/g;

const joinTags = (tags: string[]) =>
  tags.map((tag) => (/[,，、"]/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag)).join(", ");

/** At commas, Western or Chinese, except inside quotation marks. */
const splitTags = (text: string) =>
  Array.from(text.matchAll(TAG), ([plain, quoted]) => (quoted?.replaceAll('""', '"') ?? plain).trim()).filter(Boolean);

/** A `due` field is two in the form: its day, and under this name its time. */
export const timeOf = ({ name }: RecordField) => `${name}Time`;

export function textsOf(fields: RecordField[], record: RecordView | undefined, today: string): Texts {
  const row: Record<string, unknown> | undefined = record && { ...record.row, filedOn: record.day };
  const texts: Texts = {};
  for (const field of fields) {
    const value = (row ? row[field.name] : field.shape === "day" ? today : field.default) as Value;
    const text = Array.isArray(value) ? joinTags(value) : String(value ?? "");
    texts[field.name] = field.shape === "due" ? text.slice(0, 10) : text;
    if (field.shape === "due") texts[timeOf(field)] = text.slice(11);
  }
  return texts;
}

type Value = string | number | string[] | null | undefined;

function valueOf(field: RecordField, texts: Texts): Value {
  const [text = "", time] = [texts[field.name], texts[timeOf(field)]];
  if (field.shape === "tags") return splitTags(text);
  if (!text && field.nullable) return null;
  return field.shape === "rating" ? Number(text) : time ? `${text}T${time}` : text;
}

/** The values of the fields whose texts are among `changed`. */
export const valuesOf = (fields: RecordField[], texts: Texts, changed: Partial<Texts>) =>
  Object.fromEntries(
    fields
      .filter((field) => field.name in changed || timeOf(field) in changed)
      .map((field) => [field.name, valueOf(field, texts)]),
  );
