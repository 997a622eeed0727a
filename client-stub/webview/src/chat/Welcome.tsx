import { ScrollText, Sparkles } from "lucide-preact";
import { useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { RulesOffer } from "../rules/RulesOffer";
import { useRules } from "../rules/useRules";
import { FirstRun } from "../settings/FirstRun";
import { navigate } from "../shell/navigation";
import { Logo } from "../ui/layout";
import * as draft from "./draft";
import { tr } from "./tr";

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
      <h1>{tr("What are we working on?")}</h1>
      <p class="muted">{tr("Your rules go with every message. Skills and records are at hand.")}</p>
      <div class="first-run">
        <RulesOffer />
      </div>
      <div class="cards" role="group" aria-label={tr("Suggestions")}>
        <button class="card" onClick={() => navigate("rules")}>
          <strong>
            <ScrollText size={15} />
            {!firstRule
              ? tr("Write your first rule")
              : rules?.enabled
                ? tr("Your rules are on")
                : tr("Your rules are off")}
          </strong>
          <span class="muted small clamp">{firstRule || tr("Say once how you like your answers.")}</span>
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
