import type { RuleLink, RuleLinkList, RuleSource } from "pillion-client";
import { Import } from "lucide-preact";
import { useState } from "preact/hooks";
import { remembered } from "../host";
import { useNotification } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useFreshQuery } from "../settings/useFreshQuery";
import { attempt } from "../shell/notices";
import { Button, Switch } from "../ui/controls";
import { Badge, Fold, Notice, Section, withCommands, type Tone } from "../ui/layout";
import { ImportRules, Sources } from "./ImportRules";
import { RuleHistory } from "./RuleHistory";
import { tr } from "./tr";
import { useRules } from "./useRules";

const STATES: Record<RuleLink["state"], [string, Tone] | undefined> = {
  unlinked: undefined,
  current: [tr("Up to date"), "good"],
  stale: [tr("Out of date"), "error"],
  tooLong: [tr("Too long"), "error"],
  masked: [tr("Masked"), "warning"],
};

const importing = remembered("rules.importing", false);

export function Links() {
  const { data, error, set, reload } = useFreshQuery(() => sidecar.listRuleLinks());
  const rules = useRules("global");
  const [imported, setImported] = useState<RuleSource[]>();
  const [keptEdit, showEdit] = useState<string>();
  useNotification("rulesChanged", reload);
  useNotification("ruleListChanged", reload);
  // In an order that a switch does not change, so that no other row comes under the pointer.
  const all = [...(data?.links ?? []), ...(data?.available ?? [])].sort((a, b) => a.title.localeCompare(b.title));
  const others = all.filter(({ linked, installed }) => !linked && !installed);
  const list = (links: RuleLink[]) => (
    <ul class="list">
      {links.map((link) => (
        <LinkRow
          key={link.name}
          link={link}
          rulesOff={rules.data?.enabled === false}
          onChange={set}
          onEdit={showEdit}
        />
      ))}
    </ul>
  );
  return (
    <Section
      title={tr("Other assistants")}
      about={tr("Link one, and Pillion keeps your personal rules current in the file that it reads.")}
      actions={
        <Button icon={Import} onClick={() => (importing.value = true)}>
          {tr("Import")}
        </Button>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice>{imported && (imported.length ? <Sources sources={imported} /> : tr("No rules were found."))}</Notice>
      {list(all.filter((link) => !others.includes(link)))}
      {others.length > 0 && (
        <Fold summary={tr("{count} not found on this machine", { count: others.length })}>{() => list(others)}</Fold>
      )}
      {importing.value && <ImportRules onImported={setImported} onClose={() => (importing.value = false)} />}
      {keptEdit && rules.data && (
        <RuleHistory rules={rules.data} start={keptEdit} onRestore={rules.set} onClose={() => showEdit(undefined)} />
      )}
    </Section>
  );
}

function LinkRow(props: {
  link: RuleLink;
  rulesOff: boolean;
  onChange: (list: RuleLinkList) => void;
  onEdit: (revision: string) => void;
}) {
  const { name, title, path, linked, state, problem, keptEdit } = props.link;
  const link = (on: boolean) => sidecar.call(on ? "linkRules" : "unlinkRules", { names: [name] }).then(props.onChange);
  const [standing, tone] = state === "current" && props.rulesOff ? [tr("Rules are off")] : (STATES[state] ?? []);
  return (
    <li aria-label={title} class="detailed">
      <div class="row">
        <strong>{title}</strong>
        {standing && <Badge tone={tone}>{standing}</Badge>}
      </div>
      <div class="row controls">
        <Switch label={tr("Link {title}", { title })} on={linked} onChange={link} />
      </div>
      <p class="muted small code">{path}</p>
      {problem && <p class="warning small">{withCommands(problem)}</p>}
      {(state === "stale" || keptEdit) && (
        <div class="row">
          {state === "stale" && <Button onClick={() => attempt(() => link(true))}>{tr("Link again")}</Button>}
          {keptEdit && <Button onClick={() => props.onEdit(keptEdit)}>{tr("See the edit that you made there")}</Button>}
        </div>
      )}
    </li>
  );
}
