import { Check, Cpu, Layers, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useRules } from "../rules/useRules";
import { toggled } from "../text";
import { SearchBox, Switch } from "../ui/controls";
import { isComposing } from "../ui/keys";
import { Notice } from "../ui/layout";
import * as draft from "./draft";
import { tr } from "./tr";

const MOST_MODELS_UNSEARCHED = 8;
const MOST_MODELS = 100;

interface PickerProps {
  label: string;
  icon: LucideIcon;
  value: string;
  children: (close: () => void) => ComponentChildren;
}

function Picker({ label, icon: Icon, value, children }: PickerProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!open) return;
    const listening = new AbortController();
    const closeIfOutside = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) setOpen(false);
    };
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, closeIfOutside, listening);
    return () => listening.abort();
  }, [open]);
  function close() {
    setOpen(false);
    draft.focusComposer();
  }
  return (
    <div
      class="picker"
      ref={root}
      onKeyDown={(event) => {
        if (event.key === "Escape" && !isComposing(event)) close();
      }}
    >
      <button aria-label={`${label}: ${value}`} title={label} aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon size={14} />
        <span class="clip">{value}</span>
      </button>
      {open && (
        <div class="menu" role="group" aria-label={label}>
          {children(close)}
        </div>
      )}
    </div>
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
  return (
    <Picker label={tr("Model")} icon={Cpu} value={id?.split("/").at(-1) || tr("Default")}>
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
