import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { tr } from "../language";
import { Failure } from "../rpc/connection";
import { useAction, useQuery } from "../rpc/hooks";
import { splitList } from "../text";
import { Button } from "../ui/controls";
import { Field, FormDialog, useFields, type FieldProps } from "../ui/forms";
import { Notice } from "../ui/layout";
import { choiceTitle, KINDS, type FieldKind } from "./kinds";
import { asText, get, LARGEST_PAGE, list, remove, titleOf, update, type Revised, type Value } from "./store";

function valueOf(text: string, { input }: FieldKind): Value {
  if (input === "tags") return splitList(text);
  if (input === "rating") return text ? Number(text) : null;
  return input === "day" || input === "project" || input === "website" ? text || null : text;
}

export function RecordForm({ record: opened, onClose }: { record: Revised; onClose: () => void }) {
  const fields: [string, FieldKind][] = Object.entries(KINDS[opened.type].fields);
  const textsOf = ({ row }: Revised) => Object.fromEntries(fields.map(([name]) => [name, asText(row[name])]));
  const [record, setRecord] = useState(opened);
  const { values, setValues, bind } = useFields(textsOf(opened));
  const deleting = useAction();

  async function save() {
    const edited = fields.filter(([name]) => values[name] !== asText(record.row[name]));
    if (!edited.length) return;
    try {
      await update(record, Object.fromEntries(edited.map(([name, kind]) => [name, valueOf(values[name] ?? "", kind)])));
    } catch (error) {
      const latest = Failure.from(error).kind === "conflict" ? await get(record) : record;
      if (latest.revision === record.revision) throw error;
      setRecord(latest);
      setValues({ ...textsOf(latest), ...Object.fromEntries(edited.map(([name]) => [name, values[name] ?? ""])) });
      throw new Error(
        tr(
          "This record was changed elsewhere. The form now shows that version with your edits. Save again to keep them.",
          "此记录已在别处被修改。表单现已显示最新内容并保留了你的改动，再次保存即可生效。",
        ),
        { cause: error },
      );
    }
  }

  const deletion = (
    <Button icon={Trash2} disabled={deleting.busy} onClick={() => deleting.run(() => remove(record).then(onClose))}>
      {tr("Delete", "删除")}
    </Button>
  );
  return (
    <FormDialog title={KINDS[record.type].name} onSubmit={save} onClose={onClose} actions={deletion}>
      <div class="fields">
        {fields.map(([name, { input, ...kind }]) => {
          const field = { ...kind, ...bind(name) };
          if (input === "project" || input === "website") return <Reference key={name} to={input} {...field} />;
          return (
            <Field
              key={name}
              {...field}
              type={input === "day" ? "date" : input === "rating" ? "number" : undefined}
              rows={input === "long" ? 4 : undefined}
              options={Array.isArray(input) ? input.map((value) => [value, choiceTitle(value)] as const) : undefined}
            />
          );
        })}
      </div>
      <Notice tone="error">{deleting.error}</Notice>
    </FormDialog>
  );
}

function Reference({ to, ...field }: FieldProps & { to: "project" | "website" }) {
  const items = useQuery(() => list(to, 5 * LARGEST_PAGE)).data?.items ?? [];
  const titles = new Map([["", tr("None", "无")], ...items.map((item) => [item.row.id, titleOf(item)] as const)]);
  if (!titles.has(field.value)) titles.set(field.value, "…");
  return <Field {...field} options={[...titles]} />;
}
