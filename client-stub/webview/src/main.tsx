import { render } from "preact";
import { startChat } from "./chat/chats";
import "./chat/unsent";
import { locale } from "./language";
import { App } from "./shell/App";
import "./shell/appearance";
import "./ui/secondClick";

document.documentElement.lang = locale;

addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.shiftKey && event.code === "KeyO") {
    event.preventDefault();
    startChat();
  }
});

render(<App />, document.getElementById("app") ?? document.body);
