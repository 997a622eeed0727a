import type { SyncConflict, SyncState } from "@protocol";
import { RefreshCw } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { formatMoment, tr } from "../language";
import { useAction, useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure, say } from "../shell/notices";
import { Button, Switch } from "../ui/controls";
import { Badge, Notice, Section, type Tone } from "../ui/layout";

// Automatic sync runs in the background and announces only changes of text.
const POLL_MS = 3000;

const OUTCOMES: Record<NonNullable<SyncState["status"]>, string> = {
  unchanged: tr("nothing had changed", "没有变化"),
  pushed: tr("your changes were sent", "已上传本机的修改"),
  pulled: tr("changes were received", "已获取其他设备的修改"),
  merged: tr("both sides' changes were merged", "已合并双方的修改"),
  conflict: tr("both sides changed the same lines", "双方修改了相同的行"),
};

function standing(state: SyncState): [string, Tone?] {
  if (state.conflicts?.length) return [tr("Conflict", "有冲突"), "warning"];
  if (state.error) return [tr("Failed", "同步失败"), "error"];
  if (!state.lastSyncedAt) return [tr("Not synced", "尚未同步")];
  return state.pending ? [tr("Changes to send", "有待上传的修改"), "warning"] : [tr("Up to date", "已是最新"), "good"];
}

export function Sync() {
  const { data, error, set, reload } = useQuery(() => sidecar.call("getSyncState", {}));
  useNotification("rulesChanged", reload);
  useEffect(() => {
    if (!data?.automatic) return;
    const timer = setInterval(reload, POLL_MS);
    return () => clearInterval(timer);
  }, [data?.automatic]);
  const about = data?.available
    ? tr(
        "Keeps your personal rules and scopes the same on all your machines.",
        "让个人规则和场景在你的所有设备上保持一致。",
      )
    : tr(
        "To carry your rules to other machines, add a Pillion backend in Settings.",
        "如需在多台设备间同步规则，请在设置中添加 Pillion 后端。",
      );
  return (
    <Section title={tr("Sync", "同步")} about={data && about}>
      <Notice tone="error">{error}</Notice>
      {data?.available && <Controls state={data} onChange={set} reload={reload} />}
    </Section>
  );
}

function Controls({
  state,
  onChange,
  reload,
}: {
  state: SyncState;
  onChange: (state: SyncState) => void;
  reload: () => void;
}) {
  const syncing = useAction();
  const [title, tone] = standing(state);
  const { lastSyncedAt, status } = state;
  const erase = () =>
    attemptIfSure(
      tr(
        "Erase your rules from the backend and turn automatic sync off? The rules on this machine stay.",
        "从后端清除你的规则并关闭自动同步？本机的规则会保留。",
      ),
      tr("Erase", "清除"),
      async () => {
        onChange(await sidecar.call("eraseSyncedRules", {}));
        say({ text: tr("Your copy on the backend was erased.", "后端的副本已清除。") });
      },
    );
  return (
    <>
      <ul class="list">
        <li>
          <div class="grow" role="status">
            <Badge tone={tone}>{title}</Badge>
            <p class="muted small">
              {[lastSyncedAt && formatMoment(lastSyncedAt), status && OUTCOMES[status]].filter(Boolean).join(" · ")}
            </p>
          </div>
          <Button
            icon={RefreshCw}
            disabled={syncing.busy}
            onClick={() => syncing.run(() => sidecar.call("syncRules", {}).finally(reload))}
          >
            {tr("Sync now", "立即同步")}
          </Button>
        </li>
        <li>
          <span class="grow">{tr("Sync automatically", "自动同步")}</span>
          <Switch
            label={tr("Sync automatically", "自动同步")}
            on={state.automatic}
            onChange={(automatic) => sidecar.call("setSync", { automatic }).then(onChange)}
          />
        </li>
        <li>
          <span class="grow">{tr("Your copy on the backend", "后端保存的副本")}</span>
          <Button onClick={erase}>{tr("Erase…", "清除…")}</Button>
        </li>
      </ul>
      <Notice tone="error">{state.error ?? syncing.error}</Notice>
      {state.conflicts?.map((conflict) => (
        <Conflict key={conflict.scope} conflict={conflict} onChange={onChange} />
      ))}
    </>
  );
}

function Conflict({ conflict, onChange }: { conflict: SyncConflict; onChange: (state: SyncState) => void }) {
  const { scope } = conflict;
  const name = scope === "global" ? tr("Personal rules", "个人规则") : scope;
  const side = (keep: "local" | "remote", title: string, action: string) => {
    const others = new Set(conflict[keep === "local" ? "remote" : "local"].split("\n"));
    return (
      <div class="stack">
        <h3>{title}</h3>
        <pre class="diff grow" tabIndex={0}>
          {conflict[keep].split("\n").map((line) => (
            <span class={others.has(line) ? "same" : "differs"}>{line}</span>
          ))}
        </pre>
        <Button onClick={() => attempt(() => sidecar.call("resolveSyncConflict", { scope, keep }).then(onChange))}>
          {action}
        </Button>
      </div>
    );
  };
  return (
    <div class="panel padded stack" role="group" aria-label={tr(`Conflict: ${name}`, `冲突：${name}`)}>
      <p>
        <strong>{name}</strong>
        {tr(
          ": choose the text to keep. The other stays under Versions.",
          "：请选择要保留的内容，另一份会留在历史版本中。",
        )}
      </p>
      <div class="pair">
        {side("local", tr("On this machine", "本机"), tr("Keep this machine's", "保留本机的"))}
        {side("remote", tr("On the backend", "后端"), tr("Keep the backend's", "保留后端的"))}
      </div>
    </div>
  );
}
