import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { remembered } from "../host";
import { tr } from "../language";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Choices } from "../ui/controls";
import { Field, FormDialog, useFields } from "../ui/forms";
import { Notice, Page } from "../ui/layout";
import { draftOf } from "./drafts";
import { ProjectRules } from "./ProjectRules";
import { RulesEditor } from "./RulesEditor";
import { Sync } from "./Sync";

const shownScope = remembered("ruleScope", "global");

export function RulesPage() {
  const list = useQuery(() => sidecar.call("listScopes", {}));
  const [adding, setAdding] = useState(false);
  useNotification("rulesChanged", list.reload);
  const scopes = list.data?.scopes ?? [];
  const title = (name: string) => (
    <>
      {name === "global" ? tr("Personal rules", "个人规则") : name}
      {draftOf(name) && <i class="unsaved" title={tr("Unsaved changes", "有未保存的修改")} />}
    </>
  );
  return (
    <Page
      title={tr("Rules", "规则")}
      about={tr(
        "Write them once. They go with every message, in every editor.",
        "只写一次，在所有编辑器中随每条消息生效。",
      )}
    >
      <div class="stack">
        <Choices
          label={tr("Scope", "场景")}
          options={scopes.map(({ name }) => [name, title(name)] as const)}
          value={shownScope.value}
          onChange={(name) => (shownScope.value = name)}
        >
          <button onClick={() => setAdding(true)}>
            <Plus size={13} />
            {tr("New scope", "新建场景")}
          </button>
        </Choices>
        <Notice tone="error">{list.error}</Notice>
        <RulesEditor key={shownScope.value} name={shownScope.value} scopes={scopes} />
      </div>
      <ProjectRules />
      <Sync />
      {adding && (
        <NewScope
          taken={scopes.map((scope) => scope.name)}
          onClose={() => {
            setAdding(false);
            list.reload();
          }}
        />
      )}
    </Page>
  );
}

function NewScope({ taken, onClose }: { taken: string[]; onClose: () => void }) {
  const { values, bind } = useFields({ name: "", globs: "" });
  async function create() {
    const scope = values.name.trim();
    // Most disks would take two names that differ only in case for one file.
    if (!scope || taken.some((name) => name.toLowerCase() === scope.toLowerCase())) {
      throw new Error(tr("Choose a name that no scope has yet.", "请使用尚未被占用的名称。"));
    }
    const { content, revision } = await sidecar.call("getRules", { scope });
    // Commas inside braces belong to the pattern, as in *.{c,h}.
    const value = values.globs.match(/(\{[^}]*\}|[^\s,，、])+/g) ?? [];
    if (value.length) await sidecar.call("saveSetting", { key: `scopes.${scope}.globs`, value });
    await sidecar.call("saveRules", { scope, content, expectedRevision: revision });
    shownScope.value = scope;
  }
  return (
    <FormDialog
      title={tr("New scope", "新建场景")}
      size="small"
      submit={tr("Create", "创建")}
      onSubmit={create}
      onClose={onClose}
    >
      <Field label={tr("Name", "名称")} placeholder="frontend" required {...bind("name")} />
      <Field
        label={tr("File patterns", "文件模式")}
        placeholder="*.tsx, *.css"
        hint={tr("Optional. Attaching a matching file turns the scope on.", "可选。附带匹配的文件时自动启用此场景。")}
        code
        {...bind("globs")}
      />
    </FormDialog>
  );
}
