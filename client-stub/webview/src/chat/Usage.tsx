/** Tokens, the cached share, how full the window is, and cost. The sidecar does all the sums. */

import { Gauge } from "lucide-preact";
import type { Usage } from "pillion-client";
import { Failure } from "pillion-client";
import { formatNumber, locale } from "../language";
import { attempt, say } from "../shell/notices";
import { Button } from "../ui/controls";
import type { Chat } from "./chat";
import { model } from "./draft";
import { Picker } from "./Picker";
import { tr } from "./tr";

const shares = new Intl.NumberFormat(locale, { style: "percent" });
const brief = new Intl.NumberFormat(locale, { notation: "compact" });

function dollars(cost: number): string {
  const digits = cost && cost < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return cost.toLocaleString(locale, { style: "currency", currency: "USD", ...digits });
}

const tokens = ({ inputTokens = 0, outputTokens = 0 }: Usage) =>
  tr("{amount} tokens", { amount: brief.format(inputTokens + outputTokens) });

const fullness = ({ usedTokens, contextTokens }: Usage) =>
  usedTokens && contextTokens ? shares.format(usedTokens / contextTokens) : undefined;

const withCost = (text: string, { cost }: Usage) => (cost === undefined ? text : `${text} · ${dollars(cost)}`);

export const briefUsage = (usage: Usage) => withCost(tokens(usage), usage);

export function UsageDetails({ usage }: { usage: Usage }) {
  const { inputTokens = 0, outputTokens = 0, cachedTokens, usedTokens, contextTokens, cost } = usage;
  const full = fullness(usage);
  const rows = [
    [tr("Tokens in"), formatNumber(inputTokens)],
    [tr("From the cache"), cachedTokens && inputTokens && shares.format(cachedTokens / inputTokens)],
    [tr("Tokens out"), formatNumber(outputTokens)],
    [tr("Window in use"), full && `${formatNumber(usedTokens ?? 0)} / ${formatNumber(contextTokens ?? 0)} · ${full}`],
    [tr("Cost"), cost !== undefined && dollars(cost)],
  ];
  return (
    <dl class="usage">
      {rows
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt> <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function summarise(chat: Chat): void {
  attempt(async () => {
    if (chat.busy) throw new Error(tr("Wait for the reply, or stop it first."));
    if (!chat.title.value) throw new Error(tr("There is nothing to summarise yet."));
    try {
      await chat.summarise(model.value || undefined);
      say({ text: tr("Summarised. The messages stay here, and the model gets the summary in their place.") });
    } catch (error) {
      if (Failure.from(error).kind !== "cancelled") throw error;
    }
  });
}

export function ConversationUsage({ chat }: { chat: Chat }) {
  const usage = chat.usage.value;
  if (!usage) return null;
  return (
    <Picker label={tr("Usage")} icon={Gauge} value={withCost(fullness(usage) ?? tokens(usage), usage)}>
      {(close) => (
        <div class="stack">
          <h3>{tr("This conversation")}</h3>
          <UsageDetails usage={usage} />
          <Button
            disabled={chat.busy}
            onClick={() => {
              close();
              summarise(chat);
            }}
          >
            {tr("Summarise the conversation")}
          </Button>
        </div>
      )}
    </Picker>
  );
}
