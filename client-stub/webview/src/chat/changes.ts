/** The files that a conversation's turns have changed, and their undo. */

import { signal } from "@preact/signals";
import type { ChangeList, UndoResult } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import type { Turn } from "./turns";

export class Changes {
  readonly list = signal<ChangeList>();
  /** What the latest undo or redo did, until the next turn. */
  readonly outcome = signal<UndoResult & { canRedo: boolean }>();

  constructor(private readonly conversationId: string) {}

  async refresh(): Promise<void> {
    this.list.value = await sidecar.listChanges({ conversationId: this.conversationId, diffs: false });
  }

  of(turns: Turn[]) {
    return this.list.value?.changes.filter(({ messageId }) => turns.some(({ id }) => id === messageId)) ?? [];
  }

  /** From this turn on. */
  async undo(messageId?: string, paths?: string[]): Promise<void> {
    const result = await sidecar.undoChanges({ conversationId: this.conversationId, messageId, paths });
    this.outcome.value = { ...result, canRedo: result.restored.length > 0 };
    await this.refresh();
  }

  async redo(): Promise<void> {
    this.outcome.value = { ...(await sidecar.redoChanges({ conversationId: this.conversationId })), canRedo: false };
    await this.refresh();
  }
}
