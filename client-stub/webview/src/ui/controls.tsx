import { Check, Copy, Search, type LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { attempt } from "../shell/notices";
import { tr } from "./tr";

type ButtonProps = Pick<ButtonHTMLAttributes, "onClick" | "disabled" | "type" | "title" | "children" | "aria-pressed">;

export function Button({
  kind,
  icon: Icon,
  children,
  ...rest
}: ButtonProps & { kind?: "primary" | "danger" | "quiet"; icon?: LucideIcon }) {
  return (
    <button type="button" class={`button ${kind ?? ""}`} {...rest}>
      {Icon && <Icon size={14} />}
      {children}
    </button>
  );
}

export function IconButton({ icon: Icon, label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon size={15} />
    </button>
  );
}

const COPIED_MS = 1500;

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? tr("Copied") : label} onClick={() => attempt(copy)} />
  );
}

/** Shows the sidecar's state, so it moves only once the change has been made. */
export function Switch(props: { label: string; on: boolean; onChange: (on: boolean) => Promise<unknown> }) {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-label={props.label}
      aria-checked={props.on}
      onClick={() => attempt(() => props.onChange(!props.on))}
    />
  );
}

export function SearchBox(props: { label: string; value: string; onInput: (value: string) => void }) {
  return (
    <div class="search">
      <Search size={14} />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        maxLength={1000}
        value={props.value}
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
    </div>
  );
}

interface ChoicesProps<T> {
  label: string;
  options: readonly (readonly [T, ComponentChildren])[];
  value: T;
  onChange: (value: T) => void;
  look?: "chips" | "segments";
  children?: ComponentChildren;
}

/** One of a few options, all in view. */
export function Choices<T>({ label, options, value, onChange, look = "chips", children }: ChoicesProps<T>) {
  return (
    <div class={look} role="group" aria-label={label}>
      {options.map(([option, title]) => (
        <button type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
      {children}
    </div>
  );
}
