import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { tr } from "../language";
import { useAction } from "../rpc/hooks";
import { discardIfSure } from "../shell/notices";
import { Button } from "./controls";
import { Dialog, type DialogProps } from "./Dialog";
import { Notice } from "./layout";

export interface FieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  disabled?: boolean;
  code?: boolean;
  type?: "password" | "date" | "number";
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a menu of values and their titles. */
  options?: readonly (readonly [string, string])[];
  suggestions?: string[];
}

export function Field({ label, hint, code, type, rows, options, suggestions, onInput, ...rest }: FieldProps) {
  const id = useId();
  const shared = {
    ...rest,
    id,
    class: code ? "code" : undefined,
    spellcheck: !code,
    "aria-describedby": hint && `${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };
  const list = suggestions && `${id}-list`;
  // Preact's types know each kind of input apart, and cannot follow a choice among them.
  const variant: object = { type, list };
  return (
    <div class={rows ? "field full" : "field"}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {options.map(([value, title]) => (
            <option value={value}>{title}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...shared} rows={rows} />
      ) : (
        <input {...shared} {...variant} step="any" autocomplete="off" />
      )}
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((value) => (
            <option value={value} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** The text of a form's fields. `bind` gives a Field its value and handler. */
export function useFields<T extends Record<string, string>>(initial: T) {
  const [values, setValues] = useState(initial);
  const bind = (name: keyof T) => ({
    value: values[name] ?? "",
    onInput: (value: string) => setValues((old) => ({ ...old, [name]: value })),
  });
  return { values, setValues, bind };
}

interface FormProps {
  submit?: string;
  onSubmit: () => Promise<unknown>;
  /** Further buttons, at the start of the last row. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** A refusal is shown in the form, which keeps what was typed. */
export function Form({ submit = tr("Save", "保存"), onSubmit, actions, children }: FormProps) {
  const { busy, error, run } = useAction();
  return (
    <form
      class="form"
      aria-busy={busy}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) run(onSubmit);
      }}
    >
      {children}
      <footer class="row">
        <Notice tone="error">{error}</Notice> <div class="row grow">{actions}</div>
        <Button kind="primary" type="submit" disabled={busy}>
          {submit}
        </Button>
      </footer>
    </form>
  );
}

export function FormDialog({ title, size, onClose, onSubmit, ...form }: FormProps & DialogProps) {
  const typed = useRef(false);
  function close() {
    if (typed.current) discardIfSure(onClose);
    else onClose();
  }
  return (
    <Dialog title={title} size={size} onClose={close}>
      <div onInput={() => (typed.current = true)}>
        <Form {...form} onSubmit={() => onSubmit().then(onClose)} />
      </div>
    </Dialog>
  );
}

export function Checkbox({ label, on, onChange }: { label: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={on} onChange={() => onChange(!on)} />
      {label}
    </label>
  );
}
