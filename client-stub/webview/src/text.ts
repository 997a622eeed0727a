/** The length that the sidecar counts: code points. */
export const lengthOf = (text: string) => Array.from(text).length;

export const fileName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;

const trimmed = (parts: string[]) => parts.map((part) => part.trim()).filter(Boolean);

export const splitLines = (text: string) => trimmed(text.split("\n"));

/** Items typed with commas between them, Western or Chinese. One in brackets, as in `run_command(cut -d, *)`, stays. */
export function splitList(text: string): string[] {
  const items: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(/[(),，、]/g)) {
    if (mark === "(") depth++;
    else if (mark === ")") depth = Math.max(0, depth - 1);
    else if (!depth) {
      items.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return trimmed([...items, text.slice(start)]);
}

export const toggled = <T>(items: T[], item: T) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
