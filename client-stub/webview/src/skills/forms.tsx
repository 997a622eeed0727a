import type { Shortcut, SkillDetail, SkillList } from "pillion-client";
import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { sidecar } from "../rpc/sidecar";
import { splitList } from "../text";
import { Button, IconButton } from "../ui/controls";
import { Checkbox, Field, FormDialog, useFields } from "../ui/forms";
import { Notice } from "../ui/layout";
import { tr } from "./tr";

interface Props {
  onSaved: (list: SkillList) => void;
  onClose: () => void;
}

export function SkillForm({ skill, taken = [], onSaved, onClose }: Props & { skill?: SkillDetail; taken?: string[] }) {
  const { values, bind } = useFields({
    id: skill?.id ?? "",
    name: skill?.name ?? "",
    description: skill?.description ?? "",
    systemPrompt: skill?.systemPrompt ?? "",
    scopes: skill?.scopes.join(", ") ?? "",
    requiredTools: skill?.requiredTools.join(", ") ?? "",
  });
  const [shortcuts, setShortcuts] = useState(skill?.shortcuts ?? []);

  const listHint = tr("Optional, with commas between them");

  async function save() {
    const id = values.id.trim();
    if (taken.includes(id)) throw new Error(tr("There is already a skill {id}.", { id }));
    const lists = { scopes: splitList(values.scopes), requiredTools: splitList(values.requiredTools) };
    const commands = shortcuts.map((shortcut) => ({
      ...shortcut,
      command: shortcut.command.trim().replace(/^\//, ""),
    }));
    const name = values.name.trim() || undefined;
    onSaved(await sidecar.call("saveSkill", { ...values, ...lists, id, name, shortcuts: commands }));
  }

  return (
    <FormDialog title={skill ? tr("Edit skill") : tr("Add skill")} size="large" onSubmit={save} onClose={onClose}>
      <Notice>
        {skill?.origin === "builtin" && tr("Saving makes your own copy, which is used instead of the built-in one.")}
      </Notice>
      <div class="pair">
        <Field label="ID" placeholder="release-notes" required code disabled={!!skill} {...bind("id")} />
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

      <Shortcuts shortcuts={shortcuts} onChange={setShortcuts} />
    </FormDialog>
  );
}

function Shortcuts({ shortcuts, onChange }: { shortcuts: Shortcut[]; onChange: (shortcuts: Shortcut[]) => void }) {
  return (
    <>
      {shortcuts.map((shortcut, place) => {
        const bind = (name: "command" | "title" | "prompt") => ({
          value: shortcut[name] ?? "",
          onInput: (value: string) => {
            // A translation of the old title would hide the new one.
            const titleZh = name === "title" ? undefined : shortcut.titleZh;
            onChange(shortcuts.with(place, { ...shortcut, titleZh, [name]: value }));
          },
        });
        return (
          <div class="panel padded shortcut">
            <div class="pair">
              <Field label={tr("Slash command")} required code {...bind("command")} />
              <Field label={tr("Title of its card")} {...bind("title")} />
              <Field label={tr("Message that it sends")} rows={2} {...bind("prompt")} />
            </div>
            <IconButton
              icon={X}
              label={tr("Remove this shortcut")}
              onClick={() => onChange(shortcuts.toSpliced(place, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={Plus} onClick={() => onChange([...shortcuts, { command: "" }])}>
          {tr("Add a shortcut")}
        </Button>
      </div>
    </>
  );
}

export function ImportForm({ onSaved, onClose }: Props) {
  const { values, bind } = useFields({ source: "" });
  const [replace, setReplace] = useState(false);
  return (
    <FormDialog
      title={tr("Import skills")}
      submit={tr("Import")}
      onSubmit={() => sidecar.call("importSkills", { source: values.source.trim(), replace }).then(onSaved)}
      onClose={onClose}
    >
      <Field
        label={tr("Source")}
        hint={tr("A folder, a JSON manifest or a git URL.")}
        required
        code
        {...bind("source")}
      />
      <Checkbox label={tr("Replace skills that have the same ID")} on={replace} onChange={setReplace} />
    </FormDialog>
  );
}
