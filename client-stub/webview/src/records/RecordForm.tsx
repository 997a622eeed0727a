import { Trash2 } from "lucide-preact";
import type { RecordField, RecordKind, RecordView } from "pillion-client";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attemptIfSure } from "../shell/notices";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Field, FormDialog, type FieldProps } from "../ui/forms";
import { Notice } from "../ui/layout";
import { useForm, type FormState, type Submitted } from "../ui/useForm";
import { textsOf, timeOf, valuesOf, type Texts } from "./fields";
import * as store from "./store";
import { tr } from "./tr";

const close = () => (store.editing.value = null);

export function RecordForm({ kind, id }: { kind: RecordKind; id?: string }) {
  const fetch = async () => (id ? sidecar.getRecord({ type: kind.type, id }) : undefined);
  const { data: record, error } = useQuery(fetch, [store.changes.value]);
  if (record || !id) return <Fields kind={kind} record={record} fetch={fetch} />;
  if (!error) return null;
  return (
    <Dialog title={kind.label} size="small" onClose={close}>
      <Notice tone="error">{error}</Notice>
    </Dialog>
  );
}

function Fields(props: { kind: RecordKind; record?: RecordView; fetch: () => Promise<RecordView | undefined> }) {
  const { kind, record, fetch } = props;
  const { type, fields } = kind;
  const saved = (of?: RecordView) => ({
    values: textsOf(fields, of, store.declared.value?.today ?? ""),
    revision: of?.revision,
  });
  const form = useForm(`record:${type}:${record?.id ?? ""}`, saved(record), {
    latest: record && (async () => saved(await fetch())),
  });
  const deleting = useAction();

  async function save({ values, changes, revision }: Submitted<Texts>) {
    const given = valuesOf(fields, values, record ? changes : values);
    if (Object.keys(given).length) await store.save({ type, id: record?.id, revision, fields: given });
  }

  function leave() {
    form.discard();
    close();
  }

  async function erase({ id }: RecordView) {
    await sidecar.purgeRecords({ type, id });
    leave();
    store.announce(tr("Erased for good."));
  }

  const actions = record && (
    <>
      <Button icon={Trash2} onClick={() => deleting.run(() => store.remove(record).then(leave))}>
        {tr("Delete")}
      </Button>
      <Button
        kind="quiet"
        onClick={() => {
          const question = tr("Erase “{title}” for good? This cannot be undone.", { title: store.shortTitle(record) });
          attemptIfSure(question, tr("Erase"), () => deleting.run(() => erase(record)));
        }}
      >
        {tr("Erase…")}
      </Button>
    </>
  );
  return (
    <FormDialog form={form} title={kind.label} onSubmit={save} onClose={close} actions={actions}>
      <div class="fields">
        {fields.map((field) => (
          <Input key={field.name} field={field} form={form} />
        ))}
      </div>
      <Notice tone="error">{deleting.error}</Notice>
    </FormDialog>
  );
}

function Input({ field, form }: { field: RecordField; form: FormState<Texts> }) {
  const shared = { label: field.label, required: field.required, ...form.bind(field.name) };
  if (field.target) return <Reference to={field.target} {...shared} />;
  switch (field.shape) {
    case "choice":
      return <Field {...shared} options={field.choices.map(({ value, label }) => [value, label] as const)} />;
    case "day":
      return <Field {...shared} type="date" required />;
    case "due":
      return (
        <>
          <Field {...shared} type="date" required={Boolean(form.values[timeOf(field)])} />
          <Field label={tr("Time")} type="time" {...form.bind(timeOf(field))} />
        </>
      );
    case "rating":
      return <Field {...shared} type="number" />;
    case "tags":
      return <Field {...shared} hint={tr('Commas part them. Quote one that has its own: "Washington, DC"')} />;
    default:
      return <Field {...shared} rows={field.shape === "text" ? 4 : undefined} />;
  }
}

function Reference({ to, ...field }: FieldProps & { to: store.RecordType }) {
  const records = useQuery(() => store.list({ type: to }, 5 * store.LARGEST_PAGE)).data?.records;
  const titles = new Map([["", tr("None")], ...(records ?? []).map(({ id, title }) => [id, title] as const)]);
  if (!titles.has(field.value)) titles.set(field.value, "…");
  const isStuck = field.required && records?.length === 0;
  return <Field {...field} options={[...titles]} hint={isStuck ? tr("Add a project first.") : undefined} />;
}
