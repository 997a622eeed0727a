import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./controls";
import { isComposing } from "./keys";
import { tr } from "./tr";

export interface DialogProps {
  title: string;
  size?: "small" | "large";
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog. The browser keeps the focus inside it. */
export function Dialog({ title, size, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("input:enabled, textarea:enabled")?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    // The owner decides, since it may hold unsaved text.
    event.preventDefault();
    if (!isComposing(event)) onClose();
  }
  return (
    <dialog ref={element} class={size} aria-labelledby={id} onClose={onClose} onKeyDown={onKeyDown}>
      <header class="row">
        <h2 id={id} class="grow">
          {title}
        </h2>
        <IconButton icon={X} label={tr("Close")} onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
