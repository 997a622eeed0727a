import type { ProviderInfo, SettingsInfo } from "@protocol";
import { Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { model as chosenModel } from "../chat/draft";
import { tr } from "../language";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Badge, Section } from "../ui/layout";
import { ProviderForm } from "./ProviderForm";

interface Props {
  settings: SettingsInfo;
  onChange: (settings: SettingsInfo) => void;
}

export function Providers({ settings, onChange }: Props) {
  const [editing, setEditing] = useState<{ provider?: ProviderInfo }>();
  const close = () => setEditing(undefined);
  const overruled = settings.providers.some((provider) => provider.fromEnvironment);
  return (
    <Section
      title={tr("Providers", "服务商")}
      about={
        overruled &&
        tr(
          "The PILLION_* variables name a provider, which is the default while they are set.",
          "PILLION_* 环境变量指定了服务商，它会一直作为默认。",
        )
      }
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          {tr("Add provider", "添加服务商")}
        </Button>
      }
    >
      <ul class="list">
        {settings.providers.map((provider) => (
          <Provider
            key={provider.name}
            provider={provider}
            isDefault={settings.model.split("/")[0] === provider.name}
            overruled={overruled}
            onChange={onChange}
            onEdit={() => setEditing({ provider })}
          />
        ))}
      </ul>
      {editing && (
        <Dialog title={editing.provider?.name ?? tr("Add provider", "添加服务商")} onClose={close}>
          <ProviderForm settings={settings} provider={editing.provider} onSaved={onChange} onDone={close} />
        </Dialog>
      )}
    </Section>
  );
}

function Provider(props: {
  provider: ProviderInfo;
  isDefault: boolean;
  overruled: boolean;
  onChange: Props["onChange"];
  onEdit: () => void;
}) {
  const { name, kind, baseUrl, model, hasKey, fromEnvironment } = props.provider;
  const remove = () =>
    attemptIfSure(
      tr(`Remove ${name} and its stored key?`, `移除 ${name} 及其已保存的密钥？`),
      tr("Remove", "移除"),
      async () => {
        props.onChange(await sidecar.call("removeProvider", { name }));
        if (chosenModel.value.split("/")[0] === name) chosenModel.value = "";
      },
    );
  return (
    <li aria-label={name} class="detailed">
      <div class="row">
        <strong>{name}</strong>
        {props.isDefault && <Badge tone="good">{tr("Default", "默认")}</Badge>}
        {hasKey && <Badge>{tr("Has a key", "已有密钥")}</Badge>}
      </div>
      <div class="row controls">
        {!props.isDefault && !props.overruled && (
          <Button
            kind="quiet"
            onClick={() => attempt(() => sidecar.call("saveProvider", { name }).then(props.onChange))}
          >
            {tr("Make default", "设为默认")}
          </Button>
        )}
        {!fromEnvironment && (
          <IconButton icon={Pencil} label={tr(`Edit ${name}`, `编辑 ${name}`)} onClick={props.onEdit} />
        )}
        {!fromEnvironment && name !== "local" && (
          <IconButton icon={Trash2} label={tr(`Remove ${name}`, `移除 ${name}`)} onClick={remove} />
        )}
      </div>
      <p class="muted small">
        {[model, kind === "local" ? tr("Runs on this machine", "在本机运行") : baseUrl].filter(Boolean).join(" · ")}
      </p>
    </li>
  );
}
