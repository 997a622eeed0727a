import { CalendarDays, ChevronLeft, ChevronRight } from "lucide-preact";
import type { RecordReview } from "pillion-client";
import { useState } from "preact/hooks";
import { formatDay, formatNumber, locale } from "../language";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, IconButton } from "../ui/controls";
import { Empty, Notice, Section } from "../ui/layout";
import { Cut } from "./Results";
import { Rows } from "./Rows";
import { changes, declared } from "./store";
import { tr } from "./tr";

const MOST_LISTED = 30;

const shifted = (day: string, days: number) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
const totalOf = (counts: Record<string, number>) => Object.values(counts).reduce((sum, count) => sum + count, 0);

const spans = new Intl.DateTimeFormat(locale, { year: "numeric", month: "short", day: "numeric", timeZone: "UTC" });
const span = (monday: string) => spans.formatRange(new Date(monday), new Date(shifted(monday, 6)));

export function Review() {
  const [date, setDate] = useState<string>();
  const { data: week, error } = useQuery(() => sidecar.reviewRecords({ date }), [date, changes.value]);
  const monday = week?.days[0]?.date;
  if (!week || !monday) return <Notice tone="error">{error}</Notice>;
  const step = (days: number) => setDate(shifted(date ?? declared.value?.today ?? monday, days));
  return (
    <>
      <Notice tone="error">{error}</Notice>
      <div class="panel padded stack">
        <div class="row" data-repeats>
          <h2 class="grow">{span(monday)}</h2>
          {date && (
            <Button kind="quiet" onClick={() => setDate(undefined)}>
              {tr("This week")}
            </Button>
          )}
          <IconButton icon={ChevronLeft} label={tr("Previous week")} onClick={() => step(-7)} />
          <IconButton icon={ChevronRight} label={tr("Next week")} onClick={() => step(7)} />
        </div>
        {week.days.some((day) => totalOf(day.counts)) ? (
          <Chart week={week} />
        ) : (
          <Empty icon={CalendarDays}>{tr("Nothing was recorded in this week.")}</Empty>
        )}
      </div>
      {week.sections
        .filter(({ total }) => total)
        .map(({ name, label, records, total }) => (
          <Section key={name} title={label}>
            <Rows records={records.slice(0, MOST_LISTED)} />
            {total > MOST_LISTED && <Cut shown={MOST_LISTED} total={total} />}
          </Section>
        ))}
    </>
  );
}

function Chart({ week: { days, sections } }: { week: RecordReview }) {
  const busiest = Math.max(...days.map((day) => totalOf(day.counts)));
  const series = sections.filter(({ name }) => days.some(({ counts }) => counts[name]));
  return (
    <>
      <ol class="chart" aria-label={tr("Activity by day")}>
        {days.map(({ date, counts }) => {
          const parts = series.filter(({ name }) => counts[name]);
          const facts = parts.map(({ name, label }) => `${label} ${counts[name] ?? 0}`).join(", ") || tr("nothing");
          const summary = `${formatDay(date, { weekday: "long" })}: ${facts}`;
          return (
            <li aria-label={summary} title={summary}>
              <span>{totalOf(counts) || ""}</span>
              <span class="day-bar" style={{ height: `${(totalOf(counts) / busiest) * 8}rem` }}>
                {parts.map(({ name }) => (
                  <span class={`series-${name}`} style={{ flexGrow: counts[name] }} />
                ))}
              </span>
              <span class="day-name">{formatDay(date, { weekday: "short" })}</span>
            </li>
          );
        })}
      </ol>
      <ul class="legend">
        {series.map(({ name, label, total }) => (
          <li>
            <i class={`series-${name}`} />
            {label} <span class="muted">{formatNumber(total)}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
