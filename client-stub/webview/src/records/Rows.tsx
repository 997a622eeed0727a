import {
  Clapperboard,
  FolderKanban,
  Globe,
  Lightbulb,
  ListChecks,
  Newspaper,
  NotebookPen,
  Route,
  type LucideIcon,
} from "lucide-preact";
import type { RecordView, Marked } from "pillion-client";
import { formatDay, locale } from "../language";
import { useAction } from "../rpc/hooks";
import { Badge } from "../ui/layout";
import { attempt } from "../shell/notices";
import { declared, editing, kindOf, refresh, save, type RecordType } from "./store";
import { tr } from "./tr";

export const ICONS: Record<RecordType, LucideIcon> = {
  task: ListChecks,
  experience: Clapperboard,
  project: FolderKanban,
  project_log: Route,
  idea: Lightbulb,
  daily_log: NotebookPen,
  blog_post: Newspaper,
  website: Globe,
};

/** The fields that a row shows. Each type has some of them. */
interface Shown {
  status?: string;
  priority?: string;
  category?: string;
  rating?: number | null;
  dueAt?: string | null;
  doneAt?: string | null;
  tags?: string[];
}

export function Rows({ records }: { records: RecordView[] }) {
  return (
    <ul class="list records">
      {records.map((record) => (
        <Row key={`${record.type} ${record.id}`} record={record} />
      ))}
    </ul>
  );
}

const marked = (parts: Marked[]) => parts.map(({ text, matched }) => (matched ? <mark>{text}</mark> : text));

function Row({ record }: { record: RecordView }) {
  const { type, id, title, revision } = record;
  const { status, tags = [] } = record.row as Shown;
  const Icon = ICONS[type];
  const done = type === "task" && status === "DONE";
  const { run } = useAction();
  async function tick() {
    const saving = save({ type, id, revision, fields: { status: done ? "TODO" : "DONE" } });
    attempt(() => saving);
    await saving.catch(refresh);
  }
  return (
    <li aria-label={title} class={done ? "done" : undefined}>
      {type === "task" ? (
        <button class="tick" role="checkbox" aria-checked={done} aria-label={title} onClick={() => run(tick)} />
      ) : (
        <Icon size={17} role="img" aria-label={kindOf(type)?.label} />
      )}
      <button class="record" onClick={() => (editing.value = { type, id })}>
        <span class="record-text">
          <span class="record-title">{marked(record.heading)}</span>
          <span class="record-excerpt muted small">{marked(record.excerpt)}</span>
          <span class="record-tags muted small">
            {tags.map((tag) => (
              <span>#{tag}</span>
            ))}
          </span>
        </span>
        <Facts record={record} />
      </button>
    </li>
  );
}

/** A day, perhaps with a time. Both are on the records' own clock, which no zone may shift. */
function formatWhen(when: string): string {
  const year = when.slice(0, 4) === declared.value?.today.slice(0, 4) ? undefined : "numeric";
  const day = formatDay(when.slice(0, 10), { month: "short", day: "numeric", year });
  if (!when.includes("T")) return day;
  return `${day} ${new Date(`${when}Z`).toLocaleTimeString(locale, { timeStyle: "short", timeZone: "UTC" })}`;
}

function Facts({ record: { type, row, day, overdue } }: { record: RecordView }) {
  const { status, priority, category, rating, dueAt, doneAt } = row as Shown;
  const statuses = kindOf(type)?.fields.find(({ name }) => name === "status")?.choices;
  const when = typeof overdue === "boolean" && dueAt ? formatWhen(dueAt) : undefined;
  return (
    <span class="row muted small">
      {typeof rating === "number" && <Badge>★ {rating}</Badge>}
      {category && <Badge>{category}</Badge>}
      {priority === "HIGH" && <Badge tone="warning">{tr("High priority")}</Badge>}
      {status && !["TODO", "DONE"].includes(status) && (
        <Badge>{statuses?.find(({ value }) => value === status)?.label}</Badge>
      )}
      {when ? (
        <span class={overdue ? "error" : undefined}>
          {overdue ? tr("Was due {when}", { when }) : tr("Due {when}", { when })}
        </span>
      ) : (
        (type !== "task" || doneAt) && <span>{formatWhen(doneAt ?? day)}</span>
      )}
    </span>
  );
}
