import type { RuleInfo, RuleList } from "pillion-client";
import { FolderOpen, Lock, RefreshCw } from "lucide-preact";
import type { Query } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, IconButton, Switch } from "../ui/controls";
import { Badge, Empty, Notice, Section, type Tone } from "../ui/layout";
import { openFile } from "./openFile";
import { tr } from "./tr";

const MODES: Record<RuleInfo["mode"], string> = {
  always: tr("Always"),
  glob: tr("Matching files"),
  requested: tr("When the model asks"),
  manual: tr("When you pick it"),
};

const NOT_SENT: Record<Exclude<RuleInfo["status"], "inForce">, [string, Tone?]> = {
  switchedOff: [tr("Off")],
  personalRulesOff: [tr("Not sent")],
  importerOff: [tr("Not sent")],
  empty: [tr("Empty")],
  duplicate: [tr("Duplicate")],
  overridden: [tr("Overridden"), "warning"],
  overBudget: [tr("Over budget"), "warning"],
  tooLong: [tr("Too long"), "error"],
  unreadable: [tr("Unreadable"), "error"],
};

export function ProjectRules({ list: { data, error, reload } }: { list: Query<RuleList> }) {
  return (
    <Section
      title={tr("Project rules")}
      about={tr("Found in this workspace. A switch is yours alone, and changes no file.")}
      actions={
        <>
          <IconButton icon={RefreshCw} label={tr("Look again")} onClick={reload} />
          <Button icon={Lock} onClick={() => openFile(() => sidecar.openPrivateRules({}).finally(reload))}>
            {tr("Private rules")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      {data?.rules.every(({ kind }) => kind !== "project") && (
        <Empty icon={FolderOpen}>
          {tr("None here. Pillion reads AGENTS.md, CLAUDE.md, GEMINI.md and the rule files of most other assistants.")}
        </Empty>
      )}
      <Files kind="project" rules={data?.rules ?? []} onChange={reload} />
    </Section>
  );
}

export function UserRules({ list: { data, reload } }: { list: Query<RuleList> }) {
  if (!data?.rules.some(({ kind }) => kind === "user")) return null;
  return (
    <Section
      title={tr("Other assistants' own rules")}
      about={tr("What you told them for all projects. Switch a file on, and Pillion follows it too.")}
    >
      <Files kind="user" rules={data.rules} onChange={reload} />
    </Section>
  );
}

function Files({ kind, rules, onChange }: { kind: RuleInfo["kind"]; rules: RuleInfo[]; onChange: () => void }) {
  function row({ path, name, mode, globs, description, enabled, status, statusDetail, problems }: RuleInfo) {
    const [standing, tone] = status === "inForce" ? [MODES[mode], "good" as const] : NOT_SENT[status];
    // The badge or a problem says these already.
    const isSaid = status === "switchedOff" || status === "empty" || (status === "unreadable" && problems.length > 0);
    const reason = isSaid ? undefined : statusDetail;
    return (
      <li key={path} aria-label={name}>
        <div class="grow">
          <div class="row">
            <span class="code" title={path}>
              {name}
            </span>
            <Badge tone={tone}>{standing}</Badge>
          </div>
          <p class="muted small">{[description, globs.join(", ")].filter(Boolean).join(" · ")}</p>
          {[...new Set([reason, ...problems])].map((problem) => problem && <p class="warning small">{problem}</p>)}
        </div>
        <Switch
          label={tr("Use {name}", { name })}
          on={enabled}
          onChange={(on) => sidecar.toggleRules({ path, enabled: on }).then(onChange)}
        />
      </li>
    );
  }
  return <ul class="list">{rules.filter((rule) => rule.kind === kind).map(row)}</ul>;
}
