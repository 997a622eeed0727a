import { BookOpen, Plus, SearchX, Undo2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { remembered } from "../host";
import { formatNumber, tr } from "../language";
import { useNotification, useQuery, useSettled } from "../rpc/hooks";
import { attempt } from "../shell/notices";
import { Button, Choices, SearchBox } from "../ui/controls";
import { Empty, Notice, Page } from "../ui/layout";
import { KINDS, type RecordType } from "./kinds";
import { RecordForm } from "./RecordForm";
import { RecordList } from "./RecordList";
import { Review } from "./Review";
import * as store from "./store";

const PAGE_SIZE = 50;
const VIEWS = [
  ["browse", tr("Browse", "浏览")],
  ["tasks", tr("To do", "待办")],
  ["review", tr("Weekly review", "每周回顾")],
] as const;
const TYPES = [
  [undefined, tr("All", "全部")] as const,
  ...Object.entries(KINDS).map(([type, { plural }]) => [type as RecordType, plural] as const),
];

const view = remembered<(typeof VIEWS)[number][0]>("recordsView", "browse");

type OnOpen = (record: store.Revised) => void;

export function RecordsPage() {
  const [opened, setOpened] = useState<store.Revised>();
  // No notification covers records. A turn may have changed them, and so may anything while the page was behind.
  const refresh = () => store.changes.value++;
  useNotification("conversationsChanged", refresh);
  useEffect(() => {
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, []);
  const View = { browse: Browse, tasks: Tasks, review: Review }[view.value];
  return (
    <Page
      title={tr("Records", "记录")}
      about={tr(
        "What you did, must do and thought of, kept on this machine.",
        "你做过的、要做的和想到的，都保存在本机。",
      )}
      actions={
        <Button icon={Undo2} onClick={() => attempt(() => store.undo())}>
          {tr("Undo last change", "撤销上次修改")}
        </Button>
      }
    >
      <Choices
        look="segments"
        label={tr("View", "视图")}
        options={VIEWS}
        value={view.value}
        onChange={(name) => (view.value = name)}
      />
      <View onOpen={setOpened} />
      {opened && <RecordForm record={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}

function Browse({ onOpen }: { onOpen: OnOpen }) {
  const [typed, setTyped] = useState("");
  const [type, setType] = useState<RecordType>();
  const text = useSettled(typed.trim());
  return (
    <div class="stack">
      <SearchBox label={tr("Search records", "搜索记录")} value={typed} onInput={setTyped} />
      <Choices label={tr("Type", "类型")} options={TYPES} value={type} onChange={setType} />
      <Results
        subject={`${type ?? ""} ${text}`}
        fetch={(count) => (text ? store.search(text, type, count) : store.list(type, count))}
        onOpen={onOpen}
      >
        {text ? (
          <Empty icon={SearchX}>{tr("No record matches.", "没有匹配的记录。")}</Empty>
        ) : (
          <Empty icon={BookOpen}>
            {tr(
              "Nothing yet. Tell the assistant something like “Watched Dune today, 8 out of 10”, and it is filed here.",
              "还没有记录。试着对助手说“今天看了《沙丘》，8 分”，它就会记在这里。",
            )}
          </Empty>
        )}
      </Results>
    </div>
  );
}

function Tasks({ onOpen }: { onOpen: OnOpen }) {
  const [title, setTitle] = useState("");
  function add(event: Event) {
    event.preventDefault();
    if (!title.trim()) return;
    setTitle("");
    attempt(() =>
      store.addTask(title).catch((error: unknown) => {
        setTitle(title);
        throw error;
      }),
    );
  }
  return (
    <div class="stack">
      <form class="row" onSubmit={add}>
        <input
          class="grow"
          aria-label={tr("New task", "新任务")}
          placeholder={tr("New task", "新任务")}
          value={title}
          onInput={(event) => setTitle(event.currentTarget.value)}
        />
        <Button type="submit" icon={Plus}>
          {tr("Add", "添加")}
        </Button>
      </form>
      <Results subject="tasks" fetch={store.tasks} onOpen={onOpen}>
        <Empty icon={KINDS.task.icon}>{tr("Nothing is open.", "没有待办任务。")}</Empty>
      </Results>
    </div>
  );
}

interface ResultsProps {
  /** Changes when `fetch` asks for something else. */
  subject: string;
  fetch: (count: number) => Promise<store.Listing>;
  onOpen: OnOpen;
  /** Shown when there is no result. */
  children: ComponentChildren;
}

function Results({ subject, fetch, onOpen, children }: ResultsProps) {
  const [wanted, setWanted] = useState({ subject, count: PAGE_SIZE });
  const count = wanted.subject === subject ? wanted.count : PAGE_SIZE;
  const { data, error } = useQuery(() => fetch(count), [subject, count, store.changes.value]);
  if (error || !data) return <Notice tone="error">{error}</Notice>;
  if (!data.items.length) return <>{children}</>;
  const [shown, total] = [data.items.length, data.total ?? 0];
  return (
    <>
      <RecordList items={data.items} onOpen={onOpen} />
      <div class="row">
        {data.more && (
          <Button onClick={() => setWanted({ subject, count: count + PAGE_SIZE })}>
            {tr("Show more", "显示更多")}
          </Button>
        )}
        {total > shown && (
          <span class="muted small">
            {tr(`${shown} of ${formatNumber(total)}`, `共 ${formatNumber(total)} 条，已显示 ${shown} 条`)}
          </span>
        )}
      </div>
    </>
  );
}
