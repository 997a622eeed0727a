import { effect } from "@preact/signals";
import { editor, remembered } from "../host";

export const theme = remembered<"system" | "light" | "dark">("theme", "system", "browser");

effect(() => {
  document.documentElement.dataset.theme = editor ? "editor" : theme.value;
});
