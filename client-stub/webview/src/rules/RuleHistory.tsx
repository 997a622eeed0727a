import type { Rules } from "@protocol";
import { History } from "lucide-preact";
import { useState } from "preact/hooks";
import { characters, formatMoment, tr } from "../language";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Diff } from "../ui/Diff";
import { Badge, Empty, Notice } from "../ui/layout";

interface Props {
  rules: Rules;
  onRestore: (rules: Rules) => void;
  onClose: () => void;
}

export function RuleHistory(props: Props) {
  const { scope, revision } = props.rules;
  const { data, error } = useQuery(() => sidecar.call("listRuleHistory", { scope }), [revision]);
  const [chosen, setChosen] = useState<number>();
  const versions = data?.versions ?? [];
  const place = chosen ?? Math.min(1, versions.length - 1);
  const version = versions[place];
  return (
    <Dialog title={tr("Versions", "历史版本")} size="large" onClose={props.onClose}>
      <Notice tone="error">{error}</Notice>
      {data && !version && (
        <Empty icon={History}>{tr("Each save will be listed here.", "每次保存都会列在这里。")}</Empty>
      )}
      {version && (
        <div class="versions">
          <ul aria-label={tr("Saved versions", "已保存的版本")}>
            {versions.map(({ savedAt, length }, index) => (
              <li>
                <button aria-current={index === place} onClick={() => setChosen(index)}>
                  <span>{formatMoment(savedAt)}</span>
                  <span class="muted small">
                    {characters(length)} {index === 0 && <Badge tone="good">{tr("Current", "当前")}</Badge>}
                  </span>
                </button>
              </li>
            ))}
          </ul>
          <Version key={version.revision} {...props} revision={version.revision} />
        </div>
      )}
    </Dialog>
  );
}

function Version({ rules, revision, onRestore, onClose }: Props & { revision: string }) {
  const { scope } = rules;
  const { data, error } = useQuery(() => sidecar.call("diffRules", { scope, revision }), [rules.revision]);
  const restoring = useAction();
  const restore = () => sidecar.call("restoreRules", { scope, revision }).then(onRestore).then(onClose);
  return (
    <div class="stack">
      {data?.diff ? (
        <>
          <p class="muted small">{tr("What has changed since this version:", "自此版本以来的改动：")}</p>
          <Diff diff={data.diff.replace(/^--- .*\n\+\+\+ .*\n/, "")} />
        </>
      ) : (
        <pre class="output">{data?.content}</pre>
      )}
      <Notice tone="error">{restoring.error ?? error}</Notice>
      <div class="row end">
        <Button
          kind="primary"
          disabled={revision === rules.revision || restoring.busy}
          onClick={() => restoring.run(restore)}
        >
          {tr("Restore this version", "恢复此版本")}
        </Button>
      </div>
    </div>
  );
}
