/**
 * Turns Markdown's tokens into elements. No markup is ever parsed, so HTML in the text shows as text; an image becomes
 * a link, so nothing loads; and a link can only lead to the web or to mail.
 */

import { Image } from "lucide-preact";
import type { MarkedToken, Token, Tokens } from "marked";
import { h, type ComponentChild } from "preact";
import { Link } from "../ui/layout";
import { CodeBlock } from "./CodeBlock";
import { Diagram } from "./Diagram";
import { Formula } from "./Formula";
import type { FormulaToken } from "./formulas";
import { tr } from "./tr";

const DEEPEST = 32;

export const elements = (tokens: Token[], depth = 0): ComponentChild[] =>
  tokens.map((token, place) => {
    if (token.type === "escape") return escaped(token.raw, tokens.slice(Math.max(0, place - 8), place));
    return depth > DEEPEST ? token.raw : element(token as Parameters<typeof element>[0], depth + 1);
  });

/** A backslash goes only where it keeps a mark from being Markdown, and never in a Windows path. */
function escaped(raw: string, before: Token[]): string {
  const word =
    before
      .map((token) => token.raw.slice(-200))
      .join("")
      .split(/\s/)
      .at(-1) ?? "";
  if (/\b[a-z]:\\|%\\|^\.\.?\\|\\[\p{L}\d]/iu.test(word + raw)) return raw;
  const isMark = /[*_`~[\]<>|#$&]/.test(raw) || (/^\d+$/.test(word) && /[.)]/.test(raw)) || (!word && /[-+]/.test(raw));
  return isMark ? raw.slice(1) : raw;
}

function fenced({ text, lang, raw }: Tokens.Code): ComponentChild {
  const language = lang?.split(/[\s:{]/)[0] ?? "";
  const isClosed = /\n\s*(```|~~~)[`~]*\s*$/.test(raw);
  if (isClosed && language === "mermaid") return <Diagram source={text} />;
  if (isClosed && language === "math") return <Formula raw={text} tex={text} display />;
  return <CodeBlock code={text} language={language} />;
}

const withEntities = (text: string) =>
  text.replace(/&#?\w{1,32};/g, (entity) =>
    new DOMParser().parseFromString(`.${entity}`, "text/html").body.textContent.slice(1),
  );

function element(token: Exclude<MarkedToken, Tokens.Escape> | FormulaToken, depth: number): ComponentChild {
  const inside = (parent: { tokens: Token[] }) => elements(parent.tokens, depth);
  const cells = (row: Tokens.TableCell[]) =>
    row.map((cell) => h(cell.header ? "th" : "td", { class: cell.align ?? undefined }, inside(cell)));
  switch (token.type) {
    case "paragraph":
      return <p dir="auto">{inside(token)}</p>;
    case "heading":
      // The page has its own first and second levels.
      return h(`h${Math.min(token.depth + 2, 6)}`, null, inside(token));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inside(token));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{elements(token.items, depth)}</ol>
      ) : (
        <ul>{elements(token.items, depth)}</ul>
      );
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{inside(token)}</li>;
    case "checkbox":
      return <input type="checkbox" aria-label={tr("Done")} checked={token.checked} disabled />;
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <table>
            <thead>
              <tr>{cells(token.header)}</tr>
            </thead>
            <tbody>
              {token.rows.map((row) => (
                <tr>{cells(row)}</tr>
              ))}
            </tbody>
          </table>
        </div>
      );
    case "code":
      return fenced(token);
    case "formula":
      return <Formula {...token} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Link href={withEntities(token.href)}>{inside(token)}</Link>;
    case "image":
      return (
        <Link href={withEntities(token.href)}>
          <Image size={14} /> {token.text || tr("Image")}
        </Link>
      );
    case "def":
      return (
        <p class="muted small">
          [{token.tag}] <Link href={token.href}>{token.href}</Link>
        </p>
      );
    case "text":
      return token.tokens ? elements(token.tokens, depth) : withEntities(token.text);
    case "html":
      if (token.block) return <p class="lines">{token.text.trimEnd()}</p>;
      // Models write this one in table cells, which have no other way to break a line.
      return /^<br\s*\/?>$/i.test(token.text) ? <br /> : token.text;
    case "space":
      return null;
  }
}
