import type { RuleInfo } from "pillion-client";
import { FolderOpen, Lock, RefreshCw } from "lucide-preact";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, IconButton, Switch } from "../ui/controls";
import { Badge, Empty, Notice, Section } from "../ui/layout";
import { openFile } from "./openFile";
import { tr } from "./tr";

const MODES: Record<RuleInfo["mode"], string> = {
  always: tr("Always"),
  glob: tr("Matching files"),
  requested: tr("When the model asks"),
  manual: tr("When you pick it"),
};

export function ProjectRules() {
  const { data, error, reload } = useQuery(() => sidecar.call("listRules", {}));
  useNotification("rulesChanged", reload);
  const rules = data?.rules.filter((rule) => rule.kind === "project");
  return (
    <Section
      title={tr("Project rules")}
      about={tr("Found in this workspace. A switch is yours alone, and changes no file.")}
      actions={
        <>
          <IconButton icon={RefreshCw} label={tr("Look again")} onClick={reload} />
          <Button icon={Lock} onClick={() => openFile(() => sidecar.call("openPrivateRules", {}).finally(reload))}>
            {tr("Private rules")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      {rules?.length === 0 && (
        <Empty icon={FolderOpen}>
          {tr(
            "None here. Pillion reads AGENTS.md, CLAUDE.md, and the rule files of Cursor, Copilot, Cline, Continue and Windsurf.",
          )}
        </Empty>
      )}
      <ul class="list">
        {rules?.map(({ path, name, mode, globs, description, enabled, problems }) => (
          <li key={path} aria-label={name}>
            <div class="grow">
              <div class="row">
                <span class="code" title={path}>
                  {name}
                </span>
                <Badge>{MODES[mode]}</Badge>
              </div>
              <p class="muted small">{[description, globs.join(", ")].filter(Boolean).join(" · ")}</p>
              {problems.map((problem) => (
                <p class="warning small">{problem}</p>
              ))}
            </div>
            <Switch
              label={tr("Use {name}", { name })}
              on={enabled}
              onChange={(on) => sidecar.call("toggleRules", { path, enabled: on }).then(reload)}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
