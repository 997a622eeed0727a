import type { McpServer, McpServerList } from "pillion-client";
import { Import, Pencil, Plug, Plus, RefreshCw, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { remembered } from "../host";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton, Switch } from "../ui/controls";
import { Field, FormDialog } from "../ui/forms";
import { Badge, Empty, Fold, Link, Notice, Page, withCommands, type Tone } from "../ui/layout";
import { useForm } from "../ui/useForm";
import { ServerForm } from "./ServerForm";
import { Trust } from "./Trust";
import { tr } from "./tr";

const STATUSES: Record<McpServer["status"], [string, Tone?]> = {
  starting: [tr("Starting…")],
  ready: [tr("Ready"), "good"],
  failed: [tr("Failed"), "error"],
  disabled: [tr("Off")],
  untrusted: [tr("Not trusted"), "warning"],
};
const ORIGINS = { home: undefined, workspace: tr("Workspace"), client: tr("Editor") };

/** The server whose form is open. Empty is a new one. */
const editing = remembered<string | null>("mcp.editing", null);
const importing = remembered("mcp.importing", false);

export function McpPage() {
  const { data, error, set, reload } = useQuery(() => sidecar.call("listMcpServers", {}));
  const [report, setReport] = useState<string>();
  useNotification("mcpServersChanged", set);
  const servers = data?.servers ?? [];

  async function importFrom(path: string) {
    const { imported, skipped } = await sidecar.call("importMcpServers", { path: path.trim() || undefined });
    const names = imported.join(", ");
    const summary = names ? tr("Imported {names}.", { names }) : tr("No new server was found.");
    setReport([summary, ...skipped].join("\n"));
    reload();
  }

  return (
    <Page
      title={tr("MCP servers")}
      about={tr("Set one up here, and its tools are at hand in every editor.")}
      actions={
        <>
          <Button icon={Import} onClick={() => (importing.value = true)}>
            {tr("Import")}
          </Button>
          <Button kind="primary" icon={Plus} onClick={() => (editing.value = "")}>
            {tr("Add server")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice tone="warning">{data?.problems?.join("\n")}</Notice>
      <Notice>{report}</Notice>
      <Trust onChange={reload}>
        {data?.servers.length === 0 && (
          <Empty icon={Plug}>
            {tr("No servers yet. Add one, or import those that you use in other assistants and editors.")}
          </Empty>
        )}
        <ul class="list">
          {servers.map((server) => (
            <Server
              key={`${server.origin} ${server.name}`}
              server={server}
              onChange={reload}
              onEdit={() => (editing.value = server.name)}
            />
          ))}
        </ul>
      </Trust>
      {importing.value && <ImportForm onSubmit={importFrom} onClose={() => (importing.value = false)} />}
      {editing.value !== null && data && (
        <ServerForm name={editing.value} list={data} onSaved={reload} onClose={() => (editing.value = null)} />
      )}
    </Page>
  );
}

function Server(props: { server: McpServer; onChange: (list: McpServerList) => void; onEdit: () => void }) {
  const {
    name,
    status,
    origin,
    error,
    command,
    args = [],
    url,
    tools = [],
    enabled = true,
    needsSignIn,
    signInUrl,
  } = props.server;
  const restart = () => attempt(() => sidecar.call("restartMcpServer", { name }).then(props.onChange));
  const [title, tone] = STATUSES[status];
  const remove = () =>
    attemptIfSure(tr("Remove the server {name}?", { name }), tr("Remove"), () =>
      sidecar.call("removeMcpServer", { name }).then(props.onChange),
    );
  return (
    <li aria-label={name} class="detailed">
      <div class="row">
        <strong>{name}</strong>
        <Badge tone={tone}>{title}</Badge>
        {ORIGINS[origin] && <Badge>{ORIGINS[origin]}</Badge>}
      </div>
      <div class="row controls">
        {status !== "disabled" && status !== "untrusted" && (
          <IconButton icon={RefreshCw} label={tr("Restart {name}", { name })} onClick={restart} />
        )}
        {origin === "home" && (
          <>
            <IconButton icon={Pencil} label={tr("Edit {name}", { name })} onClick={props.onEdit} />
            <IconButton icon={Trash2} label={tr("Remove {name}", { name })} onClick={remove} />
          </>
        )}
        {origin !== "client" && (
          <Switch
            label={tr("Use {name}", { name })}
            on={enabled}
            onChange={(on) => sidecar.call("saveMcpServer", { name, enabled: on }).then(props.onChange)}
          />
        )}
      </div>
      <p class="muted small code">{url ?? [command, ...args].join(" ")}</p>
      {error && <p class="error small lines">{withCommands(error)}</p>}
      {signInUrl ? (
        <p>
          <Link href={signInUrl}>{tr("Open the sign-in page")}</Link>
        </p>
      ) : (
        needsSignIn && (
          <p>
            <Button onClick={restart}>{tr("Sign in")}</Button>
          </p>
        )
      )}
      {tools.length > 0 && (
        <Fold summary={tr("{count} {tool|tools}", { count: tools.length })}>{() => <Tools names={tools} />}</Fold>
      )}
    </li>
  );
}

function Tools({ names }: { names: string[] }) {
  const { data } = useQuery(() => sidecar.call("listTools", {}), [names.join()]);
  const descriptions = new Map(data?.tools.map((tool) => [tool.name, tool.description]));
  return (
    <ul class="stack small">
      {names.map((name) => (
        <li>
          <span class="code">{name}</span>
          <p class="muted clamp">{descriptions.get(name)}</p>
        </li>
      ))}
    </ul>
  );
}

function ImportForm({ onSubmit, onClose }: { onSubmit: (path: string) => Promise<void>; onClose: () => void }) {
  const form = useForm("importServers", { values: { path: "" } });
  return (
    <FormDialog
      form={form}
      title={tr("Import servers")}
      submit={tr("Import")}
      onSubmit={({ values }) => onSubmit(values.path)}
      onClose={onClose}
    >
      <Field
        label={tr("Config file")}
        hint={tr("Or a plugin's folder. Leave it empty to look at your other assistants and editors.")}
        code
        {...form.bind("path")}
      />
    </FormDialog>
  );
}
