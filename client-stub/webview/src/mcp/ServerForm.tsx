import type { McpServer, SaveMcpServerParams } from "@protocol";
import { tr } from "../language";
import { sidecar } from "../rpc/sidecar";
import { splitLines } from "../text";
import { Field, FormDialog, useFields } from "../ui/forms";

interface Props {
  server?: McpServer;
  taken: string[];
  onSaved: () => void;
  onClose: () => void;
}

const TYPES = [
  ["stdio", tr("A program on this machine", "本机程序")],
  ["http", "Streamable HTTP"],
  ["sse", "SSE"],
] as const;

/** Lines of a name, the separator and a value. No lines keep what is stored. */
function pairs(text: string, separator: string, label: string): Record<string, string> | undefined {
  const entries = splitLines(text).map((line, index) => {
    const place = line.indexOf(separator);
    if (place > 0) return [line.slice(0, place).trim(), line.slice(place + 1).trim()] as const;
    throw new Error(
      tr(
        `${label}: line ${index + 1} needs a name, “${separator}” and a value.`,
        `${label}：第 ${index + 1} 行应为“名称${separator}值”。`,
      ),
    );
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

function secretsHint(example: string, stored: string[] = []): string {
  const names = stored.join(", ");
  if (!names) return tr(`One per line, such as ${example}`, `每行一个，如 ${example}`);
  return tr(
    `Stored and hidden: ${names}. Leave this empty to keep them; what you type replaces them all.`,
    `已保存（不显示）：${names}。留空则保留；填写则全部替换。`,
  );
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
  const [envLabel, headersLabel] = [tr("Environment variables", "环境变量"), tr("Headers", "请求头")];
  // Lines cannot show an empty or padded argument, so only what was edited goes back.
  const edited = (name: keyof typeof values) => (values[name] === initial[name] ? undefined : values[name].trim());

  async function save() {
    const [name, args, timeout] = [values.name.trim(), edited("args"), edited("timeout")];
    if (!server && taken.includes(name))
      throw new Error(tr(`There is already a server ${name}.`, `已存在服务器 ${name}。`));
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
    <FormDialog
      title={server ? tr("Edit server", "编辑服务器") : tr("Add server", "添加服务器")}
      onSubmit={save}
      onClose={onClose}
    >
      <Field label={tr("Name", "名称")} required disabled={!!server} {...bind("name")} />
      <Field label={tr("Connection", "连接方式")} options={TYPES} {...bind("type")} />
      {values.type === "stdio" ? (
        <>
          <Field label={tr("Command", "命令")} placeholder="uvx" required code {...bind("command")} />
          <Field
            label={tr("Arguments", "参数")}
            hint={tr("One per line", "每行一个")}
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
          <Field label={tr("Working folder", "工作目录")} code {...bind("cwd")} />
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
      <Field label={tr("Timeout in seconds", "超时（秒）")} type="number" {...bind("timeout")} />
    </FormDialog>
  );
}
