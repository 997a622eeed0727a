import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { tr } from "../language";
import { IconButton } from "./controls";

export interface DialogProps {
  title: string;
  size?: "small" | "large";
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog. The browser keeps the focus inside it and closes it on Escape. */
export function Dialog({ title, size, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("input:enabled, textarea:enabled")?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={element} class={size} aria-labelledby={id} onClose={onClose}>
      <header class="row">
        <h2 id={id} class="grow">
          {title}
        </h2>
        <IconButton icon={X} label={tr("Close", "关闭")} onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
