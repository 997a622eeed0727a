import { Marked, type MarkedToken, type Tokenizer } from "marked";
import cjkFriendly from "marked-cjk-friendly";

// The parser searches the rest of a paragraph for each mark that never closes, so thousands of them take seconds.
// Once this many characters were searched in vain, the remaining marks show as written.
const MOST_SEARCHED_IN_VAIN = 100_000;

const marked = new Marked({ gfm: true, breaks: true }, cjkFriendly());
const { emStrong, del } = marked.defaults.tokenizer as Pick<Tokenizer, "emStrong" | "del">;
let searchedInVain = 0;

function bounded<T>(rule: (source: string, masked: string, before?: string) => T | undefined) {
  return function (this: unknown, source: string, masked: string, before?: string) {
    if (searchedInVain > MOST_SEARCHED_IN_VAIN) return undefined;
    const token = rule.call(this, source, masked, before);
    if (!token && /^[*_~]+[^\s*_~]/.test(source)) searchedInVain += source.length;
    return token;
  };
}

marked.use({ tokenizer: { emStrong: bounded(emStrong), del: bounded(del) } });

export function parse(source: string): MarkedToken[] {
  searchedInVain = 0;
  try {
    return (marked.lexer(source) as MarkedToken[]).filter((token) => token.type !== "space");
  } catch {
    // Thousands of nested quotes or lists overflow the parser's stack.
    return [{ type: "code", raw: source, text: source }];
  }
}
