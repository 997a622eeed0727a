import { Plus } from "lucide-preact";
import { model } from "../chat/draft";
import { remembered } from "../host";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useFreshQuery } from "../settings/useFreshQuery";
import { Choices } from "../ui/controls";
import { Notice, Page } from "../ui/layout";
import { draftOf, scopesWithDrafts } from "./drafts";
import { Links } from "./Links";
import { ProjectRules, UserRules } from "./RuleFiles";
import { RulesEditor } from "./RulesEditor";
import { RulesOffer } from "./RulesOffer";
import { ScopeForm } from "./ScopeForm";
import { Sync } from "./Sync";
import { tr } from "./tr";

const chosenScope = remembered("ruleScope", "global");
/** The scope whose form is open. Empty is a new one. */
const editing = remembered<string | null>("rules.editing", null);

export function RulesPage() {
  const list = useQuery(() => sidecar.listScopes());
  // The budget goes by the model that the next message will use.
  const rules = useFreshQuery(() => sidecar.listRules({ model: model.value || undefined }), [model.value]);
  function reload() {
    list.reload();
    rules.reload();
  }
  useNotification("rulesChanged", reload);
  useNotification("ruleListChanged", reload);
  const scopes = list.data?.scopes ?? [];
  // A draft stays in reach when its scope is removed elsewhere.
  const names = [...new Set([...scopes.map(({ name }) => name), ...scopesWithDrafts()])];
  const shown = !list.data || names.includes(chosenScope.value) ? chosenScope.value : "global";
  const title = (name: string) => (
    <>
      {name === "global" ? tr("Personal rules") : name}
      {draftOf(name) && <i class="unsaved" title={tr("Unsaved changes")} />}
    </>
  );
  return (
    <Page title={tr("Rules")} about={tr("Write them once. They go with every message, in every editor.")}>
      <RulesOffer />
      <div class="stack">
        <Choices
          label={tr("Scope")}
          options={names.map((name) => [name, title(name)] as const)}
          value={shown}
          onChange={(name) => (chosenScope.value = name)}
        >
          <button onClick={() => (editing.value = "")}>
            <Plus size={13} />
            {tr("New scope")}
          </button>
        </Choices>
        <Notice tone="error">{list.error}</Notice>
        <RulesEditor
          key={shown}
          name={shown}
          scopes={scopes}
          listed={rules.data?.rules ?? []}
          onEditScope={() => (editing.value = shown)}
        />
      </div>
      <Links />
      <ProjectRules list={rules} />
      <UserRules list={rules} />
      <Sync />
      {editing.value !== null && list.data && (
        <ScopeForm
          name={editing.value}
          scopes={scopes}
          onSaved={(saved, name) => {
            list.set(saved);
            chosenScope.value = name;
          }}
          onClose={() => (editing.value = null)}
        />
      )}
    </Page>
  );
}
