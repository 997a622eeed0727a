import { BookOpen, Plus, SearchX } from "lucide-preact";
import { remembered } from "../host";
import { kept } from "../kept";
import { useAction, useQuery, useSettled } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, Choices, SearchBox } from "../ui/controls";
import { Empty, Notice, Section } from "../ui/layout";
import { MeaningOffer } from "./Meaning";
import { Results } from "./Results";
import { ICONS, Rows } from "./Rows";
import * as store from "./store";
import { tr } from "./tr";

const RELATED = 8;
const typed = remembered("records.search", "");
const chosen = remembered<store.RecordType | null>("records.type", null);

export function Browse() {
  const [text, type] = [useSettled(typed.value.trim()), chosen.value ?? undefined];
  const types = (store.declared.value?.kinds ?? []).map((kind) => [kind.type, kind.plural] as const);
  const search = (limit: number) => sidecar.searchRecords({ text, type, limit, typing: true });
  return (
    <div class="stack">
      <SearchBox label={tr("Search records")} value={typed.value} onInput={(value) => (typed.value = value)} />
      <Choices
        label={tr("Type")}
        options={[[null, tr("All")], ...types]}
        value={chosen.value}
        onChange={(value) => (chosen.value = value)}
      />
      <Results
        subject={`${type ?? ""} ${text}`}
        fetch={(count) => (text ? search(count) : store.list({ type }, count))}
        most={text ? store.LARGEST_PAGE : undefined}
      >
        {text ? (
          <p class="row muted">
            <SearchX size={15} /> {tr("No record has all of these words.")}
          </p>
        ) : (
          <Empty icon={BookOpen}>
            {tr("Nothing yet. Add a record, or tell the assistant something like “Watched Dune today, 8 out of 10”.")}
          </Empty>
        )}
      </Results>
      {text && <Related text={text} type={type} />}
    </div>
  );
}

/** Fetched apart from the hits, which must not wait for a model to load. */
function Related({ text, type }: { text: string; type?: store.RecordType }) {
  const { data } = useQuery(
    async () => ({ text, type, ...(await sidecar.findRelatedRecords({ text, type, limit: RELATED, typing: true })) }),
    [text, type, store.changes.value],
  );
  return (
    <>
      {data?.text === text && data.type === type && data.records.length > 0 && (
        <Section title={tr("Related")}>
          <Rows records={data.records} />
        </Section>
      )}
      <MeaningOffer />
    </>
  );
}

export function Tasks() {
  const title = kept("records.newTask", "");
  const adding = useAction();
  async function add() {
    const text = title.value;
    if (!text.trim()) return;
    title.value = "";
    await store.save({ type: "task", fields: { title: text } }).catch((error: unknown) => {
      title.value = [text, title.value].filter(Boolean).join(" ");
      throw error;
    });
  }
  function submit(event: Event) {
    event.preventDefault();
    adding.run(add);
  }
  return (
    <div class="stack">
      <form class="row" onSubmit={submit}>
        <input
          class="grow"
          aria-label={tr("New task")}
          placeholder={tr("New task")}
          value={title.value}
          onInput={(event) => (title.value = event.currentTarget.value)}
        />
        <Button type="submit" icon={Plus}>
          {tr("Add")}
        </Button>
      </form>
      <Notice tone="error">{adding.error}</Notice>
      <Results subject="tasks" fetch={(count) => store.list({ tasks: "open" }, count)}>
        <Empty icon={ICONS.task}>{tr("Nothing is open.")}</Empty>
      </Results>
    </div>
  );
}
