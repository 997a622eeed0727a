/** The record tools, called as the person's own calls. docs/records.md gives the shapes. */

import { signal } from "@preact/signals";
import { tr } from "../language";
import { Failure } from "../rpc/connection";
import { sidecar } from "../rpc/sidecar";
import { attempt, say } from "../shell/notices";
import { KINDS, type RecordType } from "./kinds";

export type Value = string | number | string[] | null | undefined;
export type Row = { id: string; createdAt: string } & Record<string, Value>;

export interface Item {
  type: RecordType;
  row: Row;
}

export interface Revised extends Item {
  revision: string;
}

export interface Listing {
  items: Item[];
  more: boolean;
  total?: number;
}

export const LARGEST_PAGE = 200;

/** Counts the changes made here, so that every list in view can fetch again. */
export const changes = signal(0);

export const asText = (value: Value) => (Array.isArray(value) ? value.join(", ") : String(value ?? ""));

export const titleOf = ({ type, row }: Item) => asText(row[Object.keys(KINDS[type].fields)[0] ?? ""]);

export async function callTool<T>(name: string, values: Record<string, unknown>): Promise<T> {
  const { isError, text = "", data } = await sidecar.call("callTool", { name, arguments: values });
  if (isError) throw new Failure(text, (data as { kind?: string } | undefined)?.kind);
  return data as T;
}

const address = ({ type, row }: Item) => ({ type, id: row.id });

export const get = (item: Item) => callTool<Revised>("get_personal_record", address(item));

interface Rows {
  records: Row[];
  types: RecordType[];
  total: number;
  nextOffset: number | null;
}

export async function list(type: RecordType | undefined, count: number): Promise<Listing> {
  const items: Item[] = [];
  for (;;) {
    const limit = Math.min(count - items.length, LARGEST_PAGE);
    const page = await callTool<Rows>("list_personal_records", { type, limit, offset: items.length });
    items.push(...page.records.map((row, place) => ({ type: page.types[place] as RecordType, row })));
    const more = typeof page.nextOffset === "number";
    if (!more || items.length >= count) return { items, more, total: page.total };
  }
}

/** Open tasks first, by due day and priority. */
export async function tasks(limit: number): Promise<Listing> {
  const { records, total } = await callTool<Rows>("query_tasks", { limit, statuses: ["TODO", "DOING"] });
  return { items: records.map((row) => ({ type: "task", row })), more: total > limit && limit < LARGEST_PAGE, total };
}

export async function search(text: string, type: RecordType | undefined, limit: number): Promise<Listing> {
  const { hits } = await callTool<{ hits: Item[] }>("search_personal_data", { text, types: type && [type], limit });
  return { items: hits, more: hits.length === limit && limit < LARGEST_PAGE };
}

export async function addTask(title: string): Promise<void> {
  await callTool("create_task", { title });
  changes.value++;
}

/** Without an item, undoes the latest change to any record. */
export async function undo(item?: Item): Promise<void> {
  const title = titleOf(await callTool<Item>("undo_personal_change", item ? address(item) : {}));
  changes.value++;
  say({ text: tr(`Restored “${title}”.`, `已恢复“${title}”。`) });
}

async function change(tool: string, record: Revised, text: string, values?: object): Promise<void> {
  await callTool(tool, { ...address(record), expected_revision: record.revision, ...values });
  changes.value++;
  say({ text, action: { title: tr("Undo", "撤销"), run: () => attempt(() => undo(record)) } });
}

export function update(record: Revised, patch: Record<string, Value>): Promise<void> {
  const title = titleOf(record);
  const text =
    patch.status === "DONE"
      ? tr(`Finished “${title}”.`, `已完成“${title}”。`)
      : tr(`Saved “${title}”.`, `已保存“${title}”。`);
  return change("update_personal_record", record, text, { patch });
}

export const remove = (record: Revised) =>
  change("delete_personal_record", record, tr(`Deleted “${titleOf(record)}”.`, `已删除“${titleOf(record)}”。`));
