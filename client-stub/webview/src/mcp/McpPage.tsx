import type { McpServer, McpServerList } from "@protocol";
import { Import, Pencil, Plug, Plus, RefreshCw, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { counted, tr } from "../language";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton, Switch } from "../ui/controls";
import { Field, FormDialog, useFields } from "../ui/forms";
import { Badge, Empty, Fold, Link, Notice, Page, withCommands, type Tone } from "../ui/layout";
import { ServerForm } from "./ServerForm";
import { Trust } from "./Trust";

const STATUSES: Record<McpServer["status"], [string, Tone?]> = {
  starting: [tr("Starting…", "启动中…")],
  ready: [tr("Ready", "就绪"), "good"],
  failed: [tr("Failed", "失败"), "error"],
  disabled: [tr("Off", "已停用")],
  untrusted: [tr("Not trusted", "未受信任"), "warning"],
};
const ORIGINS = { home: undefined, workspace: tr("Workspace", "工作区"), client: tr("Editor", "编辑器") };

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
    const summary = names
      ? tr(`Imported ${names}.`, `已导入 ${names}。`)
      : tr("No new server was found.", "未发现新的服务器。");
    setReport([summary, ...skipped].join("\n"));
    reload();
  }

  return (
    <Page
      title={tr("MCP servers", "MCP 服务器")}
      about={tr(
        "Set one up here, and its tools are at hand in every editor.",
        "在此配置一次，所有编辑器都能使用它的工具。",
      )}
      actions={
        <>
          <Button icon={Import} onClick={() => setDialog("import")}>
            {tr("Import", "导入")}
          </Button>
          <Button kind="primary" icon={Plus} onClick={() => setDialog("add")}>
            {tr("Add server", "添加服务器")}
          </Button>
        </>
      }
    >
      <Notice tone="error">{error}</Notice>
      <Notice tone="warning">{data?.problems?.join("\n")}</Notice>
      <Notice>{report}</Notice>
      {data?.servers.length === 0 && (
        <Empty icon={Plug}>
          {tr(
            "No servers yet. Add one, or import those that you use in Claude Desktop, Cursor or VS Code.",
            "还没有服务器。可以手动添加，或从 Claude Desktop、Cursor、VS Code 导入。",
          )}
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
    attemptIfSure(tr(`Remove the server ${name}?`, `移除服务器 ${name}？`), tr("Remove", "移除"), () =>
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
          <IconButton icon={RefreshCw} label={tr(`Restart ${name}`, `重启 ${name}`)} onClick={restart} />
        )}
        {origin === "home" && (
          <>
            <IconButton icon={Pencil} label={tr(`Edit ${name}`, `编辑 ${name}`)} onClick={props.onEdit} />
            <IconButton icon={Trash2} label={tr(`Remove ${name}`, `移除 ${name}`)} onClick={remove} />
          </>
        )}
        {origin !== "client" && (
          <Switch
            label={tr(`Use ${name}`, `启用 ${name}`)}
            on={enabled}
            onChange={(on) => sidecar.call("saveMcpServer", { name, enabled: on }).then(props.onChange)}
          />
        )}
      </div>
      <p class="muted small code">{url ?? [command, ...args].join(" ")}</p>
      {error && <p class="error small lines">{withCommands(error)}</p>}
      {signInUrl ? (
        <p>
          <Link href={signInUrl}>{tr("Open the sign-in page", "打开登录页面")}</Link>
        </p>
      ) : (
        needsSignIn && (
          <p>
            <Button onClick={restart}>{tr("Sign in", "登录")}</Button>
          </p>
        )
      )}
      {tools.length > 0 && (
        <Fold summary={counted(tools.length, "tool", "个工具")}>{() => <Tools names={tools} />}</Fold>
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
      title={tr("Import servers", "导入服务器")}
      submit={tr("Import", "导入")}
      onSubmit={() => onSubmit(values.path)}
      onClose={onClose}
    >
      <Field
        label={tr("Config file", "配置文件")}
        hint={tr(
          "Leave it empty to look at Claude Desktop, Cursor and VS Code.",
          "留空则从 Claude Desktop、Cursor 和 VS Code 查找。",
        )}
        code
        {...bind("path")}
      />
    </FormDialog>
  );
}
