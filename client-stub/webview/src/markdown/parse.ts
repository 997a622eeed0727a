import { Marked, type MarkedToken, type Tokenizer, type TokenizerExtension } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { formulas } from "./formulas";

// The parser searches the rest of a paragraph for each mark that never closes, so thousands of them take seconds.
// Once this many characters were searched in vain, the remaining marks show as written.
const MOST_SEARCHED_IN_VAIN = 100_000;

const marked = new Marked({ gfm: true, breaks: true }, cjkFriendly());
const { emStrong, del, url } = marked.defaults.tokenizer as Pick<Tokenizer, "emStrong" | "del" | "url">;
let searchedInVain = 0;

function bounded<T>(rule: (source: string, masked: string, before?: string) => T | undefined) {
  return function (this: unknown, source: string, masked: string, before?: string) {
    if (searchedInVain > MOST_SEARCHED_IN_VAIN) return undefined;
    const token = rule.call(this, source, masked, before);
    if (!token && /^[*_~]+[^\s*_~]/.test(source)) searchedInVain += source.length;
    return token;
  };
}

/** A single star between numbers or names multiplies, as in 2*3*4. */
function emphasis(this: unknown, source: string, masked: string, before?: string) {
  const multiplies = /[a-z\d]/i.test(before ?? "") && /^\*[a-z\d(]/i.test(source);
  return multiplies ? undefined : emStrong.call(this, source, masked, before);
}

/** The marks of `__init__.py` and of a glob belong to the name. */
const names: TokenizerExtension = {
  name: "name",
  level: "inline",
  tokenizer(source, before) {
    const inPath = before.at(-1)?.raw.endsWith("/") ? /^\*\*?(?=\/|\.\w)/.exec(source) : null;
    const [raw] = inPath ?? /^__[a-z][a-z\d]*(?:_[a-z\d]+)*__|^\*\*(?=\/\*)/.exec(source) ?? [];
    return raw ? { type: "text", raw, text: raw } : undefined;
  },
};

/** A single tilde is a range, as in 3~5 天, or a home folder. */
function strikeThrough(this: unknown, source: string, masked: string, before?: string) {
  return source.startsWith("~~") ? del.call(this, source, masked, before) : undefined;
}

/** Chinese puts no space after an address. It ends at full-width punctuation, or at a word that follows its host. */
function bareAddress(this: unknown, source: string) {
  const token = url.call(this, source);
  const address =
    token && /^(\w+:\/\/)?[\w.:-]+(?=\p{sc=Han})|^[^，。、；：！？（）【】《》「」“”‘’…]+/u.exec(token.raw)?.[0];
  return address ? url.call(this, address) : undefined;
}

marked.use({
  extensions: [...formulas, names],
  tokenizer: { emStrong: bounded(emphasis), del: bounded(strikeThrough), url: bareAddress },
});

export function parse(source: string): MarkedToken[] {
  searchedInVain = 0;
  try {
    return (marked.lexer(source) as MarkedToken[]).filter((token) => token.type !== "space");
  } catch {
    // Thousands of nested quotes or lists overflow the parser's stack.
    return [{ type: "code", raw: source, text: source }];
  }
}
