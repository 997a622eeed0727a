/** Finds TeX in Markdown: `\(…\)` and `$…$` in a line, `\[…\]` and `$$…$$` on display. */

import type { TokenizerExtension } from "marked";

export interface FormulaToken {
  type: "formula";
  raw: string;
  tex: string;
  display: boolean;
}

// Each is bounded, so that thousands of openings that never close cost little.
const BLOCK = /^ {0,3}(?:\$\$((?:(?!\$\$)[^`]){1,4000})\$\$|\\\[((?:(?!\\\])[^`]){1,4000})\\\]) *(?:\n|$)/;
const DISPLAY = /^\$\$([^`$]{1,1000})\$\$|^\\\[([^`]{1,1000}?)\\\]/;
// "$5 and $10" and "$HOME/$USER" are no formulas: a space may not be inside either dollar, nor a word after the last.
const INLINE = /^\\\(([^`]{1,1000}?)\\\)|^\$(?![\s$])([^`$\n]{1,300})(?<![\s\\])\$(?![\w{($])/;
// Nor is "$10, or 5$": words after an amount.
const PRICES = /^\$\d[^\\^_=]*( [a-z]{2,} |\p{sc=Han})[^\\^_=]*$/iu;
// Without a sign of mathematics, \[1\] is a pair of escaped brackets.
const BRACKETS = /^\\\[[^\\^_=+]*\\\]$/;

function formula(pattern: RegExp, source: string, display: boolean): FormulaToken | undefined {
  const [raw, one, other] = pattern.exec(source) ?? [];
  return raw ? { type: "formula", raw, tex: (one ?? other ?? "").trim(), display } : undefined;
}

export const formulas: TokenizerExtension[] = [
  {
    name: "formula",
    level: "block",
    start: (source) => /\n {0,3}(\$\$|\\\[) *\n/.exec(source)?.index,
    tokenizer: (source) => formula(BLOCK, source, true),
  },
  {
    name: "formula",
    level: "inline",
    start: (source) => source.indexOf("$"),
    tokenizer(source, before) {
      if (source.startsWith("$") && /[\w$]$/.test(before.at(-1)?.raw ?? "")) return undefined;
      const found = formula(DISPLAY, source, true) ?? formula(INLINE, source, false);
      return found && (PRICES.test(found.raw) || BRACKETS.test(found.raw)) ? undefined : found;
    },
  },
];
