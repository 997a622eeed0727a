/** The length that the sidecar counts: code points. */
export const lengthOf = (text: string) => Array.from(text).length;

export const fileName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;

const trimmed = (parts: string[]) => parts.map((part) => part.trim()).filter(Boolean);

export const splitLines = (text: string) => trimmed(text.split("\n"));

/** Items typed with commas between them, Western or Chinese. */
export const splitList = (text: string) => trimmed(text.split(/[,，、]/));

export const toggled = <T>(items: T[], item: T) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
