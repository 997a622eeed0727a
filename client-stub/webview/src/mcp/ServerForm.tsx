import type { McpServer, McpServerList, SaveMcpServerParams } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { readPairs, Secrets } from "../settings/Secrets";
import { splitLines } from "../text";
import { Field, FormDialog } from "../ui/forms";
import { Notice } from "../ui/layout";
import { useForm, type Submitted } from "../ui/useForm";
import { tr } from "./tr";

interface Props {
  /** Empty for a new one. */
  name: string;
  list: McpServerList;
  onSaved: (list: McpServerList) => void;
  onClose: () => void;
}

const TYPES = [
  ["stdio", tr("A program on this machine")],
  ["http", "Streamable HTTP"],
  ["sse", "SSE"],
] as const;
const [ENV, HEADERS] = [tr("Environment variables"), tr("Headers")];

const find = ({ servers }: McpServerList, name: string) =>
  servers.find((server) => server.origin === "home" && server.name === name);

function savedServer(list: McpServerList, name: string) {
  const server = find(list, name);
  const values = {
    name,
    type: (server?.type ?? "stdio") as string,
    command: server?.command ?? "",
    args: server?.args?.join("\n") ?? "",
    url: server?.url ?? "",
    cwd: server?.cwd ?? "",
    env: "",
    removeEnv: "",
    headers: "",
    removeHeaders: "",
    timeoutSeconds: server?.hasOwnTimeout ? String(server.timeoutSeconds) : "",
  };
  return { values, revision: server?.revision ?? "" };
}

/** Lines cannot show an empty or padded argument, so only what was edited goes back. */
function paramsOf({ values, changes, revision }: Submitted<ReturnType<typeof savedServer>["values"]>) {
  const isProgram = values.type === "stdio";
  const own: Partial<SaveMcpServerParams> = isProgram
    ? {
        command: changes.command?.trim(),
        cwd: changes.cwd?.trim() || undefined,
        args: changes.args ? splitLines(changes.args) : undefined,
        env: readPairs(values.env, "=", ENV),
        removeEnv: splitLines(values.removeEnv),
      }
    : {
        url: changes.url?.trim(),
        headers: readPairs(values.headers, ":", HEADERS),
        removeHeaders: splitLines(values.removeHeaders),
      };
  return {
    ...own,
    name: values.name.trim(),
    revision,
    // A new address forgets the stored type.
    type: (changes.type ?? (own.url && values.type === "sse" ? "sse" : undefined)) as McpServer["type"],
    timeoutSeconds: changes.timeoutSeconds ? Number(changes.timeoutSeconds) : undefined,
    clear: (["args", "cwd", "timeoutSeconds"] as const).filter((field) => changes[field]?.trim() === ""),
  };
}

export function ServerForm({ name, list, onSaved, onClose }: Props) {
  const form = useForm(`server:${name}`, savedServer(list, name), {
    latest: async () => savedServer(await sidecar.listMcpServers(), name),
    secret: ["env", "headers"],
  });
  const { values, bind } = form;
  const server = find(list, name);
  const isProgram = values.type === "stdio";
  const moved = isProgram ? values.command.trim() !== server?.command : values.url.trim() !== server?.url;
  const names = [...(server?.envNames ?? []), ...(server?.headerNames ?? [])].join(", ");
  const dropped = (
    <Notice tone="warning">
      {moved &&
        names &&
        (server?.command
          ? tr("Saving drops what was stored for the old program: {names}. Type again what the new one needs.", {
              names,
            })
          : tr("Saving drops what was stored for the old address: {names}. Type again what the new one needs.", {
              names,
            }))}
    </Notice>
  );
  return (
    <FormDialog
      form={form}
      title={server ? tr("Edit server") : tr("Add server")}
      onSubmit={(submitted) => sidecar.saveMcpServer(paramsOf(submitted)).then(onSaved)}
      onClose={onClose}
    >
      <div class="pair">
        <Field label={tr("Name")} required disabled={!!name} {...bind("name")} />
        <Field label={tr("Connection")} options={TYPES} {...bind("type")} />
      </div>
      {isProgram ? (
        <>
          <Field label={tr("Command")} placeholder="uvx" required code {...bind("command")} />
          {dropped}
          <Field
            label={tr("Arguments")}
            hint={tr("One per line")}
            placeholder="mcp-server-time"
            rows={2}
            code
            {...bind("args")}
          />
          <Secrets
            label={ENV}
            example="TOKEN=${env:MY_TOKEN}"
            stored={moved ? [] : server?.envNames}
            typed={bind("env")}
            removed={bind("removeEnv")}
          />
        </>
      ) : (
        <>
          <Field label="URL" placeholder="https://example.com/mcp" required code {...bind("url")} />
          {dropped}
          <Secrets
            label={HEADERS}
            example="Authorization: Bearer …"
            stored={moved ? [] : server?.headerNames}
            typed={bind("headers")}
            removed={bind("removeHeaders")}
          />
        </>
      )}
      <div class="pair">
        {isProgram && <Field label={tr("Working folder")} code {...bind("cwd")} />}
        <Field label={tr("Timeout in seconds")} type="number" {...bind("timeoutSeconds")} />
      </div>
    </FormDialog>
  );
}
