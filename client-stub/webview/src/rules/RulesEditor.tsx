import { Failure, type RuleInfo, type Rules, type Scope } from "pillion-client";
import { FileText, History, LayoutTemplate, Pencil } from "lucide-preact";
import { useEffect, useId, useState } from "preact/hooks";
import { formatMoment, formatNumber } from "../language";
import { useAction } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { discardIfSure } from "../shell/notices";
import { lengthOf } from "../text";
import { Button, Switch } from "../ui/controls";
import { Notice } from "../ui/layout";
import { draftOf, setDraft, write } from "./drafts";
import { openFile } from "./openFile";
import { RuleHistory } from "./RuleHistory";
import { Templates } from "./Templates";
import { useRules } from "./useRules";
import { tr } from "./tr";

interface Props {
  scopes: Scope[];
  listed: RuleInfo[];
  onEditScope: () => void;
}

export function RulesEditor({ name, ...props }: Props & { name: string }) {
  const { data, error, set } = useRules(name);
  return data ? <Editor rules={data} onChange={set} {...props} /> : <Notice tone="error">{error}</Notice>;
}

function whenItApplies({ scope, enabled, path, problem }: Rules, { scopes, listed }: Props): string {
  if (!enabled) return tr("Off. The text is kept, and not sent.");
  if (problem) return tr("On, but not sent as it stands.");
  const { status, statusDetail } = listed.find((rule) => rule.path === path) ?? {};
  if (statusDetail && status !== "empty" && status !== "switchedOff" && status !== "personalRulesOff")
    return statusDetail;
  if (scope === "global") return tr("On. Sent with every message.");
  if (scopes[0]?.enabled === false) return tr("Not sent while personal rules are off.");
  const globs = scopes.find(({ name }) => name === scope)?.globs.join(", ");
  return globs
    ? tr("On. Sent when you pick this scope, or attach {globs}.", { globs })
    : tr("On. Sent when you pick this scope.");
}

function Editor({ rules, onChange, ...props }: Props & { rules: Rules; onChange: (rules: Rules) => void }) {
  const { scope, maxLength, lastSavedAt } = rules;
  const [dialog, setDialog] = useState<"templates" | "history">();
  const saving = useAction();
  const countId = useId();
  const draft = draftOf(scope);
  const text = draft?.text ?? rules.content;
  const length = lengthOf(text);
  const personal = scope === "global";
  const overtaken = draft && draft.base !== rules.revision && !saving.busy;
  // Another window may have saved this very text.
  useEffect(() => write(rules, text), [rules.revision]);

  async function save(expectedRevision: string) {
    try {
      const saved = await sidecar.call("saveRules", { scope, content: text, expectedRevision });
      const typedSince = draftOf(scope)?.text ?? text;
      setDraft(scope, typedSince === text ? undefined : { text: typedSince, base: saved.revision });
      onChange(saved);
    } catch (error) {
      const { kind, data } = Failure.from(error);
      if (kind !== "conflict" || !data.current) throw error;
      onChange(data.current as Rules);
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (draft && !saving.busy) saving.run(() => save(draft.base));
  }

  const discard = () => discardIfSure(() => setDraft(scope));

  return (
    <>
      <div class="panel rules-editor" onKeyDown={onKeyDown}>
        <header>
          <div class="grow">
            <h2>{personal ? tr("Personal rules") : scope}</h2>
            <p class="muted small">{whenItApplies(rules, props)}</p>
          </div>
          <Switch
            label={personal ? tr("Use personal rules") : tr("Use {scope}", { scope })}
            on={rules.enabled}
            onChange={(enabled) => sidecar.call("toggleRules", { scope, enabled }).then(onChange)}
          />
        </header>
        <textarea
          aria-label={tr("Rules text")}
          aria-describedby={countId}
          aria-invalid={length > maxLength}
          placeholder={tr("For example:\n- Give the conclusion first.\n- Say so when you are unsure.")}
          spellcheck={false}
          value={text}
          onInput={(event) => write(rules, event.currentTarget.value)}
        />
        <footer class="row">
          <span id={countId} class={length > maxLength ? "count error" : "count"}>
            <progress aria-hidden="true" max={maxLength} value={length} />
            {formatNumber(length)} / {formatNumber(maxLength)}
          </span>
          <span class="muted small saved" role="status">
            {draft
              ? tr("Unsaved changes")
              : lastSavedAt
                ? tr("Last saved {lastSavedAt}", { lastSavedAt: formatMoment(lastSavedAt) })
                : tr("Not saved yet")}
          </span>
          <span class="row">
            {draft && (
              <Button kind="quiet" onClick={discard}>
                {tr("Discard")}
              </Button>
            )}
            <Button
              kind="primary"
              disabled={!draft || saving.busy}
              onClick={() => saving.run(() => save(draft?.base ?? ""))}
            >
              {tr("Save")}
            </Button>
          </span>
        </footer>
      </div>
      <Notice tone="error">{draft && saving.error}</Notice>
      <Notice tone="warning">{rules.problem}</Notice>
      <Notice tone="warning">{props.scopes.find(({ name }) => name === scope)?.problem}</Notice>
      {overtaken && (
        <Notice
          tone="warning"
          actions={
            <>
              <Button onClick={() => saving.run(() => save(rules.revision))}>{tr("Replace with my draft")}</Button>
              <Button onClick={discard}>{tr("Use the saved text")}</Button>
            </>
          }
        >
          {tr(
            "These rules were changed elsewhere while you were editing. Your draft is untouched. The saved text is now:",
          )}
          <pre class="output">{rules.content}</pre>
        </Notice>
      )}
      <div class="row">
        <Button icon={LayoutTemplate} onClick={() => setDialog("templates")}>
          {tr("Templates")}
        </Button>
        <Button icon={History} onClick={() => setDialog("history")}>
          {tr("Versions")}
        </Button>
        <Button
          icon={FileText}
          title={rules.path}
          onClick={() => openFile(() => sidecar.call("openRulesFile", { scope }))}
        >
          {tr("Open file")}
        </Button>
        {!personal && (
          <Button icon={Pencil} onClick={props.onEditScope}>
            {tr("Edit scope")}
          </Button>
        )}
      </div>
      {dialog === "templates" && (
        <Templates text={text} onChange={(longer) => write(rules, longer)} onClose={() => setDialog(undefined)} />
      )}
      {dialog === "history" && <RuleHistory rules={rules} onRestore={onChange} onClose={() => setDialog(undefined)} />}
    </>
  );
}
