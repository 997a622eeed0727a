import { ScrollText, Sparkles } from "lucide-preact";
import { tr } from "../language";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useRules } from "../rules/useRules";
import { FirstRun } from "../settings/FirstRun";
import { navigate } from "../shell/navigation";
import { Logo } from "../ui/layout";
import * as draft from "./draft";

const MOST_CARDS = 5;

function begin(command: string): void {
  draft.text.value = `/${command} ${draft.text.value.replace(/^\/\S*\s*/, "")}`;
  draft.focusComposer();
}

export function Welcome() {
  const settings = useQuery(() => sidecar.call("getSettings", {}));
  const skills = useQuery(() => sidecar.call("listSkills", {})).data?.skills ?? [];
  const rules = useRules("global").data;
  if (!settings.data && !settings.error) return null;
  if (settings.data?.configured === false) {
    return (
      <FirstRun
        settings={settings.data}
        onSaved={(saved) => {
          settings.set(saved);
          draft.focusComposer();
        }}
      />
    );
  }
  // Every skill gets a card before any gets a second, and the person's own come first.
  const cards = skills
    .filter((skill) => skill.enabled && !skill.missingTools.length)
    .flatMap((skill) => skill.shortcuts.map((shortcut, place) => ({ skill, shortcut, place })))
    .sort((a, b) => a.place - b.place || Number(a.skill.origin === "builtin") - Number(b.skill.origin === "builtin"))
    .slice(0, MOST_CARDS);
  const firstRule = rules?.content
    .trim()
    .split("\n")[0]
    ?.replace(/^[-*#\s]+/, "");
  return (
    <div class="column welcome">
      <Logo />
      <h1>{tr("What are we working on?", "今天做点什么？")}</h1>
      <p class="muted">
        {tr(
          "Your rules go with every message. Skills and records are at hand.",
          "规则随每条消息生效，技能和记录随用随取。",
        )}
      </p>
      <div class="cards" role="group" aria-label={tr("Suggestions", "建议")}>
        <button class="card" onClick={() => navigate("rules")}>
          <strong>
            <ScrollText size={15} />
            {!firstRule
              ? tr("Write your first rule", "写下第一条规则")
              : rules?.enabled
                ? tr("Your rules are on", "个人规则已启用")
                : tr("Your rules are off", "个人规则已停用")}
          </strong>
          <span class="muted small clamp">
            {firstRule || tr("Say once how you like your answers.", "只需说一次你想要怎样的回答。")}
          </span>
        </button>
        {cards.map(({ skill, shortcut }) => (
          <button class="card" onClick={() => begin(shortcut.command)}>
            <strong>
              <Sparkles size={15} />
              {shortcut.title || skill.name}
            </strong>
            <span class="muted small clamp">
              /{shortcut.command} · {skill.name}
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}
