/** Headers and variables. The page never sees their stored values, so it can only add, replace or remove one. */

import { splitLines, toggled } from "../text";
import { Checkbox, Field, type FieldProps } from "../ui/forms";
import { tr } from "./tr";

type Bound = Pick<FieldProps, "name" | "value" | "onInput">;

/** Lines of a name, the separator and a value. */
export function readPairs(text: string, separator: string, label: string): Record<string, string> | undefined {
  const entries = text.split("\n").flatMap((typed, index) => {
    const line = typed.trim();
    const place = line.indexOf(separator);
    if (!line) return [];
    if (place > 0) return [[line.slice(0, place).trim(), line.slice(place + 1).trim()] as const];
    throw new Error(
      tr("{label}: line {index} needs a name, “{separator}” and a value.", { label, index: index + 1, separator }),
    );
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** `removed` holds a name on each line. */
export function Secrets(props: { label: string; example: string; stored?: string[]; typed: Bound; removed: Bound }) {
  const { label, example, stored = [], typed, removed } = props;
  const names = splitLines(removed.value);
  return (
    <div class="stack secrets">
      <Field
        label={label}
        hint={
          stored.length
            ? tr("Stored and hidden: {names}. A line here adds one, or replaces the one of that name.", {
                names: stored.join(", "),
              })
            : tr("One per line, such as {example}", { example })
        }
        rows={2}
        code
        {...typed}
      />
      {stored.map((name) => (
        <Checkbox
          key={name}
          label={tr("Remove {name}", { name })}
          on={names.includes(name)}
          onChange={() => removed.onInput(toggled(names, name).join("\n"))}
        />
      ))}
    </div>
  );
}
