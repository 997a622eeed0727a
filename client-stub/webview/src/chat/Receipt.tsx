/** What went into a request, what was left out and why, and the size of each layer. */

import type { Layer, ReceiptEntry, Usage } from "@protocol";
import { Check, Minus, TriangleAlert } from "lucide-preact";
import { characters, formatNumber, tr } from "../language";
import { fileName } from "../text";
import { Fold } from "../ui/layout";

const REASONS: Record<ReceiptEntry["reason"], string> = {
  always: tr("Always applies", "始终生效"),
  scope: tr("Its scope is active", "所属场景已启用"),
  glob: tr("A file matches its pattern", "有文件匹配其模式"),
  manual: tr("You chose it", "由你手动选择"),
  requested: tr("The model asked for it", "由模型按需加载"),
  switchedOff: tr("Switched off", "已停用"),
  empty: tr("Empty", "内容为空"),
  scopeInactive: tr("Its scope is not active", "所属场景未启用"),
  globMismatch: tr("No file matches its pattern", "没有文件匹配其模式"),
  notRequested: tr("Not asked for", "未被调用"),
  duplicate: tr("The same text was already sent", "相同内容已发送"),
  overridden: tr("Another file replaces it", "已被其他文件取代"),
  overBudget: tr("Over the budget", "超出预算"),
  tooLong: tr("Too long", "内容过长"),
  unreadable: tr("Could not be read", "无法读取"),
  missingTools: tr("A tool that it needs is missing", "缺少所需工具"),
  notInjected: tr("Did not reach the model", "未能送达模型"),
};

/** Reasons that the person did not choose. */
const TROUBLE: ReceiptEntry["reason"][] = ["overBudget", "tooLong", "unreadable", "notInjected"];

const LAYERS: Record<Layer["kind"], string> = {
  policy: tr("Policy", "平台策略"),
  product: tr("Product", "产品提示词"),
  instructions: tr("Instructions", "应用指令"),
  personal: tr("Personal rules", "个人规则"),
  scope: tr("Scoped prompts", "场景提示词"),
  project: tr("Project rules", "项目规则"),
  skill: tr("Skills", "技能"),
  tools: tr("Tools", "工具"),
  messages: tr("Messages", "消息"),
};

interface Props {
  receipt: ReceiptEntry[];
  layers?: Layer[];
  model?: string;
  usage?: Usage;
}

const nameOf = (entry: ReceiptEntry) =>
  entry.kind === "personal" ? LAYERS.personal : (entry.name ?? fileName(entry.path ?? ""));

export function Receipt(props: Props) {
  const applied = props.receipt.filter((entry) => entry.applied);
  const troubled = props.receipt.filter((entry) => TROUBLE.includes(entry.reason)).length;
  const names = applied.map(nameOf).join(tr(", ", "、"));
  const summary = (
    <>
      <Bar layers={props.layers} />
      <span class="clip">
        {names ? tr(`Applied: ${names}`, `已应用：${names}`) : tr("No rules applied", "未应用规则")}
      </span>
      {troubled > 0 && <span class="warning">{tr(`${troubled} left out`, `${troubled} 项未能应用`)}</span>}
    </>
  );
  return (
    <div class="receipt" role="group" aria-label={tr("Receipt", "回执")}>
      <Fold summary={summary}>{() => <ReceiptDetails {...props} />}</Fold>
    </div>
  );
}

function Bar({ layers = [] }: { layers?: Layer[] }) {
  return (
    <span class="bar" aria-hidden="true">
      {layers
        .filter((layer) => layer.length)
        .map(({ kind, length }) => (
          <span class={`layer-${kind}`} style={{ flexGrow: length }} title={`${LAYERS[kind]}: ${characters(length)}`} />
        ))}
    </span>
  );
}

export function ReceiptDetails({ receipt, layers = [], model, usage }: Props) {
  const [sent, received] = [usage?.inputTokens, usage?.outputTokens].map((count) => formatNumber(count ?? 0));
  const tokens = usage && tr(`${sent} tokens in, ${received} out`, `输入 ${sent} token，输出 ${received} token`);
  return (
    <div class="receipt-details">
      <Entries title={tr("Applied", "已应用")} entries={receipt.filter((entry) => entry.applied)} />
      <Entries title={tr("Not applied", "未应用")} entries={receipt.filter((entry) => !entry.applied)} />
      <div class="stack">
        <h3>{tr("Size of each layer, in characters", "各层大小（字符）")}</h3>
        <Bar layers={layers} />
        <ul class="legend">
          {layers
            .filter((layer) => layer.length || layer.shown === false)
            .map(({ kind, length, shown }) => (
              <li>
                <i class={`layer-${kind}`} />
                {LAYERS[kind]}{" "}
                <span class="muted">{shown === false ? tr("on the backend", "由后端添加") : formatNumber(length)}</span>
              </li>
            ))}
        </ul>
      </div>
      {model && <p class="muted">{[model, tokens].filter(Boolean).join(" · ")}</p>}
    </div>
  );
}

function Entries({ title, entries }: { title: string; entries: ReceiptEntry[] }) {
  if (!entries.length) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class="entries" aria-label={title}>
        {entries.map((entry) => {
          const [Icon, tone] = entry.applied
            ? [Check, "good"]
            : TROUBLE.includes(entry.reason)
              ? [TriangleAlert, "warning"]
              : [Minus, "muted"];
          return (
            <li title={entry.path}>
              <Icon size={13} class={tone} />
              <span class="grow">
                <span class="entry-name">{nameOf(entry)}</span>{" "}
                <span class="muted">{[REASONS[entry.reason], entry.detail].filter(Boolean).join(" · ")}</span>
              </span>
              {entry.applied && <span class="muted">{formatNumber(entry.length ?? 0)}</span>}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
