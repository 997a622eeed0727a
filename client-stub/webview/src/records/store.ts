/** What the parts of the Records page share: the server's types of record, the open form, and changes with their undo. */

import { signal } from "@preact/signals";
import type { RecordChange, RecordKinds, RecordList, RecordView, SaveRecordParams } from "pillion-client";
import { remembered } from "../host";
import { sidecar } from "../rpc/sidecar";
import { attempt, say } from "../shell/notices";
import { tr } from "./tr";

export type RecordType = RecordView["type"];

export const LARGEST_PAGE = 200;

/** Counts the changes, so that every list in view can fetch again. */
export const changes = signal(0);
export const declared = signal<RecordKinds | undefined>(undefined);
/** The record whose form is open. Without an id, it is a new one. */
export const editing = remembered<{ type: RecordType; id?: string } | null>("records.editing", null);

export function refresh(): void {
  changes.value++;
}

export const kindOf = (type: RecordType) => declared.value?.kinds.find((kind) => kind.type === type);

export async function list(which: { type?: RecordType; tasks?: "open" }, count: number): Promise<RecordList> {
  const records: RecordView[] = [];
  for (;;) {
    const limit = Math.min(count - records.length, LARGEST_PAGE);
    const page = await sidecar.listRecords({ ...which, limit, offset: records.length });
    records.push(...page.records);
    if (page.records.length < limit || records.length >= count) return { records, total: page.total };
  }
}

/** Its Undo takes back this very change, whatever has happened since. */
export function announce(text: string, change?: number | null): void {
  refresh();
  say({ text, action: change ? { title: tr("Undo"), run: () => attempt(() => undo({ change })) } : undefined });
}

export async function undo({ change }: Pick<RecordChange, "change">): Promise<void> {
  const { description } = await sidecar.undoRecordChange({ change }).finally(refresh);
  say({ text: tr("Undid {description}.", { description }) });
}

export async function redo({ change }: RecordChange): Promise<void> {
  const { description } = await sidecar.redoRecordChange({ change }).finally(refresh);
  say({ text: tr("Redid {description}.", { description }) });
}

export async function save(params: SaveRecordParams): Promise<void> {
  const { record, change } = await sidecar.saveRecord(params);
  const title = shortTitle(record);
  if (!params.id) announce(tr("Added “{title}”.", { title }), change);
  else if (record.type === "task" && params.fields.status === "DONE")
    announce(tr("Finished “{title}”.", { title }), change);
  else announce(tr("Saved “{title}”.", { title }), change);
}

export async function remove({ type, id, revision }: RecordView): Promise<void> {
  const { record, change } = await sidecar.deleteRecord({ type, id, revision });
  announce(tr("Deleted “{title}”.", { title: shortTitle(record) }), change);
}

export const shortTitle = ({ heading }: RecordView) => heading.map((part) => part.text).join("");
