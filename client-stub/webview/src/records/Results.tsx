import type { RecordList } from "pillion-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatNumber } from "../language";
import { useQuery } from "../rpc/hooks";
import { Button } from "../ui/controls";
import { Notice } from "../ui/layout";
import { Rows } from "./Rows";
import { changes } from "./store";
import { tr } from "./tr";

const PAGE_SIZE = 50;

interface ResultsProps {
  /** Changes when `fetch` asks for something else. */
  subject: string;
  fetch: (count: number) => Promise<RecordList>;
  /** How many `fetch` can give. */
  most?: number;
  /** Shown when there is no result. */
  children: ComponentChildren;
}

export function Results({ subject, fetch, most = Infinity, children }: ResultsProps) {
  const [wanted, setWanted] = useState({ subject, count: PAGE_SIZE });
  const count = wanted.subject === subject ? wanted.count : PAGE_SIZE;
  const { data, error } = useQuery(() => fetch(count), [subject, count, changes.value]);
  if (error || !data) return <Notice tone="error">{error}</Notice>;
  if (!data.records.length) return <>{children}</>;
  return (
    <>
      <Rows records={data.records} />
      {data.total > data.records.length && (
        <div class="row">
          {count < most && (
            <Button onClick={() => setWanted({ subject, count: count + PAGE_SIZE })}>{tr("Show more")}</Button>
          )}
          <Cut shown={data.records.length} total={data.total} />
        </div>
      )}
    </>
  );
}

export function Cut({ shown, total }: { shown: number; total: number }) {
  return <p class="muted small">{tr("{count} of {total} shown", { count: shown, total: formatNumber(total) })}</p>;
}
