import { effect, signal } from "@preact/signals";
import { editor, remembered } from "../host";
import { sidecar } from "../rpc/sidecar";

const PAGES = ["chat", "history", "rules", "records", "skills", "mcp", "settings"] as const;

export type PageName = (typeof PAGES)[number];

export const page = remembered<PageName>("page", "chat");

export function navigate(name: string): void {
  page.value = PAGES.find((known) => known === name) ?? "chat";
}

sidecar.on("host/navigate", (params) => navigate(params.page));

if (!editor) {
  const inAddress = () => location.hash.slice(1) || "chat";
  navigate(inAddress());
  addEventListener("hashchange", () => navigate(inAddress()));
  effect(() => {
    if (page.value !== inAddress()) history.pushState(null, "", `#${page.value}`);
  });
}

const sidebarFits = matchMedia("(min-width: 800px)");
export const wide = signal(sidebarFits.matches);
sidebarFits.addEventListener("change", () => (wide.value = sidebarFits.matches));
