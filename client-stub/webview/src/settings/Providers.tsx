import type { ProviderInfo, SettingsInfo } from "pillion-client";
import { Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { model as chosenModel } from "../chat/draft";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Badge, Section } from "../ui/layout";
import { ProviderForm } from "./ProviderForm";
import { tr } from "./tr";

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
      title={tr("Providers")}
      about={overruled && tr("The PILLION_* variables name a provider, which is the default while they are set.")}
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          {tr("Add provider")}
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
        <Dialog title={editing.provider?.name ?? tr("Add provider")} onClose={close}>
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
    attemptIfSure(tr("Remove {name} and its stored key?", { name }), tr("Remove"), async () => {
      props.onChange(await sidecar.call("removeProvider", { name }));
      if (chosenModel.value.split("/")[0] === name) chosenModel.value = "";
    });
  return (
    <li aria-label={name} class="detailed">
      <div class="row">
        <strong>{name}</strong>
        {props.isDefault && <Badge tone="good">{tr("Default")}</Badge>}
        {hasKey && <Badge>{tr("Has a key")}</Badge>}
      </div>
      <div class="row controls">
        {!props.isDefault && !props.overruled && (
          <Button
            kind="quiet"
            onClick={() => attempt(() => sidecar.call("saveProvider", { name }).then(props.onChange))}
          >
            {tr("Make default")}
          </Button>
        )}
        {!fromEnvironment && <IconButton icon={Pencil} label={tr("Edit {name}", { name })} onClick={props.onEdit} />}
        {!fromEnvironment && name !== "local" && (
          <IconButton icon={Trash2} label={tr("Remove {name}", { name })} onClick={remove} />
        )}
      </div>
      <p class="muted small">
        {[model, kind === "local" ? tr("Runs on this machine") : baseUrl].filter(Boolean).join(" · ")}
      </p>
    </li>
  );
}
