import type { Skill, SkillDetail, SkillList } from "pillion-client";
import { Eye, Import, Pencil, Plus, RefreshCw, Sparkles, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton, SearchBox, Switch } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Badge, Empty, Notice, Page } from "../ui/layout";
import { ImportForm, SkillForm } from "./forms";
import { tr } from "./tr";

const MOST_UNSEARCHED = 8;
const PAGE_SIZE = 50;
const ORIGINS = { home: undefined, builtin: tr("Built in"), workspace: tr("Workspace") };

export function SkillsPage() {
  const { data, error, set, reload } = useQuery(() => sidecar.call("listSkills", {}));
  const [dialog, setDialog] = useState<"add" | "import" | SkillDetail>();
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE_SIZE);
  // A server that comes or goes changes which tools are missing.
  useNotification("mcpServersChanged", reload);
  const skills = data?.skills ?? [];
  const found = skills.filter(({ id, name, description }) =>
    `${id} ${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const form = { onSaved: set, onClose: () => setDialog(undefined) };
  return (
    <Page
      title={tr("Skills")}
      about={tr("Know-how that the assistant picks up when a job calls for it.")}
      actions={
        <>
          <Button icon={Import} onClick={() => setDialog("import")}>
            {tr("Import")}
          </Button>
          <Button kind="primary" icon={Plus} onClick={() => setDialog("add")}>
            {tr("Add skill")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice>{data?.notes?.join("\n")}</Notice>
      <div class="stack">
        {(skills.length > MOST_UNSEARCHED || search) && (
          <SearchBox label={tr("Search skills")} value={search} onInput={setSearch} />
        )}
        {data && !found.length && <Empty icon={Sparkles}>{tr("No skill was found.")}</Empty>}
        <ul class="list">
          {found.slice(0, limit).map((skill) => (
            <SkillRow key={skill.id} skill={skill} onChange={set} onOpen={setDialog} />
          ))}
        </ul>
        {found.length > limit && <Button onClick={() => setLimit(limit + PAGE_SIZE)}>{tr("Show more")}</Button>}
      </div>
      {dialog === "import" && <ImportForm {...form} />}
      {dialog === "add" && <SkillForm taken={skills.map((skill) => skill.id)} {...form} />}
      {typeof dialog === "object" &&
        (dialog.origin === "workspace" ? (
          <Dialog title={dialog.name} size="large" onClose={form.onClose}>
            <p class="muted small code">{dialog.path}</p>
            <pre class="output">{dialog.systemPrompt}</pre>
          </Dialog>
        ) : (
          <SkillForm skill={dialog} {...form} />
        ))}
    </Page>
  );
}

function SkillRow(props: { skill: Skill; onChange: (list: SkillList) => void; onOpen: (skill: SkillDetail) => void }) {
  const { id, name, description, origin, enabled, scopes, shortcuts, missingTools, problems, source, commit } =
    props.skill;
  const open = () => attempt(() => sidecar.call("getSkill", { id }).then(props.onOpen));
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
            onClick={() => attempt(() => sidecar.call("updateSkill", { id }).then(props.onChange))}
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
      <p class="muted clamp">{description}</p>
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
    </li>
  );
}
