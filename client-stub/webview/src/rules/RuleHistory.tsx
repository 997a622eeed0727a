import type { Rules } from "pillion-client";
import { History } from "lucide-preact";
import { useState } from "preact/hooks";
import { formatMoment } from "../language";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Diff } from "../ui/Diff";
import { Badge, Empty, Notice } from "../ui/layout";
import { tr } from "./tr";

interface Props {
  rules: Rules;
  /** The revision to show first. Absent is the one before the current. */
  start?: string;
  onRestore: (rules: Rules) => void;
  onClose: () => void;
}

export function RuleHistory(props: Props) {
  const { scope, revision } = props.rules;
  const { data, error } = useQuery(() => sidecar.call("listRuleHistory", { scope }), [revision]);
  const [chosen, setChosen] = useState<number>();
  const versions = data?.versions ?? [];
  const first = versions.findIndex((each) => each.revision === props.start);
  const place = chosen ?? (first < 0 ? Math.min(1, versions.length - 1) : first);
  const version = versions[place];
  return (
    <Dialog title={tr("Versions")} size="large" onClose={props.onClose}>
      <Notice tone="error">{error}</Notice>
      {data && !version && <Empty icon={History}>{tr("Each save will be listed here.")}</Empty>}
      {version && (
        <div class="versions">
          <ul aria-label={tr("Saved versions")}>
            {versions.map(({ savedAt, length }, index) => (
              <li>
                <button aria-current={index === place} onClick={() => setChosen(index)}>
                  <span>{formatMoment(savedAt)}</span>
                  <span class="muted small">
                    {tr("{count} {character|characters}", { count: length })}{" "}
                    {index === 0 && <Badge tone="good">{tr("Current")}</Badge>}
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
          <p class="muted small">{tr("What has changed since this version:")}</p>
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
          {tr("Restore this version")}
        </Button>
      </div>
    </div>
  );
}
