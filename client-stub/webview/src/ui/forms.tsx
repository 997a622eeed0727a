import { Failure } from "pillion-client";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { describeFault, faultsOf } from "../rpc/failures";
import { useAction } from "../rpc/hooks";
import { discardIfSure } from "../shell/notices";
import { Button } from "./controls";
import { Dialog, type DialogProps } from "./Dialog";
import { Notice } from "./layout";
import { tr } from "./tr";
import { ChangedElsewhere, type FormState, type Submitted } from "./useForm";

export interface FieldProps {
  label: string;
  name?: string;
  value: string;
  onInput: (value: string) => void;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  disabled?: boolean;
  code?: boolean;
  type?: "password" | "date" | "time" | "number";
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

interface FormProps<T extends Record<string, string>> {
  form: FormState<T>;
  submit?: string;
  onSubmit: (submitted: Submitted<T>) => Promise<unknown>;
  /** After a save, once the draft is gone. */
  onDone?: () => void;
  /** Further buttons, at the start of the last row. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** Names the fields that a refusal is about as the form labels them. */
function explain(error: unknown, element: HTMLFormElement): string {
  const fields = [...element.querySelectorAll<HTMLInputElement>("[name]")];
  const labelOf = (...names: string[]) => fields.find(({ name }) => names.includes(name))?.labels?.[0]?.textContent;
  if (error instanceof ChangedElsewhere) {
    const lines = Object.entries(error.theirs).map(([name, text]) =>
      tr("“{label}” was changed elsewhere, to: {text}", { label: labelOf(name) ?? name, text: text || tr("(empty)") }),
    );
    return [...lines, tr("Nothing was saved. Save again to replace that with yours.")].join("\n");
  }
  const failure = Failure.from(error);
  const faults = faultsOf(failure).map((fault) => describeFault(fault, labelOf(fault.path.join("."), ...fault.path)));
  return [...new Set(faults)].join("\n") || failure.message;
}

/** A refusal is shown in the form, which keeps what was typed. */
export function Form<T extends Record<string, string>>(props: FormProps<T>) {
  const { form, submit = tr("Save"), onSubmit, onDone, actions, children } = props;
  const { busy, error, run } = useAction();
  async function save(element: HTMLFormElement) {
    try {
      await form.save(onSubmit);
    } catch (cause) {
      throw new Error(explain(cause, element), { cause });
    }
    onDone?.();
  }
  return (
    <form
      class="form"
      aria-busy={busy}
      onSubmit={(event) => {
        event.preventDefault();
        run(() => save(event.currentTarget));
      }}
    >
      {children}
      <footer class="row">
        <Notice tone="error">{error}</Notice> <div class="row grow">{actions}</div>
        {form.dirty && (
          <Button kind="quiet" onClick={() => discardIfSure(form.discard)}>
            {tr("Discard changes")}
          </Button>
        )}
        <Button kind="primary" type="submit" disabled={busy}>
          {submit}
        </Button>
      </footer>
    </form>
  );
}

export function FormDialog<T extends Record<string, string>>(props: Omit<FormProps<T>, "onDone"> & DialogProps) {
  const { title, size, onClose, ...rest } = props;
  function discard() {
    rest.form.discard();
    onClose();
  }
  return (
    <Dialog title={title} size={size} onClose={() => (rest.form.dirty ? discardIfSure(discard) : discard())}>
      <Form {...rest} onDone={onClose} />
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
