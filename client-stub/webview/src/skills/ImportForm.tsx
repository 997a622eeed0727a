import { Failure, type SkillList } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { choices } from "../shell/notices";
import { Field, FormDialog } from "../ui/forms";
import { useForm } from "../ui/useForm";
import { tr } from "./tr";

/** Imports or updates, and replaces the person's own work only after a yes. */
export async function askingToReplace(take: (replace: boolean) => Promise<SkillList>): Promise<SkillList> {
  try {
    return await take(false);
  } catch (error) {
    const { kind, data } = Failure.from(error);
    if (kind !== "conflict" || !Array.isArray(data.ids)) throw error;
    const names = data.ids.join(", ");
    const text =
      data.reason === "edited"
        ? tr("You have edited {names}. Replace your version? It goes to the backups.", { names })
        : tr("You have other skills named {names}. Replace them? Your own go to the backups.", { names });
    const actions = [tr("Replace"), tr("Cancel")];
    if ((await choices.ask({ text, actions, destructive: true })) === actions[0]) return take(true);
    throw new Error(tr("Nothing was changed."), { cause: error });
  }
}

export function ImportForm({ onSaved, onClose }: { onSaved: (list: SkillList) => void; onClose: () => void }) {
  // A git URL may hold a token.
  const form = useForm("importSkills", { values: { source: "" } }, { secret: ["source"] });
  return (
    <FormDialog
      form={form}
      title={tr("Import skills")}
      submit={tr("Import")}
      onSubmit={({ values }) =>
        askingToReplace((replace) => sidecar.importSkills({ source: values.source.trim(), replace })).then(onSaved)
      }
      onClose={onClose}
    >
      <Field
        label={tr("Source")}
        hint={tr("A folder, a JSON manifest or a git URL.")}
        required
        code
        {...form.bind("source")}
      />
    </FormDialog>
  );
}
