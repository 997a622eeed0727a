import type { Shortcut } from "pillion-client";
import { Plus, X } from "lucide-preact";
import { Button, IconButton } from "../ui/controls";
import { Field } from "../ui/forms";
import { tr } from "./tr";

// A form holds texts. These separators cannot be typed, and leave the text legible where a conflict shows it.
const [LINE, PARAGRAPH] = ["\u2028", "\u2029"];

export const writeShortcuts = (shortcuts: Shortcut[]) =>
  shortcuts
    .map(({ command, title = "", prompt = "" }) =>
      [command, title, prompt].map((part) => part.replace(/[\u2028\u2029]/g, "\n")).join(LINE),
    )
    .join(PARAGRAPH);

export const readShortcuts = (text: string): Shortcut[] =>
  (text ? text.split(PARAGRAPH) : []).map((written) => {
    const [command = "", title, prompt] = written.split(LINE);
    return { command, title, prompt };
  });

export function Shortcuts({ name, value, onInput }: { name: string; value: string; onInput: (text: string) => void }) {
  const shortcuts = readShortcuts(value);
  const change = (changed: Shortcut[]) => onInput(writeShortcuts(changed));
  return (
    <>
      {/* Gives the form a label for them all. */}
      <label hidden>
        {tr("Shortcuts")}
        <input name={name} />
      </label>
      {shortcuts.map((shortcut, place) => {
        const bind = (part: "command" | "title" | "prompt") => ({
          value: shortcut[part] ?? "",
          onInput: (text: string) => change(shortcuts.with(place, { ...shortcut, [part]: text })),
        });
        return (
          <div class="panel padded shortcut">
            <div class="pair">
              <Field label={tr("Slash command")} required code {...bind("command")} />
              <Field label={tr("Title of its card")} {...bind("title")} />
              <Field label={tr("Message that it sends")} rows={2} {...bind("prompt")} />
            </div>
            <IconButton
              icon={X}
              label={tr("Remove this shortcut")}
              onClick={() => change(shortcuts.toSpliced(place, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={Plus} onClick={() => change([...shortcuts, { command: "" }])}>
          {tr("Add a shortcut")}
        </Button>
      </div>
    </>
  );
}
