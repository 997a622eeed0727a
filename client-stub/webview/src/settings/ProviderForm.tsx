import type { ProviderCheck, ProviderInfo, SettingsInfo } from "pillion-client";
import { useState } from "preact/hooks";
import { useAction } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { discardIfSure } from "../shell/notices";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/forms";
import { Notice } from "../ui/layout";
import { useForm, type Submitted } from "../ui/useForm";
import { usePreset } from "./presets";
import { fieldsOf, textsOf, type ProviderTexts } from "./providerFields";
import { Address, Key, MoreOptions, Tick } from "./ProviderInputs";
import { tr } from "./tr";

interface Props {
  settings: SettingsInfo;
  /** Absent adds one. */
  provider?: ProviderInfo;
  onSaved: (settings: SettingsInfo) => void;
  /** Makes it a dialog. */
  onClose?: () => void;
}

export const isDefault = ({ model }: SettingsInfo, name: string) => model.split("/")[0] === name;

function savedProvider(settings: SettingsInfo, name: string) {
  const provider = settings.providers.find((each) => each.name === name);
  if (!provider) throw new Error(tr("{name} was removed elsewhere. Nothing was saved.", { name }));
  return { values: textsOf(provider, false), revision: settings.revision };
}

/** What a check has found shows only while the form holds what was checked. */
function useCheck(values: ProviderTexts, fetch: () => Promise<ProviderCheck>) {
  const [found, setFound] = useState<ProviderCheck & { of: ProviderTexts }>();
  const same = (...names: (keyof ProviderTexts)[]) => names.every((name) => found?.of[name] === values[name]);
  return {
    run: async () => setFound({ ...(await fetch()), of: values }),
    models: found && same("kind", "baseUrl") ? found.models : [],
    verdict: same("kind", "baseUrl", "model", "apiKey", "apiKeyEnv", "keepKey", "removeKey", "headers")
      ? found?.check
      : undefined,
  };
}

export function ProviderForm({ settings, provider, onSaved, onClose }: Props) {
  const { preset, chooser, reset } = usePreset(settings);
  // The embedded model's provider is always there, and may name a model already.
  const start = (preset.kind === "local" && settings.providers.find(({ name }) => name === preset.name)) || preset;
  const form = useForm<ProviderTexts>(
    provider ? `provider:${provider.name}` : `newProvider:${preset.name}`,
    provider ? savedProvider(settings, provider.name) : { values: textsOf(start, true) },
    {
      latest: provider && (async () => savedProvider(await sidecar.getSettings(), provider.name)),
      secret: ["apiKey", "headers"],
    },
  );
  const { values, changes, bind } = form;
  const isLocal = values.kind === "local";
  const create = !provider && !isLocal;
  const check = useCheck(values, () => sidecar.checkProvider(fieldsOf(values, changes, create)));
  const checking = useAction();
  const needsModel = create && values.kind !== "backend" && !values.model.trim();

  async function save(submitted: Submitted<ProviderTexts>) {
    const fields = fieldsOf(submitted.values, submitted.changes, create);
    const makeDefault = Boolean(submitted.values.makeDefault);
    onSaved(await sidecar.saveProvider({ ...fields, makeDefault, expectedRevision: submitted.revision }));
  }

  function close() {
    if (!provider) reset();
    onClose?.();
  }

  function discard() {
    form.discard();
    close();
  }

  const inputs = { form, provider, preset: provider ? undefined : preset };
  const { verdict, models } = check;
  const content = (
    <div class="form">
      {!provider && chooser}
      <Form
        key={provider?.name ?? preset.name}
        // Until a new provider has a model, the button only asks for its list, and the draft stays.
        form={needsModel ? { ...form, save: check.run } : form}
        submit={needsModel ? tr("Connect") : isLocal && !provider ? tr("Use this model") : undefined}
        onSubmit={save}
        onDone={needsModel ? undefined : close}
        actions={
          !needsModel &&
          !isLocal && (
            <Button disabled={checking.busy} onClick={() => checking.run(check.run)}>
              {checking.busy ? tr("Checking…") : tr("Check the model")}
            </Button>
          )
        }
      >
        {isLocal ? (
          <>
            <p class="muted">
              {tr("A small model that runs here, with no account or key. Pillion asks before it downloads one.")}
            </p>
            <Field
              label={tr("Model")}
              hint={tr("Optional: a GGUF file, or a name on Hugging Face.")}
              code
              {...bind("model")}
            />
          </>
        ) : (
          <>
            <Address {...inputs} />
            <Key {...inputs} />
            <div class="pair">
              <Field
                label={tr("Model")}
                hint={needsModel && !models.length ? tr("Type its name, or connect to see the list.") : undefined}
                suggestions={models}
                code
                {...bind("model")}
              />
              {models.length > 0 && (
                <Field
                  label={tr("Models that it lists")}
                  options={["", ...models].map((model) => [model, model || tr("Choose…")] as const)}
                  value={models.includes(values.model) ? values.model : ""}
                  onInput={(model) => form.set({ model })}
                />
              )}
            </div>
            <MoreOptions {...inputs} />
          </>
        )}
        {settings.configured && !(provider && isDefault(settings, provider.name)) && (
          <Tick form={form} name="makeDefault" label={tr("Make it the default")} />
        )}
        <Notice tone={verdict?.status === "ok" || (needsModel && models.length) ? "info" : verdict?.status}>
          {verdict?.message}
        </Notice>
        <Notice tone="error">{checking.error}</Notice>
      </Form>
    </div>
  );
  if (!onClose) return content;
  return (
    <Dialog
      title={provider?.name ?? tr("Add provider")}
      onClose={() => (form.dirty ? discardIfSure(discard) : discard())}
    >
      {content}
    </Dialog>
  );
}
