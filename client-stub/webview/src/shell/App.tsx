import { BookOpen, History, MessageSquare, Plug, ScrollText, Settings, Sparkles, SquarePen } from "lucide-preact";
import { useErrorBoundary } from "preact/hooks";
import { ApprovalsElsewhere } from "../chat/Approval";
import { ChatPage } from "../chat/ChatPage";
import { startChat } from "../chat/chats";
import { HistoryList, HistoryPage } from "../chat/History";
import { editor } from "../host";
import { tr } from "../language";
import { McpPage } from "../mcp/McpPage";
import { RecordsPage } from "../records/RecordsPage";
import { Failure } from "../rpc/connection";
import { sidecar } from "../rpc/sidecar";
import { RulesPage } from "../rules/RulesPage";
import { SettingsPage } from "../settings/SettingsPage";
import { SkillsPage } from "../skills/SkillsPage";
import { Button } from "../ui/controls";
import { Logo, Notice } from "../ui/layout";
import { navigate, page, wide, type PageName } from "./navigation";
import { Overlays } from "./Overlays";

const VIEWS = {
  chat: { title: tr("Chat", "对话"), icon: MessageSquare, view: ChatPage },
  history: { title: tr("History", "历史"), icon: History, view: HistoryPage },
  rules: { title: tr("Rules", "规则"), icon: ScrollText, view: RulesPage },
  records: { title: tr("Records", "记录"), icon: BookOpen, view: RecordsPage },
  skills: { title: tr("Skills", "技能"), icon: Sparkles, view: SkillsPage },
  mcp: { title: tr("MCP servers", "MCP 服务器"), icon: Plug, view: McpPage },
  settings: { title: tr("Settings", "设置"), icon: Settings, view: SettingsPage },
} satisfies Record<PageName, unknown>;

export function App() {
  const started = sidecar.generation.value > 0;
  const newChat = tr("New chat", "新对话");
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
        <nav aria-label={tr("Pages", "页面")}>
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
        <ApprovalsElsewhere />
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
    <Notice tone="error" actions={<Button onClick={tryAgain}>{tr("Try again", "重试")}</Button>}>
      {tr("This page could not be shown:", "无法显示此页面：")} {Failure.from(error).message}
    </Notice>
  );
}

function ConnectionNotice() {
  if (sidecar.state.value !== "lost") return null;
  const advice = tr(
    "If pillion ui was started again, open the new address that it printed.",
    "如果 pillion ui 已重新启动，请打开它输出的新地址。",
  );
  return (
    <Notice tone="warning">
      {sidecar.refusal.value ?? `${tr("Reconnecting to Pillion…", "正在重新连接 Pillion…")} ${editor ? "" : advice}`}
    </Notice>
  );
}
