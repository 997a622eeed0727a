import type { ProviderInfo, SettingsInfo } from "pillion-client";
import { Pencil, Plus, Trash2 } from "lucide-preact";
import { model as chosenModel } from "../chat/draft";
import { remembered } from "../host";
import { sidecar } from "../rpc/sidecar";
import { attempt, attemptIfSure } from "../shell/notices";
import { Button, IconButton } from "../ui/controls";
import { Badge, Notice, Section } from "../ui/layout";
import { isDefault, ProviderForm } from "./ProviderForm";
import { tr } from "./tr";

interface Props {
  settings: SettingsInfo;
  onChange: (settings: SettingsInfo) => void;
}

/** The provider whose form is open. Empty is a new one. */
const editing = remembered<string | null>("settings.editing", null);

export function Providers({ settings, onChange }: Props) {
  const edited = settings.providers.find(({ name }) => name === editing.value);
  const overruled = settings.providers.some((provider) => provider.fromEnvironment);
  return (
    <Section
      title={tr("Providers")}
      about={overruled && tr("The PILLION_* variables name a provider, which is the default while they are set.")}
      actions={
        <Button icon={Plus} onClick={() => (editing.value = "")}>
          {tr("Add provider")}
        </Button>
      }
    >
      <Notice tone="warning">{settings.notices.join("\n")}</Notice>
      <ul class="list">
        {settings.providers.map((provider) => (
          <Provider
            key={provider.name}
            provider={provider}
            isDefault={isDefault(settings, provider.name)}
            overruled={overruled}
            onChange={onChange}
            onEdit={() => (editing.value = provider.name)}
          />
        ))}
      </ul>
      {(edited ?? editing.value === "") && (
        <ProviderForm settings={settings} provider={edited} onSaved={onChange} onClose={() => (editing.value = null)} />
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
  const { name, kind, baseUrl, model, hasKey, keyVariable, headerNames, fromEnvironment } = props.provider;
  const question = props.isDefault
    ? tr("Remove {name} and its stored key? It is the default, so you will have to choose another.", { name })
    : tr("Remove {name} and its stored key?", { name });
  const remove = () =>
    attemptIfSure(question, tr("Remove"), async () => {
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
            onClick={() => attempt(() => sidecar.saveProvider({ name, makeDefault: true }).then(props.onChange))}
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
      {keyVariable && hasKey && <p class="muted small">{tr("Its key is read from {keyVariable}.", { keyVariable })}</p>}
      {keyVariable && !hasKey && !headerNames && (
        <p class="warning small">{tr("It has no key: {keyVariable} is not set.", { keyVariable })}</p>
      )}
    </li>
  );
}
