/** Between a provider and the texts of its form. */

import type { ModelPrice, ProviderFields, ProviderInfo, ProviderPreset } from "pillion-client";
import { splitLines } from "../text";
import { readPairs } from "./Secrets";
import { tr } from "./tr";

const NUMBERS = ["contextTokens", "maxOutputTokens", "timeoutSeconds"] as const;

function writePrices(prices: ProviderInfo["prices"] = {}): string {
  const line = ({ input, output, cacheRead, cacheWrite }: ModelPrice) =>
    [input, output, cacheRead, cacheWrite].join(", ").replace(/[, ]+$/, "");
  return Object.entries(prices)
    .map(([model, price]) => `${model} = ${line(price)}`)
    .join("\n");
}

function readPrices(text: string): ProviderInfo["prices"] {
  const entries = Object.entries(readPairs(text, "=", tr("Prices")) ?? {}).map(([model, numbers]) => {
    const dollars = numbers.split(/[,，、]/).map((each) => (each.trim() ? Number(each.replace("$", "")) : undefined));
    const [input, output, cacheRead, cacheWrite, ...rest] = dollars;
    const sound = dollars.every((each = 0) => Number.isFinite(each) && each >= 0);
    if (input === undefined || output === undefined || rest.length || !sound) {
      throw new Error(tr("Prices: {model} needs two to four numbers, with commas between them.", { model }));
    }
    return [model, { input, output, cacheRead, cacheWrite }] as const;
  });
  return Object.fromEntries(entries);
}

/** Of a stored provider, or of the preset that a new one begins from. */
export function textsOf(start: ProviderInfo | ProviderPreset, isDefault: boolean) {
  const stored: Partial<ProviderInfo> = start;
  return {
    name: "freeName" in start ? start.freeName : start.name,
    kind: start.kind as string,
    baseUrl: start.baseUrl ?? "",
    model: stored.model ?? "",
    apiKey: "",
    apiKeyEnv: stored.apiKeyEnv ?? "",
    removeKey: "",
    keepKey: "",
    headers: "",
    removeHeaders: "",
    contextTokens: String(stored.contextTokens ?? ""),
    maxOutputTokens: String(stored.maxOutputTokens ?? ""),
    timeoutSeconds: String(stored.timeoutSeconds ?? ""),
    prices: writePrices(stored.prices),
    makeDefault: isDefault ? "on" : "",
  };
}

export type ProviderTexts = ReturnType<typeof textsOf>;

/** A stored provider gets only what was changed. */
export function fieldsOf(values: ProviderTexts, changes: Partial<ProviderTexts>, create: boolean): ProviderFields {
  const { kind, baseUrl } = create ? values : changes;
  const apiKey = changes.apiKey?.trim() || (changes.removeKey ? "" : undefined);
  const removed = splitLines(values.removeHeaders).map((name) => [name, ""] as const);
  const numbers = NUMBERS.filter((name) => changes[name]).map((name) => [name, Number(changes[name])] as const);
  return {
    name: values.name.trim(),
    create,
    kind: kind as ProviderInfo["kind"] | undefined,
    baseUrl: baseUrl?.trim(),
    model: changes.model?.trim(),
    apiKey,
    apiKeyEnv: changes.apiKeyEnv?.trim(),
    keepKey: Boolean(changes.baseUrl && changes.keepKey),
    headers: { ...Object.fromEntries(removed), ...readPairs(values.headers, ":", tr("Headers")) },
    ...Object.fromEntries(numbers),
    prices: changes.prices ? readPrices(changes.prices) : undefined,
    clear: [...NUMBERS.filter((name) => changes[name] === ""), ...("prices" in changes ? ["prices" as const] : [])],
  };
}
