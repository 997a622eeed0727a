import type { ProviderInfo, ProviderPreset, SettingsInfo } from "pillion-client";
import { useState } from "preact/hooks";
import { sidecar } from "../rpc/sidecar";
import { Choices } from "../ui/controls";
import { Checkbox, Field, Form, useFields } from "../ui/forms";
import { Notice } from "../ui/layout";
import { tr } from "./tr";

export interface ProviderFormProps {
  settings: SettingsInfo;
  provider?: ProviderInfo;
  /** After every save. */
  onSaved?: (settings: SettingsInfo) => void;
  /** Once the provider has a model. */
  onDone: (settings: SettingsInfo) => void;
}

const LOCAL: ProviderPreset = {
  name: "local",
  title: tr("On this machine"),
  kind: "local",
  baseUrl: "",
  needsKey: false,
};
const OTHERS: ProviderPreset[] = [
  { name: "custom", title: tr("Another server"), kind: "openai", baseUrl: "", needsKey: false },
  { name: "backend", title: tr("Pillion backend"), kind: "backend", baseUrl: "", needsKey: true },
];
const APIS = [
  ["openai", tr("OpenAI-compatible")],
  ["anthropic", tr("Anthropic-compatible")],
] as const;

export function ProviderForm(props: ProviderFormProps) {
  const presets = [LOCAL, ...props.settings.presets, ...OTHERS];
  const [preset, setPreset] = useState(LOCAL);
  return (
    <div class="form">
      {!props.provider && (
        <Choices
          label={tr("Provider")}
          options={presets.map((each) => [each, each.title] as const)}
          value={preset}
          onChange={setPreset}
        />
      )}
      <Details key={preset.name} {...props} start={props.provider ?? preset} />
    </div>
  );
}

function Details({
  settings,
  provider,
  start,
  onSaved,
  onDone,
}: ProviderFormProps & { start: ProviderInfo | ProviderPreset }) {
  const { values, bind } = useFields({
    name: start.name,
    kind: start.kind,
    baseUrl: start.baseUrl ?? "",
    model: provider?.model ?? "",
    apiKey: "",
    apiKeyEnv: "",
  });
  const [makeDefault, setMakeDefault] = useState(!provider || start.kind === "local");
  const [offer, setOffer] = useState<{ name: string; models: string[]; problems: string[] }>();
  const { kind } = values;
  const ownName = !provider && OTHERS.some((other) => other === start);

  async function save() {
    const [name, model] = [values.name.trim(), values.model.trim()];
    const isNew = !provider && offer?.name !== name && kind !== "local";
    if (isNew && ownName && settings.providers.some((other) => other.name === name)) {
      throw new Error(tr("There is already a provider {name}.", { name }));
    }
    const complete = Boolean(model) || kind === "local" || kind === "backend";
    const saved = await sidecar.call("saveProvider", {
      name,
      kind,
      model: complete ? model : undefined,
      baseUrl: values.baseUrl.trim() || undefined,
      apiKey: values.apiKey.trim() || undefined,
      apiKeyEnv: values.apiKeyEnv.trim() || undefined,
      makeDefault: makeDefault && complete,
    });
    onSaved?.(saved);
    if (complete) {
      onDone(saved);
      return;
    }
    // Only a saved provider can be asked for its models.
    const { models, problems } = await sidecar.call("listModels", { provider: name });
    setOffer({ name, models: models.filter(({ id }) => id !== name).map((each) => each.model), problems });
  }

  if (kind === "local") {
    return (
      <Form submit={tr("Use this model")} onSubmit={save}>
        <p class="muted">
          {tr("A small model that runs here, with no account or key. Pillion asks before it downloads one.")}
        </p>
        <Field
          label={tr("Model")}
          hint={tr("Optional: a GGUF file, or a name on Hugging Face.")}
          code
          {...bind("model")}
        />
      </Form>
    );
  }
  const needsModel = kind !== "backend" && !values.model.trim();
  const choices = offer?.models.length
    ? ["", ...offer.models].map((model) => [model, model || tr("Choose…")] as const)
    : undefined;
  return (
    <Form submit={needsModel && !choices ? tr("Connect") : undefined} onSubmit={save}>
      <div class="pair">
        {ownName && <Field label={tr("Name")} required {...bind("name")} />}
        {ownName && kind !== "backend" && <Field label="API" options={APIS} {...bind("kind")} />}
      </div>
      <Field label={tr("Base URL")} placeholder="http://127.0.0.1:8080/v1" required code {...bind("baseUrl")} />
      <div class="pair">
        <Field
          label={kind === "backend" ? tr("Token") : tr("API key")}
          hint={provider?.hasKey ? tr("Leave it empty to keep the present one.") : tr("Kept in your system's keyring.")}
          type="password"
          code
          {...bind("apiKey")}
        />
        <Field
          label={tr("Or a variable that holds it")}
          hint={tr("The name of an environment variable.")}
          code
          {...bind("apiKeyEnv")}
        />
      </div>
      <Field
        label={tr("Model")}
        hint={choices || kind === "backend" ? undefined : tr("Leave it empty to choose from the provider's list.")}
        options={choices}
        required={!!choices}
        code
        {...bind("model")}
      />
      {settings.configured && <Checkbox label={tr("Make it the default")} on={makeDefault} onChange={setMakeDefault} />}
      {offer && !choices && (
        <Notice tone="warning">
          {[...offer.problems, tr("No models were listed. Check the details, or type a model's name.")].join("\n")}
        </Notice>
      )}
    </Form>
  );
}
