import { Check, Cpu, Layers, ListChecks, ShieldQuestion, Zap } from "lucide-preact";
import { useState } from "preact/hooks";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useRules } from "../rules/useRules";
import { toggled } from "../text";
import { Choices, SearchBox, Switch } from "../ui/controls";
import { Notice } from "../ui/layout";
import { current } from "./chats";
import * as draft from "./draft";
import { Picker } from "./Picker";
import { tr } from "./tr";

const MOST_MODELS_UNSEARCHED = 8;
const MOST_MODELS = 100;

const MODES = {
  ask: { icon: ShieldQuestion, title: tr("Ask"), about: tr("Asks before it changes a file or runs a command.") },
  plan: { icon: ListChecks, title: tr("Plan"), about: tr("Reads and plans. Nothing may change.") },
  auto: { icon: Zap, title: tr("Auto"), about: tr("Changes files and runs sandboxed commands without asking.") },
} satisfies Record<draft.Mode, unknown>;

const EFFORTS: [draft.Effort | "", string][] = [
  ["", tr("Default")],
  ["none", tr("None")],
  ["low", tr("Low")],
  ["medium", tr("Medium")],
  ["high", tr("High")],
  ["max", tr("Max")],
];

export function ModePicker() {
  const { icon, title } = MODES[draft.mode.value];
  return (
    <Picker label={tr("Mode")} icon={icon} value={title}>
      {(close) => [
        Object.entries(MODES).map(([mode, { icon: Icon, title, about }]) => (
          <button
            class="menu-row"
            aria-label={title}
            aria-pressed={mode === draft.mode.value}
            onClick={() => {
              draft.mode.value = mode as draft.Mode;
              close();
            }}
          >
            <Icon size={15} />
            <span class="grow">
              {title}
              <p class="muted small">{about}</p>
            </span>
            {mode === draft.mode.value && <Check size={14} />}
          </button>
        )),
        current.value.running.value && <h3>{tr("The running turn keeps the mode that it began with.")}</h3>,
      ]}
    </Picker>
  );
}

export function ScopePicker() {
  const rules = useRules("global");
  const chosen = [
    ...draft.scopes.value,
    ...(draft.manualRules.value.length ? [`+${draft.manualRules.value.length}`] : []),
  ];
  const state = rules.data?.enabled === false ? tr("Rules off") : tr("Rules on");
  return (
    <Picker label={tr("Scopes and rules")} icon={Layers} value={chosen.join(", ") || state}>
      {() => (
        <>
          <div class="menu-row">
            <span class="grow">{tr("Personal rules")}</span>
            <Switch
              label={tr("Use personal rules")}
              on={rules.data?.enabled ?? true}
              onChange={(enabled) => sidecar.call("toggleRules", { enabled }).then(rules.set)}
            />
          </div>
          <ScopeOptions />
        </>
      )}
    </Picker>
  );
}

function ScopeOptions() {
  const scopes = useQuery(() => sidecar.call("listScopes", {}));
  const rules = useQuery(() => sidecar.call("listRules", {}));
  const manual = rules.data?.rules.filter((rule) => rule.enabled && ["manual", "requested"].includes(rule.mode)) ?? [];
  const option = (chosen: typeof draft.scopes, value: string, title: string, note?: string) => (
    <label class="menu-row" key={value}>
      <input
        type="checkbox"
        checked={chosen.value.includes(value)}
        onChange={() => (chosen.value = toggled(chosen.value, value))}
      />
      <span class="clip">{title}</span>
      <span class="muted small clip grow">{note}</span>
    </label>
  );
  const known = new Map(scopes.data?.scopes.map((scope) => [scope.name, scope.globs.join(" ")]));
  const names = new Map(manual.map((rule) => [rule.path, rule.name]));
  // What was chosen stays listed when its file has gone, so that it can be unticked.
  const scopeNames = new Set([...known.keys(), ...draft.scopes.value].filter((name) => name !== "global"));
  const paths = new Set([...names.keys(), ...draft.manualRules.value]);
  return (
    <>
      <h3>{tr("Scopes")}</h3>
      {[...scopeNames].map((name) => option(draft.scopes, name, name, known.get(name)))}
      {paths.size > 0 && <h3>{tr("Project rules to add")}</h3>}
      {[...paths].map((path) => option(draft.manualRules, path, names.get(path) ?? path))}
      <Notice tone="error">{scopes.error ?? rules.error}</Notice>
    </>
  );
}

export function ModelPicker() {
  const settings = useQuery(() => sidecar.call("getSettings", {}), [draft.focusRequests.value]);
  const id = draft.model.value || settings.data?.model;
  const effort = draft.effort.value && EFFORTS.find(([value]) => value === draft.effort.value)?.[1];
  const value = [id?.split("/").at(-1) || tr("Default"), effort].filter(Boolean).join(" · ");
  return (
    <Picker label={tr("Model")} icon={Cpu} value={value}>
      {(close) => <ModelOptions close={close} />}
    </Picker>
  );
}

function ModelOptions({ close }: { close: () => void }) {
  const { data, error } = useQuery(() => sidecar.call("listModels", {}));
  const [search, setSearch] = useState("");
  const models = data?.models ?? [];
  const found = models.filter(({ id }) => id !== data?.default && id.toLowerCase().includes(search.toLowerCase()));
  const option = (id: string, title: string, note: string) => (
    <button
      key={id}
      class="menu-row"
      aria-pressed={id === draft.model.value}
      onClick={() => {
        draft.model.value = id;
        close();
      }}
    >
      <span class="clip">{title}</span> <span class="muted small clip grow">{note}</span>
      {id === draft.model.value && <Check size={14} />}
    </button>
  );
  return (
    <>
      <h3>{tr("Effort")}</h3>
      <Choices
        label={tr("Effort")}
        options={EFFORTS}
        value={draft.effort.value}
        onChange={(value) => (draft.effort.value = value)}
      />
      <h3>{tr("Model")}</h3>
      {models.length > MOST_MODELS_UNSEARCHED && (
        <SearchBox label={tr("Find a model")} value={search} onInput={setSearch} />
      )}
      {option("", tr("Default"), data?.default ?? "")}
      {found.slice(0, MOST_MODELS).map(({ id, model, provider }) => option(id, model, provider))}
      {!data && !error && <p class="menu-row muted">{tr("Asking the providers…")}</p>}
      {data?.problems.map((problem) => (
        <Notice tone="warning">{problem}</Notice>
      ))}
      <Notice tone="error">{error}</Notice>
    </>
  );
}
