import { CalendarDays, ChevronLeft, ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { formatDay, formatNumber, tr } from "../language";
import { useQuery } from "../rpc/hooks";
import { Button, IconButton } from "../ui/controls";
import { Empty, Notice, Section } from "../ui/layout";
import { KINDS } from "./kinds";
import { RecordList } from "./RecordList";
import { callTool, changes, type Revised, type Row } from "./store";

const SERIES = [
  { key: "tasksDone", type: "task", title: tr("Tasks done", "完成的任务") },
  { key: "experiences", type: "experience", title: KINDS.experience.plural },
  { key: "projectLogs", type: "project_log", title: KINDS.project_log.plural },
  { key: "dailyLogs", type: "daily_log", title: KINDS.daily_log.plural },
  { key: "blogPosts", type: "blog_post", title: KINDS.blog_post.plural },
  { key: "ideas", type: "idea", title: KINDS.idea.plural },
] as const;
const OPEN = { key: "tasksOpen", type: "task", title: tr("Still open", "尚未完成") } as const;
const MOST_LISTED = 30;

type Key = (typeof SERIES)[number]["key"];

interface Week extends Record<Key | "tasksOpen", Row[]> {
  from: string;
  to: string;
  counts: Record<Key | "tasksOpen", number>;
  days: ({ date: string; total: number } & Record<Key, number>)[];
}

const shifted = (day: string, days: number) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);

/** The year stands once: last in English, first in Chinese. */
function span({ from, to }: Week): string {
  const short = (day: string) => formatDay(day, { month: "short", day: "numeric" });
  return tr(`${short(from)} – ${formatDay(to)}`, `${formatDay(from)} – ${short(to)}`);
}

export function Review({ onOpen }: { onOpen: (record: Revised) => void }) {
  const [date, setDate] = useState<string>();
  const { data: week, error } = useQuery(
    () => callTool<Week>("generate_weekly_review", { date }),
    [date, changes.value],
  );
  if (!week) return <Notice tone="error">{error}</Notice>;
  return (
    <>
      <Notice tone="error">{error}</Notice>
      <div class="panel padded stack">
        <div class="row">
          <h2 class="grow">{span(week)}</h2>
          {date && (
            <Button kind="quiet" onClick={() => setDate(undefined)}>
              {tr("This week", "本周")}
            </Button>
          )}
          <IconButton
            icon={ChevronLeft}
            label={tr("Previous week", "上一周")}
            onClick={() => setDate(shifted(week.from, -7))}
          />
          <IconButton
            icon={ChevronRight}
            label={tr("Next week", "下一周")}
            onClick={() => setDate(shifted(week.from, 7))}
          />
        </div>
        {week.days.some((day) => day.total) ? (
          <Chart week={week} />
        ) : (
          <Empty icon={CalendarDays}>{tr("Nothing was recorded in this week.", "这一周没有记录。")}</Empty>
        )}
      </div>
      {[...SERIES, OPEN]
        .filter(({ key }) => week.counts[key])
        .map(({ key, type, title }) => {
          const items = week[key].slice(0, MOST_LISTED).map((row) => ({ type, row }));
          const rest = formatNumber(week.counts[key] - items.length);
          return (
            <Section key={key} title={title}>
              <RecordList items={items} onOpen={onOpen} />
              {rest !== "0" && <p class="muted small">{tr(`And ${rest} more.`, `另有 ${rest} 条。`)}</p>}
            </Section>
          );
        })}
    </>
  );
}

function Chart({ week }: { week: Week }) {
  const busiest = Math.max(...week.days.map((day) => day.total));
  return (
    <>
      <ol class="chart" aria-label={tr("Activity by day", "每日活动")}>
        {week.days.map((day) => {
          const parts = SERIES.filter(({ key }) => day[key]);
          const facts = parts.map(({ key, title }) => `${title} ${day[key]}`).join(", ") || tr("nothing", "无");
          const label = `${formatDay(day.date, { weekday: "long" })}: ${facts}`;
          return (
            <li aria-label={label} title={label}>
              <span>{day.total || ""}</span>
              <span class="day-bar" style={{ height: `${(day.total / busiest) * 8}rem` }}>
                {parts.map(({ key }) => (
                  <span class={`series-${key}`} style={{ flexGrow: day[key] }} />
                ))}
              </span>
              <span class="day-name">{formatDay(day.date, { weekday: "short" })}</span>
            </li>
          );
        })}
      </ol>
      <ul class="legend">
        {SERIES.filter(({ key }) => week.counts[key]).map(({ key, title }) => (
          <li>
            <i class={`series-${key}`} />
            {title} <span class="muted">{formatNumber(week.counts[key])}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
