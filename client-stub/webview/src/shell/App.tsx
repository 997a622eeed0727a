import { BookOpen, History, MessageSquare, Plug, ScrollText, Settings, Sparkles, SquarePen } from "lucide-preact";
import { useErrorBoundary } from "preact/hooks";
import { WaitingElsewhere } from "../chat/Approval";
import { ChatPage } from "../chat/ChatPage";
import { startChat } from "../chat/chats";
import { HistoryList, HistoryPage } from "../chat/History";
import { editor } from "../host";
import { draftsLoaded } from "../kept";
import { McpPage } from "../mcp/McpPage";
import { RecordsPage } from "../records/RecordsPage";
import { Failure } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { RulesPage } from "../rules/RulesPage";
import { SettingsPage } from "../settings/SettingsPage";
import { SkillsPage } from "../skills/SkillsPage";
import { Button } from "../ui/controls";
import { Logo, Notice } from "../ui/layout";
import { navigate, page, wide, type PageName } from "./navigation";
import { Overlays } from "./Overlays";
import { tr } from "./tr";

const VIEWS = {
  chat: { title: tr("Chat"), icon: MessageSquare, view: ChatPage },
  history: { title: tr("History"), icon: History, view: HistoryPage },
  rules: { title: tr("Rules"), icon: ScrollText, view: RulesPage },
  records: { title: tr("Records"), icon: BookOpen, view: RecordsPage },
  skills: { title: tr("Skills"), icon: Sparkles, view: SkillsPage },
  mcp: { title: tr("MCP servers"), icon: Plug, view: McpPage },
  settings: { title: tr("Settings"), icon: Settings, view: SettingsPage },
} satisfies Record<PageName, unknown>;

export function App() {
  const started = draftsLoaded.value;
  const newChat = tr("New chat");
  return (
    <div class={wide.value ? "app wide" : "app narrow"}>
      <aside class="sidebar">
        <div class="brand">
          <Logo /> Pillion
        </div>
        <button class="new-chat" title={newChat} onClick={startChat}>
          <SquarePen size={16} />
          <span class="label">{newChat}</span>
        </button>
        <nav aria-label={tr("Pages")}>
          {Object.entries(VIEWS)
            .filter(([name]) => name !== "history" || !wide.value)
            .map(([name, { title, icon: Icon }]) => (
              <button
                key={name}
                title={title}
                aria-current={page.value === name && "page"}
                onClick={() => navigate(name)}
              >
                <Icon size={16} />
                <span class="label">{title}</span>
              </button>
            ))}
        </nav>
        {started && wide.value && page.value !== "history" && <HistoryList />}
      </aside>
      <main>
        <ConnectionNotice />
        <WaitingElsewhere />
        {started && <View key={page.value} name={page.value} />}
      </main>
      <Overlays />
    </div>
  );
}

function View({ name }: { name: PageName }) {
  const [error, tryAgain] = useErrorBoundary() as [unknown, () => void];
  const Shown = VIEWS[name].view;
  if (!error) return <Shown />;
  return (
    <Notice tone="error" actions={<Button onClick={tryAgain}>{tr("Try again")}</Button>}>
      {tr("This page could not be shown:")} {Failure.from(error).message}
    </Notice>
  );
}

function ConnectionNotice() {
  if (sidecar.state.value !== "lost") return null;
  const advice = tr("If pillion ui was started again, open the new address that it printed.");
  return (
    <Notice tone="warning">
      {sidecar.refusal.value ?? `${tr("Reconnecting to Pillion…")} ${editor ? "" : advice}`}
    </Notice>
  );
}
