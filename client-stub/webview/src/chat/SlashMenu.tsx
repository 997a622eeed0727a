import type { SlashCommand } from "pillion-client";
import { useEffect, useId, useState } from "preact/hooks";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { navigate } from "../shell/navigation";
import { isPlainEnter } from "../ui/keys";
import { startChat } from "./chats";
import * as draft from "./draft";
import { tr } from "./tr";

type Command = Omit<SlashCommand, "source"> & { run?: () => void };

const PAGE_COMMANDS: Command[] = [
  { name: "new", description: tr("Start a new chat"), run: startChat },
  { name: "rules", description: tr("Edit your rules"), run: () => navigate("rules") },
];
const MOST_SHOWN = 50;

function choose(command: Command): void {
  draft.text.value = command.run ? "" : `/${command.name} `;
  command.run?.();
  draft.focusComposer();
}

function matching(commands: Command[], typed: string): Command[] {
  const place = (command: Command) => command.name.toLowerCase().indexOf(typed);
  const found = commands.filter((command) => place(command) >= 0);
  const rank = (command: Command) => (command.name.toLowerCase() === typed ? -1 : place(command));
  return found.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN);
}

/** The commands that fit what follows a leading slash. `handle` says whether it used the key. */
export function useSlashMenu() {
  const id = useId();
  const typed = /^\/(\S*)$/.exec(draft.text.value)?.[1]?.toLowerCase();
  const wanted = typed !== undefined;
  const { data } = useQuery(async () => (wanted ? sidecar.call("listSlashCommands", {}) : undefined), [wanted]);
  const [cursor, setCursor] = useState({ typed, place: 0, closed: false });
  const { place, closed } = cursor.typed === typed ? cursor : { place: 0, closed: false };
  const commands = wanted && !closed ? matching([...(data?.commands ?? []), ...PAGE_COMMANDS], typed) : [];
  const selected = commands[place];
  useEffect(() => document.getElementById(`${id}-${place}`)?.scrollIntoView({ block: "nearest" }), [place]);

  function handle(event: KeyboardEvent): boolean {
    if (!selected) return false;
    const step = { ArrowDown: 1, ArrowUp: commands.length - 1 }[event.key];
    if (step !== undefined) setCursor({ typed, place: (place + step) % commands.length, closed });
    else if (event.key === "Escape") setCursor({ typed, place, closed: true });
    else if (isPlainEnter(event) || (event.key === "Tab" && !event.shiftKey)) choose(selected);
    else return false;
    return true;
  }

  const menu = selected && (
    <ul id={id} class="menu slash-menu" role="listbox" aria-label={tr("Commands")}>
      {commands.map((command, index) => (
        <li id={`${id}-${index}`} role="option" aria-selected={index === place} onClick={() => choose(command)}>
          <span class="tool-name">/{command.name}</span>
          <span class="muted clip">{[command.hint, command.description].filter(Boolean).join(" · ")}</span>
        </li>
      ))}
    </ul>
  );
  const attributes = selected && { "aria-controls": id, "aria-activedescendant": `${id}-${place}` };
  return { menu, attributes, handle };
}
