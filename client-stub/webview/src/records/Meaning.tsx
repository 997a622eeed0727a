/** Switching the search by meaning on and off. */

import { Sparkles } from "lucide-preact";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button } from "../ui/controls";
import { Notice, Section } from "../ui/layout";
import { changes, refresh } from "./store";
import { tr } from "./tr";

function useIndex() {
  const { data: index } = useQuery(() => sidecar.getRecordIndex(), [changes.value]);
  const { busy, error, run } = useAction();
  const button = (enabled: boolean, title: string) => (
    <Button
      icon={enabled ? Sparkles : undefined}
      disabled={busy}
      onClick={() => run(() => sidecar.indexRecords({ enabled }).finally(refresh))}
    >
      {title}
    </Button>
  );
  return { index, button, problem: <Notice tone="error">{error ?? index?.problem}</Notice> };
}

export function MeaningOffer() {
  const { index, button, problem } = useIndex();
  return (
    <>
      {index?.enabled === false && (
        <Notice actions={button(true, tr("Search by meaning"))}>
          {tr("A small model on this machine can find records in other words, and in other languages.")}
        </Notice>
      )}
      {problem}
    </>
  );
}

export function MeaningSection() {
  const { index, button, problem } = useIndex();
  if (!index) return null;
  const { enabled, records, waiting } = index;
  return (
    <Section
      title={tr("Search by meaning")}
      about={
        enabled
          ? tr("{done} of {count} {record|records} indexed.", { done: records - waiting, count: records })
          : tr("A small model on this machine can find records in other words, and in other languages.")
      }
    >
      <div class="row">
        {(!enabled || waiting > 0) && button(true, tr("Index the records"))}
        {enabled && button(false, tr("Switch off"))}
      </div>
      {problem}
    </Section>
  );
}
