import { CircleAlert, Info, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

interface Titled {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, about, actions, children }: Titled) {
  return (
    <div class="page">
      <div class="column">
        <header class="heading">
          <h1>{title}</h1>
          <div class="row">{actions}</div>
          {about && <p>{about}</p>}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Section({ title, about, actions, children }: Titled) {
  const id = useId();
  return (
    <section class="stack" aria-labelledby={id}>
      <header class="heading">
        <h2 id={id}>{title}</h2>
        <div class="row">{actions}</div>
        {about && <p>{about}</p>}
      </header>
      {children}
    </section>
  );
}

const NOTICE_ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

/** The sidecar's messages put a command between backticks. */
export const withCommands = (message: string) =>
  message.split(/`([^`\n]+)`/).map((part, place) => (place % 2 ? <code>{part}</code> : part));

/** Shows nothing when it has nothing to say. */
export function Notice(props: {
  tone?: keyof typeof NOTICE_ICONS;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { tone = "info", actions, children } = props;
  const Icon = NOTICE_ICONS[tone];
  if (!children) return null;
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "status"}>
      <Icon size={15} />
      <div class="notice-text">{typeof children === "string" ? withCommands(children) : children}</div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export type Tone = "good" | "warning" | "error";

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Empty({ icon: Icon, children }: { icon: LucideIcon; children: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon size={22} />
      <p>{children}</p>
    </div>
  );
}

/** Its content is built only while it is open, which keeps long conversations light. */
export function Fold(props: { class?: string; summary: ComponentChildren; children: () => ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class={`fold ${props.class ?? ""}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="fold-body">{props.children()}</div>}
    </details>
  );
}

/** Leads only to the web or to mail. Any other address shows as text. */
export function Link({ href, children }: { href: string; children: ComponentChildren }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 32 32" aria-hidden="true">
      <rect width="32" height="32" rx="9" />
      <g>
        <path d="M11 24V8.5h5.5a4.75 4.75 0 0 1 0 9.5H11" />
        <path d="M21 24h1.5" opacity=".7" />
      </g>
    </svg>
  );
}
