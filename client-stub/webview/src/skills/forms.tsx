import type { Shortcut, SkillDetail, SkillList } from "@protocol";
import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { tr } from "../language";
import { sidecar } from "../rpc/sidecar";
import { splitList } from "../text";
import { Button, IconButton } from "../ui/controls";
import { Checkbox, Field, FormDialog, useFields } from "../ui/forms";
import { Notice } from "../ui/layout";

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

  const listHint = tr("Optional, with commas between them", "可选，用逗号分隔");

  async function save() {
    const id = values.id.trim();
    if (taken.includes(id)) throw new Error(tr(`There is already a skill ${id}.`, `已存在技能 ${id}。`));
    const lists = { scopes: splitList(values.scopes), requiredTools: splitList(values.requiredTools) };
    const commands = shortcuts.map((shortcut) => ({
      ...shortcut,
      command: shortcut.command.trim().replace(/^\//, ""),
    }));
    const name = values.name.trim() || undefined;
    onSaved(await sidecar.call("saveSkill", { ...values, ...lists, id, name, shortcuts: commands }));
  }

  return (
    <FormDialog
      title={skill ? tr("Edit skill", "编辑技能") : tr("Add skill", "添加技能")}
      size="large"
      onSubmit={save}
      onClose={onClose}
    >
      <Notice>
        {skill?.origin === "builtin" &&
          tr(
            "Saving makes your own copy, which is used instead of the built-in one.",
            "保存后会生成你自己的副本，并取代内置版本。",
          )}
      </Notice>
      <div class="pair">
        <Field label="ID" placeholder="release-notes" required code disabled={!!skill} {...bind("id")} />
        <Field label={tr("Name", "名称")} {...bind("name")} />
      </div>
      <Field
        label={tr("Description", "描述")}
        hint={tr("The model reads this to decide when to use the skill.", "模型据此判断何时使用该技能。")}
        {...bind("description")}
      />
      <Field label={tr("Instructions", "指令")} rows={7} required {...bind("systemPrompt")} />
      <div class="pair">
        <Field label={tr("Scopes", "场景")} hint={listHint} code {...bind("scopes")} />
        <Field label={tr("Required tools", "所需工具")} hint={listHint} code {...bind("requiredTools")} />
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
              <Field label={tr("Slash command", "斜杠命令")} required code {...bind("command")} />
              <Field label={tr("Title of its card", "卡片标题")} {...bind("title")} />
              <Field label={tr("Message that it sends", "发送的消息")} rows={2} {...bind("prompt")} />
            </div>
            <IconButton
              icon={X}
              label={tr("Remove this shortcut", "移除此快捷方式")}
              onClick={() => onChange(shortcuts.toSpliced(place, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={Plus} onClick={() => onChange([...shortcuts, { command: "" }])}>
          {tr("Add a shortcut", "添加快捷方式")}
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
      title={tr("Import skills", "导入技能")}
      submit={tr("Import", "导入")}
      onSubmit={() => sidecar.call("importSkills", { source: values.source.trim(), replace }).then(onSaved)}
      onClose={onClose}
    >
      <Field
        label={tr("Source", "来源")}
        hint={tr("A folder, a JSON manifest or a git URL.", "文件夹、JSON 清单或 git 地址。")}
        required
        code
        {...bind("source")}
      />
      <Checkbox
        label={tr("Replace skills that have the same ID", "替换 ID 相同的技能")}
        on={replace}
        onChange={setReplace}
      />
    </FormDialog>
  );
}
