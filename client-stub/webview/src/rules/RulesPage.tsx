import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { remembered } from "../host";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Choices } from "../ui/controls";
import { Field, FormDialog, useFields } from "../ui/forms";
import { Notice, Page } from "../ui/layout";
import { draftOf } from "./drafts";
import { ProjectRules } from "./ProjectRules";
import { RulesEditor } from "./RulesEditor";
import { Sync } from "./Sync";
import { tr } from "./tr";

const shownScope = remembered("ruleScope", "global");

export function RulesPage() {
  const list = useQuery(() => sidecar.call("listScopes", {}));
  const [adding, setAdding] = useState(false);
  useNotification("rulesChanged", list.reload);
  const scopes = list.data?.scopes ?? [];
  const title = (name: string) => (
    <>
      {name === "global" ? tr("Personal rules") : name}
      {draftOf(name) && <i class="unsaved" title={tr("Unsaved changes")} />}
    </>
  );
  return (
    <Page title={tr("Rules")} about={tr("Write them once. They go with every message, in every editor.")}>
      <div class="stack">
        <Choices
          label={tr("Scope")}
          options={scopes.map(({ name }) => [name, title(name)] as const)}
          value={shownScope.value}
          onChange={(name) => (shownScope.value = name)}
        >
          <button onClick={() => setAdding(true)}>
            <Plus size={13} />
            {tr("New scope")}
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
      throw new Error(tr("Choose a name that no scope has yet."));
    }
    const { content, revision } = await sidecar.call("getRules", { scope });
    // Commas inside braces belong to the pattern, as in *.{c,h}.
    const value = values.globs.match(/(\{[^}]*\}|[^\s,，、])+/g) ?? [];
    if (value.length) await sidecar.call("saveSetting", { key: `scopes.${scope}.globs`, value });
    await sidecar.call("saveRules", { scope, content, expectedRevision: revision });
    shownScope.value = scope;
  }
  return (
    <FormDialog title={tr("New scope")} size="small" submit={tr("Create")} onSubmit={create} onClose={onClose}>
      <Field label={tr("Name")} placeholder="frontend" required {...bind("name")} />
      <Field
        label={tr("File patterns")}
        placeholder="*.tsx, *.css"
        hint={tr("Optional. Attaching a matching file turns the scope on.")}
        code
        {...bind("globs")}
      />
    </FormDialog>
  );
}
