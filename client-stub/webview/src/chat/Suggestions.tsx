/** The menu over the message box: commands after a leading `/`, and files after an `@`. */

import type { SlashCommand } from "pillion-client";
import type { RefObject } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { navigate } from "../shell/navigation";
import { fileName } from "../text";
import { isPlainEnter } from "../ui/keys";
import { current, startChat } from "./chats";
import * as draft from "./draft";
import { tr } from "./tr";
import { summarise } from "./Usage";

interface Suggestion {
  title: string;
  note: string;
  /** Takes the place of what was typed. */
  text: string;
  run?: () => void;
}

type Command = Omit<SlashCommand, "source"> & { run?: () => void };

const PAGE_COMMANDS: Command[] = [
  { name: "new", description: tr("Start a new chat"), run: startChat },
  { name: "rules", description: tr("Edit your rules"), run: () => navigate("rules") },
  { name: "compact", description: tr("Summarise the conversation"), run: () => summarise(current.value) },
];
const MOST_SHOWN = 50;
// Chinese puts no space before the sign, while an address has a letter there.
const MENTION = /(?<![\w.+@-])@[^\s@]*$/;

function useCommands(typed?: string): Suggestion[] {
  const wanted = typed !== undefined;
  const { data } = useQuery(async () => (wanted ? sidecar.listSlashCommands() : undefined), [wanted]);
  if (!wanted) return [];
  const place = ({ name }: Command) => name.toLowerCase().indexOf(typed.toLowerCase());
  const rank = (command: Command) => (command.name.toLowerCase() === typed.toLowerCase() ? -1 : place(command));
  return [...((data?.commands ?? []) as Command[]), ...PAGE_COMMANDS]
    .filter((command) => place(command) >= 0)
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, MOST_SHOWN)
    .map(({ name, hint, description, run }) => {
      const note = [hint, description].filter(Boolean).join(" · ");
      return { title: `/${name}`, note, text: run ? "" : `/${name} `, run };
    });
}

function useFiles(query?: string): { files: Suggestion[]; stale: boolean } {
  const { data, error } = useQuery(
    async () =>
      query === undefined ? undefined : { query, ...(await sidecar.findFiles({ query, limit: MOST_SHOWN })) },
    [query],
  );
  if (query === undefined || error) return { files: [], stale: false };
  const files = (data?.files ?? []).map(({ uri, path }) => {
    const title = fileName(path) + (path.endsWith("/") ? "/" : "");
    return { title, note: path.slice(0, -title.length), text: `@${path} `, run: () => draft.attach([{ uri }]) };
  });
  return { files, stale: data?.query !== query };
}

/** `handle` says whether it used the key. */
export function useSuggestions(box: RefObject<HTMLTextAreaElement | null>) {
  const id = useId();
  const text = draft.text.value;
  const caret = box.current?.value === text ? box.current.selectionStart : text.length;
  const command = /^\/\S*$/.exec(text)?.[0];
  const mention = command ? undefined : MENTION.exec(text.slice(Math.max(0, caret - 300), caret))?.[0];
  const typed = command ?? mention ?? "";
  const [commands, { files, stale }] = [useCommands(command?.slice(1)), useFiles(mention?.slice(1))];
  const [cursor, setCursor] = useState({ typed, place: 0, closed: false });
  const { place, closed } = cursor.typed === typed ? cursor : { place: 0, closed: false };
  const shown = closed ? [] : [...commands, ...files];
  const selected = shown[place];
  useEffect(() => document.getElementById(`${id}-${place}`)?.scrollIntoView({ block: "nearest" }), [place]);

  const [takenAt, setTakenAt] = useState<string>();
  useEffect(() => {
    if (stale || takenAt === undefined) return;
    if (takenAt === typed && selected) choose(selected);
    setTakenAt(undefined);
  }, [stale, takenAt]);

  function choose(suggestion: Suggestion): void {
    const end = command ? text.length : caret;
    // Through the box, which leaves the caret after the choice.
    box.current?.setRangeText(suggestion.text, end - typed.length, end, "end");
    draft.text.value = box.current?.value ?? text;
    suggestion.run?.();
    draft.focusComposer();
  }

  function handle(event: KeyboardEvent): boolean {
    const takes = isPlainEnter(event) || (event.key === "Tab" && !event.shiftKey);
    if (takes && stale && !closed) {
      // The files in view are those of fewer letters, so the key waits for the right ones.
      setTakenAt(typed);
      return true;
    }
    if (!selected) return false;
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (step !== undefined) setCursor({ typed, place: (place + step) % shown.length, closed });
    else if (event.key === "Escape") setCursor({ typed, place, closed: true });
    else if (takes) choose(selected);
    else return false;
    return true;
  }

  const menu = selected && (
    <ul id={id} class="menu suggestions" role="listbox" aria-label={command ? tr("Commands") : tr("Files")}>
      {shown.map((suggestion, index) => (
        <li
          key={suggestion.title + suggestion.note}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === place}
          onClick={() => choose(suggestion)}
        >
          <span class="tool-name clip">{suggestion.title}</span>
          <span class="muted clip">{suggestion.note}</span>
        </li>
      ))}
    </ul>
  );
  const attributes = selected && { "aria-controls": id, "aria-activedescendant": `${id}-${place}` };
  return { menu, attributes, handle };
}
