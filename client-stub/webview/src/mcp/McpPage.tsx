import type { McpServer, McpServerList } from "pillion-client";
import { Import, Pencil, Plug, Plus, RefreshCw, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton, Switch } from "../ui/controls";
import { Field, FormDialog, useFields } from "../ui/forms";
import { Badge, Empty, Fold, Link, Notice, Page, withCommands, type Tone } from "../ui/layout";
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

export function McpPage() {
  const { data, error, set, reload } = useQuery(() => sidecar.call("listMcpServers", {}));
  const [dialog, setDialog] = useState<"add" | "import" | McpServer>();
  const [report, setReport] = useState<string>();
  useNotification("mcpServersChanged", set);
  const servers = data?.servers ?? [];
  const close = () => setDialog(undefined);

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
          <Button icon={Import} onClick={() => setDialog("import")}>
            {tr("Import")}
          </Button>
          <Button kind="primary" icon={Plus} onClick={() => setDialog("add")}>
            {tr("Add server")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice tone="warning">{data?.problems?.join("\n")}</Notice>
      <Notice>{report}</Notice>
      {data?.servers.length === 0 && (
        <Empty icon={Plug}>
          {tr("No servers yet. Add one, or import those that you use in Claude Desktop, Cursor or VS Code.")}
        </Empty>
      )}
      <ul class="list">
        {servers.map((server) => (
          <Server
            key={`${server.origin} ${server.name}`}
            server={server}
            onChange={reload}
            onEdit={() => setDialog(server)}
          />
        ))}
      </ul>
      <Trust onChange={reload} />
      {dialog === "import" ? (
        <ImportForm onSubmit={importFrom} onClose={close} />
      ) : (
        dialog && (
          <ServerForm
            server={dialog === "add" ? undefined : dialog}
            taken={servers.filter((server) => server.origin === "home").map((server) => server.name)}
            onSaved={reload}
            onClose={close}
          />
        )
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
          <span class="code">{name.replace(/^mcp__.+?__/, "")}</span>
          <p class="muted clamp">{descriptions.get(name)}</p>
        </li>
      ))}
    </ul>
  );
}

function ImportForm({ onSubmit, onClose }: { onSubmit: (path: string) => Promise<void>; onClose: () => void }) {
  const { values, bind } = useFields({ path: "" });
  return (
    <FormDialog
      title={tr("Import servers")}
      submit={tr("Import")}
      onSubmit={() => onSubmit(values.path)}
      onClose={onClose}
    >
      <Field
        label={tr("Config file")}
        hint={tr("Leave it empty to look at Claude Desktop, Cursor and VS Code.")}
        code
        {...bind("path")}
      />
    </FormDialog>
  );
}
