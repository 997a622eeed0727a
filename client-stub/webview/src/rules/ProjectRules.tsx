import type { RuleInfo } from "@protocol";
import { FolderOpen, Lock, RefreshCw } from "lucide-preact";
import { tr } from "../language";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button, IconButton, Switch } from "../ui/controls";
import { Badge, Empty, Notice, Section } from "../ui/layout";
import { openFile } from "./openFile";

const MODES: Record<RuleInfo["mode"], string> = {
  always: tr("Always", "始终"),
  glob: tr("Matching files", "匹配文件时"),
  requested: tr("When the model asks", "模型按需加载"),
  manual: tr("When you pick it", "手动选择"),
};

export function ProjectRules() {
  const { data, error, reload } = useQuery(() => sidecar.call("listRules", {}));
  useNotification("rulesChanged", reload);
  const rules = data?.rules.filter((rule) => rule.kind === "project");
  return (
    <Section
      title={tr("Project rules", "项目规则")}
      about={tr(
        "Found in this workspace. A switch is yours alone, and changes no file.",
        "来自当前工作区。开关仅对你生效，不会改动文件。",
      )}
      actions={
        <>
          <IconButton icon={RefreshCw} label={tr("Look again", "重新查找")} onClick={reload} />
          <Button icon={Lock} onClick={() => openFile(() => sidecar.call("openPrivateRules", {}).finally(reload))}>
            {tr("Private rules", "私有规则")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      {rules?.length === 0 && (
        <Empty icon={FolderOpen}>
          {tr(
            "None here. Pillion reads AGENTS.md, CLAUDE.md, and the rule files of Cursor, Copilot, Cline, Continue and Windsurf.",
            "暂无。Pillion 会读取 AGENTS.md、CLAUDE.md，以及 Cursor、Copilot、Cline、Continue 和 Windsurf 的规则文件。",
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
              label={tr(`Use ${name}`, `启用 ${name}`)}
              on={enabled}
              onChange={(on) => sidecar.call("toggleRules", { path, enabled: on }).then(reload)}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
