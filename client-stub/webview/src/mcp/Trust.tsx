import { tr } from "../language";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { fileName } from "../text";
import { Switch } from "../ui/controls";
import { Notice, Section } from "../ui/layout";

export function Trust({ onChange }: { onChange?: () => void }) {
  const { data, error, set, reload } = useQuery(() => sidecar.call("getWorkspace", {}));
  useNotification("mcpServersChanged", reload);
  if (!data?.folders.length) return <Notice tone="error">{error}</Notice>;
  return (
    <Section
      title={tr("Workspace trust", "工作区信任")}
      about={tr(
        "A folder's own servers and tools run as you. Trust it only if you trust its authors.",
        "文件夹自带的服务器和工具会以你的身份运行。请只信任来源可靠的文件夹。",
      )}
    >
      <ul class="list">
        {data.folders.map(({ path, uri, trusted, changed, files = [] }) => (
          <li key={uri}>
            <div class="grow">
              <strong title={path}>{fileName(path)}</strong>
              <p class="muted small lines">
                {files.join("\n") || tr("It has no servers or tools of its own.", "没有自带的服务器或工具。")}
              </p>
              {changed && (
                <p class="warning small">
                  {tr(
                    "What it would run has changed since you trusted it.",
                    "自上次信任以来，它要运行的内容已发生变化。",
                  )}
                </p>
              )}
            </div>
            <Switch
              label={tr(`Trust ${fileName(path)}`, `信任 ${fileName(path)}`)}
              on={trusted}
              onChange={(on) => sidecar.call("trustWorkspace", { uri, trusted: on }).then(set).then(onChange)}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
