import type { ComponentChildren } from "preact";
import { useNotification, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { fileName } from "../text";
import { Switch } from "../ui/controls";
import { Notice, Section } from "../ui/layout";
import { tr } from "./tr";

/** Comes before the list where a folder has something to trust: at the page's foot, the notice of that would cover it. */
export function Trust({ onChange, children }: { onChange: () => void; children: ComponentChildren }) {
  const { data, error, set, reload } = useQuery(() => sidecar.call("getWorkspace", {}));
  useNotification("mcpServersChanged", reload);
  const comesFirst = data?.folders.some(({ files }) => files?.length);
  const section = !!data?.folders.length && (
    <Section
      title={tr("Workspace trust")}
      about={tr("A folder's own servers and tools run as you. Trust it only if you trust its authors.")}
    >
      <ul class="list">
        {data.folders.map(({ path, uri, trusted, changed, files = [] }) => (
          <li key={uri}>
            <div class="grow">
              <strong title={path}>{fileName(path)}</strong>
              <p class="muted small lines">{files.join("\n") || tr("It has no servers or tools of its own.")}</p>
              {changed && <p class="warning small">{tr("What it would run has changed since you trusted it.")}</p>}
            </div>
            <Switch
              label={tr("Trust {path}", { path: fileName(path) })}
              on={trusted}
              onChange={(on) => sidecar.call("trustWorkspace", { uri, trusted: on }).then(set).then(onChange)}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
  return (
    <>
      {comesFirst && section}
      {children}
      {!comesFirst && section}
      <Notice tone="error">{error}</Notice>
    </>
  );
}
