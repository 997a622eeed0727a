import type { Skill, SkillList } from "pillion-client";
import { Eye, Import, Pencil, Plus, RefreshCw, Sparkles, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { remembered } from "../host";
import { useAction, useNotification } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { useFreshQuery } from "../settings/useFreshQuery";
import { attemptIfSure } from "../shell/notices";
import { Button, IconButton, SearchBox, Switch } from "../ui/controls";
import { Badge, Empty, Notice, Page } from "../ui/layout";
import { askingToReplace, ImportForm } from "./ImportForm";
import { SkillDialog } from "./SkillForm";
import { tr } from "./tr";

const MOST_UNSEARCHED = 8;
const PAGE_SIZE = 50;
const ORIGINS = {
  home: undefined,
  builtin: tr("Built in"),
  user: tr("Shared with other assistants"),
  workspace: tr("Workspace"),
};

// A skill's own description is written for the model, in English.
const BUILT_IN: Record<string, string> = {
  "personal-records": tr(
    "Keeps, finds and reviews your experiences, projects, tasks, posts, websites, ideas and diary.",
  ),
};
const summaryOf = ({ id, origin, description }: Skill) => (origin === "builtin" && BUILT_IN[id]) || description;

/** The skill that is open. Empty is a new one. */
const opened = remembered<string | null>("skills.opened", null);
const importing = remembered("skills.importing", false);
const search = remembered("skills.search", "");

export function SkillsPage() {
  const { data, error, set, reload } = useFreshQuery(() => sidecar.listSkills());
  const [notes, setNotes] = useState<string[]>();
  const [limit, setLimit] = useState(PAGE_SIZE);
  // A server that comes or goes changes which tools are missing.
  useNotification("mcpServersChanged", reload);
  const skills = data?.skills ?? [];
  const found = skills.filter((skill) =>
    `${skill.id} ${skill.name} ${summaryOf(skill)}`.toLowerCase().includes(search.value.trim().toLowerCase()),
  );
  function show(list: SkillList) {
    set(list);
    setNotes(list.notes);
  }
  return (
    <Page
      title={tr("Skills")}
      about={tr("Know-how that the assistant picks up when a job calls for it.")}
      actions={
        <>
          <Button icon={Import} onClick={() => (importing.value = true)}>
            {tr("Import")}
          </Button>
          <Button kind="primary" icon={Plus} onClick={() => (opened.value = "")}>
            {tr("Add skill")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice>{notes?.join("\n")}</Notice>
      <div class="stack">
        {(skills.length > MOST_UNSEARCHED || search.value) && (
          <SearchBox label={tr("Search skills")} value={search.value} onInput={(text) => (search.value = text)} />
        )}
        {data && !found.length && <Empty icon={Sparkles}>{tr("No skill was found.")}</Empty>}
        <ul class="list">
          {found.slice(0, limit).map((skill) => (
            <SkillRow key={skill.id} skill={skill} onChange={set} />
          ))}
        </ul>
        {found.length > limit && <Button onClick={() => setLimit(limit + PAGE_SIZE)}>{tr("Show more")}</Button>}
      </div>
      {importing.value && <ImportForm onSaved={show} onClose={() => (importing.value = false)} />}
      {opened.value !== null && (
        <SkillDialog key={opened.value} id={opened.value} onSaved={show} onClose={() => (opened.value = null)} />
      )}
    </Page>
  );
}

function SkillRow(props: { skill: Skill; onChange: (list: SkillList) => void }) {
  const { id, name, origin, enabled, scopes, shortcuts, missingTools, problems, source, commit } = props.skill;
  const open = () => (opened.value = id);
  const updating = useAction();
  const [notes, setNotes] = useState<string[]>();
  function update(fetch: () => Promise<SkillList>) {
    setNotes(undefined);
    updating.run(async () => {
      const list = await fetch();
      props.onChange(list);
      setNotes(list.notes);
    });
  }
  const agree = () =>
    attemptIfSure(
      tr("Update {name}, and apply it in every turn? Any edits of yours go to the backups.", { name }),
      tr("Agree"),
      () => update(() => sidecar.updateSkill({ id, replace: true })),
    );
  const remove = () =>
    attemptIfSure(tr("Remove the skill {name}?", { name }), tr("Remove"), () =>
      sidecar.call("removeSkill", { id }).then(props.onChange),
    );
  const missing = missingTools.join(", ");
  const facts = [
    ...shortcuts.map(({ command }) => `/${command}`),
    ...scopes.map((scope) => tr("scope: {scope}", { scope })),
    ...(source ? [[source, commit?.slice(0, 7)].filter(Boolean).join(" @ ")] : []),
  ];
  return (
    <li aria-label={name} class="detailed">
      <div class="row">
        <strong>{name}</strong>
        {ORIGINS[origin] && <Badge>{ORIGINS[origin]}</Badge>}
        {props.skill.always && <Badge>{tr("Always applied")}</Badge>}
      </div>
      <div class="row controls">
        {source && (
          <IconButton
            icon={RefreshCw}
            label={tr("Update {name} from its source", { name })}
            disabled={updating.busy}
            onClick={() => update(() => askingToReplace((replace) => sidecar.updateSkill({ id, replace })))}
          />
        )}
        {origin === "workspace" ? (
          <IconButton icon={Eye} label={tr("View {name}", { name })} onClick={open} />
        ) : (
          <IconButton icon={Pencil} label={tr("Edit {name}", { name })} onClick={open} />
        )}
        {origin === "home" && <IconButton icon={Trash2} label={tr("Remove {name}", { name })} onClick={remove} />}
        <Switch
          label={tr("Use {name}", { name })}
          on={enabled}
          onChange={(on) => sidecar.call("toggleSkill", { id, enabled: on }).then(props.onChange)}
        />
      </div>
      <p class="muted clamp">{summaryOf(props.skill)}</p>
      {facts.length > 0 && (
        <p class="row">
          {facts.map((fact) => (
            <code class="small">{fact}</code>
          ))}
        </p>
      )}
      {missing && <p class="warning small">{tr("Needs tools that are missing: {missing}", { missing })}</p>}
      {problems.map((problem) => (
        <p class="warning small">{problem}</p>
      ))}
      <Notice tone="error">{updating.error}</Notice>
      {props.skill.alwaysWithheld ? (
        <Notice tone="warning" actions={<Button onClick={agree}>{tr("Agree…")}</Button>}>
          {tr("Its new version asks to apply in every turn. It does not until you agree.")}
        </Notice>
      ) : (
        <Notice>{notes?.join("\n")}</Notice>
      )}
    </li>
  );
}
