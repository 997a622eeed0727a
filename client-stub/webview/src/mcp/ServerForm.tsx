import type { McpServer, SaveMcpServerParams } from "pillion-client";
import { sidecar } from "../rpc/sidecar";
import { splitLines } from "../text";
import { Field, FormDialog, useFields } from "../ui/forms";
import { tr } from "./tr";

interface Props {
  server?: McpServer;
  taken: string[];
  onSaved: () => void;
  onClose: () => void;
}

const TYPES = [
  ["stdio", tr("A program on this machine")],
  ["http", "Streamable HTTP"],
  ["sse", "SSE"],
] as const;

/** Lines of a name, the separator and a value. No lines keep what is stored. */
function pairs(text: string, separator: string, label: string): Record<string, string> | undefined {
  const entries = splitLines(text).map((line, index) => {
    const place = line.indexOf(separator);
    if (place > 0) return [line.slice(0, place).trim(), line.slice(place + 1).trim()] as const;
    throw new Error(
      tr("{label}: line {index} needs a name, “{separator}” and a value.", { label, index: index + 1, separator }),
    );
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

function secretsHint(example: string, stored: string[] = []): string {
  const names = stored.join(", ");
  if (!names) return tr("One per line, such as {example}", { example });
  return tr("Stored and hidden: {names}. Leave this empty to keep them; what you type replaces them all.", { names });
}

export function ServerForm({ server, taken, onSaved, onClose }: Props) {
  const initial = {
    name: server?.name ?? "",
    type: server?.type ?? "stdio",
    command: server?.command ?? "",
    args: server?.args?.join("\n") ?? "",
    url: server?.url ?? "",
    cwd: server?.cwd ?? "",
    env: "",
    headers: "",
    timeout: String(server?.timeoutSeconds ?? ""),
  };
  const { values, bind } = useFields(initial);
  const [envLabel, headersLabel] = [tr("Environment variables"), tr("Headers")];
  // Lines cannot show an empty or padded argument, so only what was edited goes back.
  const edited = (name: keyof typeof values) => (values[name] === initial[name] ? undefined : values[name].trim());

  async function save() {
    const [name, args, timeout] = [values.name.trim(), edited("args"), edited("timeout")];
    if (!server && taken.includes(name)) throw new Error(tr("There is already a server {name}.", { name }));
    const own: Partial<SaveMcpServerParams> =
      values.type === "stdio"
        ? {
            command: edited("command"),
            cwd: edited("cwd"),
            args: args === undefined ? args : splitLines(args),
            env: pairs(values.env, "=", envLabel),
          }
        : { url: edited("url"), headers: pairs(values.headers, ":", headersLabel) };
    await sidecar.call("saveMcpServer", {
      name,
      type: values.type,
      timeoutSeconds: timeout ? Number(timeout) : undefined,
      ...own,
    });
    onSaved();
  }

  return (
    <FormDialog title={server ? tr("Edit server") : tr("Add server")} onSubmit={save} onClose={onClose}>
      <Field label={tr("Name")} required disabled={!!server} {...bind("name")} />
      <Field label={tr("Connection")} options={TYPES} {...bind("type")} />
      {values.type === "stdio" ? (
        <>
          <Field label={tr("Command")} placeholder="uvx" required code {...bind("command")} />
          <Field
            label={tr("Arguments")}
            hint={tr("One per line")}
            placeholder="mcp-server-time"
            rows={2}
            code
            {...bind("args")}
          />
          <Field
            label={envLabel}
            hint={secretsHint("TOKEN=${env:MY_TOKEN}", server?.envNames)}
            rows={2}
            code
            {...bind("env")}
          />
          <Field label={tr("Working folder")} code {...bind("cwd")} />
        </>
      ) : (
        <>
          <Field label="URL" placeholder="https://example.com/mcp" required code {...bind("url")} />
          <Field
            label={headersLabel}
            hint={secretsHint("Authorization: Bearer …", server?.headerNames)}
            rows={2}
            code
            {...bind("headers")}
          />
        </>
      )}
      <Field label={tr("Timeout in seconds")} type="number" {...bind("timeout")} />
    </FormDialog>
  );
}
