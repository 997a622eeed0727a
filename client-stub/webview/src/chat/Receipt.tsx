/** What went into a request, what was left out and why, and the size of each layer. */

import type { Layer, ReceiptEntry, Usage } from "pillion-client";
import { Check, Minus, TriangleAlert } from "lucide-preact";
import { formatNumber } from "../language";
import { fileName } from "../text";
import { Fold } from "../ui/layout";
import { tr } from "./tr";
import { briefUsage, UsageDetails } from "./Usage";

const REASONS: Record<ReceiptEntry["reason"], string> = {
  always: tr("Always applies"),
  scope: tr("Its scope is active"),
  glob: tr("A file matches its pattern"),
  manual: tr("You chose it"),
  requested: tr("The model asked for it"),
  switchedOff: tr("Switched off"),
  empty: tr("Empty"),
  scopeInactive: tr("Its scope is not active"),
  globMismatch: tr("No file matches its pattern"),
  notRequested: tr("Not asked for"),
  duplicate: tr("The same text was already sent"),
  overridden: tr("Another file replaces it"),
  overBudget: tr("Over the budget"),
  tooLong: tr("Too long"),
  unreadable: tr("Could not be read"),
  missingTools: tr("A tool that it needs is missing"),
  notInjected: tr("Did not reach the model"),
};

/** Reasons that the person did not choose. */
const TROUBLE: ReceiptEntry["reason"][] = ["overBudget", "tooLong", "unreadable", "notInjected"];

const LAYERS: Record<Layer["kind"], string> = {
  policy: tr("Policy"),
  product: tr("Product"),
  instructions: tr("Instructions"),
  personal: tr("Personal rules"),
  scope: tr("Scoped prompts"),
  project: tr("Project rules"),
  skill: tr("Skills"),
  mcp: tr("MCP servers"),
  tools: tr("Tools"),
  messages: tr("Messages"),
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
  const names = applied.map(nameOf).join(tr(", "));
  const summary = (
    <>
      <Bar layers={props.layers} />
      <span class="clip">{names ? tr("Applied: {names}", { names }) : tr("No rules applied")}</span>
      {troubled > 0 && <span class="warning">{tr("{troubled} left out", { troubled })}</span>}
      {props.usage && <span class="spent">{briefUsage(props.usage)}</span>}
    </>
  );
  return (
    <div class="receipt" role="group" aria-label={tr("Receipt")}>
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
          <span
            class={`layer-${kind}`}
            style={{ flexGrow: length }}
            title={`${LAYERS[kind]}: ${tr("{count} {character|characters}", { count: length })}`}
          />
        ))}
    </span>
  );
}

export function ReceiptDetails({ receipt, layers = [], model, usage }: Props) {
  return (
    <div class="receipt-details">
      <Entries title={tr("Applied")} entries={receipt.filter((entry) => entry.applied)} />
      <Entries title={tr("Not applied")} entries={receipt.filter((entry) => !entry.applied)} />
      <div class="stack">
        <h3>{tr("Size of each layer, in characters")}</h3>
        <Bar layers={layers} />
        <ul class="legend">
          {layers
            .filter((layer) => layer.length || layer.shown === false)
            .map(({ kind, length, shown }) => (
              <li>
                <i class={`layer-${kind}`} />
                {LAYERS[kind]}{" "}
                <span class="muted">{shown === false ? tr("on the backend") : formatNumber(length)}</span>
              </li>
            ))}
        </ul>
      </div>
      {model && (
        <div>
          <h3>{model}</h3>
          {usage && <UsageDetails usage={usage} />}
        </div>
      )}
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
                <span class="muted">
                  {[REASONS[entry.reason], entry.detail, entry.appended && tr("Sent where it came up")]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </span>
              {entry.applied && <span class="muted">{formatNumber(entry.length ?? 0)}</span>}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
