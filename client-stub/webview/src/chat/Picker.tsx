import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { isComposing } from "../ui/keys";
import { focusComposer } from "./draft";

interface PickerProps {
  label: string;
  icon: LucideIcon;
  value: string;
  children: (close: () => void) => ComponentChildren;
}

/** A button that shows a value, and opens a menu. */
export function Picker({ label, icon: Icon, value, children }: PickerProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!open) return;
    const listening = new AbortController();
    const closeIfOutside = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) setOpen(false);
    };
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, closeIfOutside, listening);
    return () => listening.abort();
  }, [open]);
  function close() {
    setOpen(false);
    focusComposer();
  }
  return (
    <div
      class="picker"
      ref={root}
      onKeyDown={(event) => {
        if (event.key === "Escape" && !isComposing(event)) close();
      }}
    >
      <button aria-label={`${label}: ${value}`} title={label} aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon size={14} />
        <span class="clip">{value}</span>
      </button>
      {open && (
        <div class="menu" role="group" aria-label={label}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
