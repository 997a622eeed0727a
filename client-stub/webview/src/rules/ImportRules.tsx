import type { RuleSource } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { Checkbox, Field, FormDialog } from "../ui/forms";
import { useForm } from "../ui/useForm";
import { tr } from "./tr";

export function Sources({ sources }: { sources: RuleSource[] }) {
  return (
    <ul class="sources small">
      {sources.map(({ path, length, problem }) => (
        <li key={path}>
          <span class="code">{path}</span>
          {" · "}
          <span class="muted">
            {length ? tr("{count} {character|characters}", { count: length }) : tr("nothing new")}
          </span>
          {problem && <p class="warning">{problem}</p>}
        </li>
      ))}
    </ul>
  );
}

export function ImportRules(props: { onImported: (sources: RuleSource[]) => void; onClose: () => void }) {
  const form = useForm("importRules", { values: { path: "", raiseLimit: "" } });
  return (
    <FormDialog
      form={form}
      title={tr("Import rules")}
      submit={tr("Import")}
      onSubmit={async ({ values }) => {
        const params = { path: values.path.trim() || undefined, raiseLimit: Boolean(values.raiseLimit) };
        props.onImported((await sidecar.importRules(params)).sources);
      }}
      onClose={props.onClose}
    >
      <p class="muted">{tr("Adds to the end of your personal rules what they do not have yet.")}</p>
      <Field
        label={tr("File")}
        hint={tr("Its full path. Leave it empty to take the rules of all your other assistants.")}
        code
        {...form.bind("path")}
      />
      <Checkbox
        label={tr("Raise the limit if they do not fit")}
        on={!!form.values.raiseLimit}
        onChange={(on) => form.set({ raiseLimit: on ? "on" : "" })}
      />
    </FormDialog>
  );
}
