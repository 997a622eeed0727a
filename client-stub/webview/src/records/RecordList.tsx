import { formatDay, tr } from "../language";
import { attempt } from "../shell/notices";
import { Badge } from "../ui/layout";
import { choiceTitle, KINDS } from "./kinds";
import { asText, get, titleOf, update, type Item, type Revised } from "./store";

const EXCERPT_LENGTH = 240;
// The Swedish way to write a date is ISO's.
const localDay = (moment: Date) => moment.toLocaleDateString("sv");

export function RecordList({ items, onOpen }: { items: Item[]; onOpen: (record: Revised) => void }) {
  return (
    <ul class="list records">
      {items.map((item) => (
        <RecordRow
          key={`${item.type} ${item.row.id}`}
          item={item}
          onOpen={() => attempt(() => get(item).then(onOpen))}
        />
      ))}
    </ul>
  );
}

function RecordRow({ item, onOpen }: { item: Item; onOpen: () => void }) {
  const { type, row } = item;
  const { icon: Icon, name } = KINDS[type];
  const title = titleOf(item);
  const done = type === "task" && row.status === "DONE";
  const excerpt = [
    row.domain,
    row.note,
    row.description,
    type === "blog_post" && row.summary,
    row.content,
    row.rawText,
  ];
  const tick = async () => update(await get(item), { status: done ? "TODO" : "DONE" });
  return (
    <li aria-label={title} class={done ? "done" : undefined}>
      {type === "task" ? (
        <button class="tick" role="checkbox" aria-checked={done} aria-label={title} onClick={() => attempt(tick)} />
      ) : (
        <Icon size={17} role="img" aria-label={name} />
      )}
      <button class="record" onClick={onOpen}>
        <span class="record-text">
          <span class="record-title">{title}</span>
          <span class="muted small clip">{excerpt.filter(Boolean).join(" · ").slice(0, EXCERPT_LENGTH)}</span>
        </span>
        <Facts item={item} />
      </button>
    </li>
  );
}

function Facts({ item: { type, row } }: { item: Item }) {
  const status = asText(row.status);
  const due = ["TODO", "DOING"].includes(status) && row.dueAt ? asText(row.dueAt) : undefined;
  const day = due ?? (asText(row.occurredOn ?? row.date) || localDay(new Date(asText(row.doneAt) || row.createdAt)));
  const today = localDay(new Date());
  const year = day.slice(0, 4) === today.slice(0, 4) ? undefined : "numeric";
  const shown = formatDay(day, { month: "short", day: "numeric", year });
  const overdue = due && due < today;
  return (
    <span class="row muted small">
      {typeof row.rating === "number" && <Badge>★ {row.rating}</Badge>}
      {row.category && <Badge>{asText(row.category)}</Badge>}
      {row.priority === "HIGH" && <Badge tone="warning">{tr("High priority", "高优先级")}</Badge>}
      {status && !["TODO", "DONE"].includes(status) && <Badge>{choiceTitle(status)}</Badge>}
      {due ? (
        <span class={overdue ? "error" : undefined}>
          {overdue ? tr(`Was due ${shown}`, `${shown} 已逾期`) : tr(`Due ${shown}`, `${shown} 截止`)}
        </span>
      ) : (
        (type !== "task" || status === "DONE") && <span>{shown}</span>
      )}
    </span>
  );
}
