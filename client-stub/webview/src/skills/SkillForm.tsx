import { Failure, type SkillDetail, type SkillList } from "pillion-client";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { splitList } from "../text";
import { Dialog } from "../ui/Dialog";
import { Field, FormDialog } from "../ui/forms";
import { Notice } from "../ui/layout";
import { useForm, type Submitted } from "../ui/useForm";
import { readShortcuts, Shortcuts, writeShortcuts } from "./Shortcuts";
import { tr } from "./tr";

interface Props {
  /** Empty for a new one. */
  id: string;
  onSaved: (list: SkillList) => void;
  onClose: () => void;
}

/** Null where there is none, also once it has been removed elsewhere. */
async function findSkill(id: string): Promise<SkillDetail | null> {
  try {
    return id ? await sidecar.getSkill({ id }) : null;
  } catch (error) {
    if (Failure.from(error).kind === "notFound") return null;
    throw error;
  }
}

export function SkillDialog(props: Props) {
  const { data: skill, error } = useQuery(() => findSkill(props.id), [props.id]);
  if (skill === undefined && !error) return null;
  if (skill !== undefined && skill?.origin !== "workspace") return <SkillForm skill={skill} {...props} />;
  return (
    <Dialog title={skill?.name ?? props.id} size="large" onClose={props.onClose}>
      <Notice tone="error">{error}</Notice>
      <p class="muted small code">{skill?.path}</p>
      {skill && <pre class="output">{skill.systemPrompt}</pre>}
    </Dialog>
  );
}

function savedSkill(id: string, skill: SkillDetail | null) {
  const values = {
    id,
    name: skill?.name ?? "",
    description: skill?.description ?? "",
    systemPrompt: skill?.systemPrompt ?? "",
    scopes: skill?.scopes.join(", ") ?? "",
    requiredTools: skill?.requiredTools.join(", ") ?? "",
    shortcuts: writeShortcuts(skill?.shortcuts ?? []),
  };
  return { values, revision: skill?.revision ?? "" };
}

function SkillForm({ id, skill, onSaved, onClose }: Props & { skill: SkillDetail | null }) {
  async function latest() {
    const now = await findSkill(id);
    // One that was removed meanwhile is made again, from all that the form shows.
    return now ? savedSkill(id, now) : { ...savedSkill(id, skill), revision: "" };
  }
  const form = useForm(`skill:${id}`, savedSkill(id, skill), { latest });
  const { bind } = form;

  async function save({ values, changes, revision }: Submitted<typeof form.values>) {
    const { name, description, scopes, requiredTools, shortcuts } = revision ? changes : values;
    const list = await sidecar.saveSkill({
      id: values.id.trim(),
      revision,
      systemPrompt: values.systemPrompt,
      name: name?.trim(),
      description,
      scopes: scopes === undefined ? scopes : splitList(scopes),
      requiredTools: requiredTools === undefined ? requiredTools : splitList(requiredTools),
      shortcuts:
        shortcuts === undefined
          ? shortcuts
          : readShortcuts(shortcuts).map((each) => ({ ...each, command: each.command.trim().replace(/^\//, "") })),
    });
    onSaved(list);
  }

  const listHint = tr("Optional, with commas between them");
  return (
    <FormDialog
      form={form}
      title={skill ? tr("Edit skill") : tr("Add skill")}
      size="large"
      onSubmit={save}
      onClose={onClose}
    >
      <Notice>
        {skill?.origin === "builtin"
          ? tr("Saving makes your own copy, which is used instead of the built-in one.")
          : skill?.origin === "user" &&
            tr("Saving makes a copy that only Pillion uses. Other assistants keep {path}.", { path: skill.path })}
      </Notice>
      <div class="pair">
        <Field label="ID" placeholder="release-notes" required code disabled={!!id} {...bind("id")} />
        <Field label={tr("Name")} {...bind("name")} />
      </div>
      <Field
        label={tr("Description")}
        hint={tr("The model reads this to decide when to use the skill.")}
        {...bind("description")}
      />
      <Field label={tr("Instructions")} rows={7} required {...bind("systemPrompt")} />
      <div class="pair">
        <Field label={tr("Scopes")} hint={listHint} code {...bind("scopes")} />
        <Field label={tr("Required tools")} hint={listHint} code {...bind("requiredTools")} />
      </div>
      <Shortcuts {...bind("shortcuts")} />
    </FormDialog>
  );
}
