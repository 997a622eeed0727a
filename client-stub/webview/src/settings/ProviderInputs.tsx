import type { ProviderInfo, ProviderPreset } from "pillion-client";
import { useState } from "preact/hooks";
import { Checkbox, Field } from "../ui/forms";
import { Notice } from "../ui/layout";
import type { FormState } from "../ui/useForm";
import type { ProviderTexts } from "./providerFields";
import { Secrets } from "./Secrets";
import { tr } from "./tr";

interface Props {
  form: FormState<ProviderTexts>;
  /** Absent for a new one, which has `preset`. */
  provider?: ProviderInfo;
  preset?: ProviderPreset;
}

const APIS = [
  ["openai", tr("OpenAI-compatible")],
  ["responses", "OpenAI Responses"],
  ["anthropic", tr("Anthropic-compatible")],
  ["ollama", "Ollama"],
] as const;

export function Tick({ form, name, label }: Pick<Props, "form"> & { name: keyof ProviderTexts; label: string }) {
  return <Checkbox label={label} on={!!form.values[name]} onChange={(on) => form.set({ [name]: on ? "on" : "" })} />;
}

/** The stored key and headers stay behind when the address changes, unless the person takes them along. */
const leavesSecrets = ({ form }: Props) => "baseUrl" in form.changes && !form.values.keepKey;

export function Address({ form, provider, preset }: Props) {
  const { changes, values, bind } = form;
  const asItCame =
    preset?.baseUrl && preset.name === values.name && !("baseUrl" in changes || "kind" in changes || "name" in changes);
  const hasSecrets = provider && (provider.hasKey || provider.apiKeyEnv || provider.headerNames);
  return (
    <>
      <Field
        label={tr("Base URL")}
        placeholder={preset?.urlExample ?? "http://127.0.0.1:8080/v1"}
        required
        code
        {...bind("baseUrl")}
      />
      {hasSecrets && "baseUrl" in changes && (
        <>
          <Tick form={form} name="keepKey" label={tr("Send the present key and headers to the new address")} />
          <Notice tone="warning">
            {!values.keepKey && tr("The present key and headers are for the old address, so saving drops them.")}
          </Notice>
        </>
      )}
      <div class="pair">
        {!provider && !asItCame && <Field label={tr("Name")} required {...bind("name")} />}
        {!asItCame && values.kind !== "backend" && <Field label="API" options={APIS} {...bind("kind")} />}
      </div>
    </>
  );
}

export function Key(props: Props) {
  const { form, provider } = props;
  const keeps = provider?.hasKey && !leavesSecrets(props);
  return (
    <>
      <div class="pair">
        <Field
          label={form.values.kind === "backend" ? tr("Token") : tr("API key")}
          hint={keeps ? tr("Leave it empty to keep the present one.") : tr("Kept in your system's keyring.")}
          type="password"
          code
          {...form.bind("apiKey")}
        />
        <Field
          label={tr("Or a variable that holds it")}
          hint={tr("The name of an environment variable.")}
          placeholder={provider?.keyVariable}
          code
          {...form.bind("apiKeyEnv")}
        />
      </div>
      {((keeps && !provider.keyVariable) || form.values.removeKey) && (
        <Tick form={form} name="removeKey" label={tr("Remove the stored key")} />
      )}
    </>
  );
}

const FURTHER = ["headers", "removeHeaders", "contextTokens", "maxOutputTokens", "timeoutSeconds", "prices"];

export function MoreOptions(props: Props) {
  const { bind, changes } = props.form;
  const [open, setOpen] = useState(FURTHER.some((name) => name in changes));
  const automatic = tr("Automatic");
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{tr("Headers, limits and prices")}</summary>
      <div class="form">
        <Secrets
          label={tr("Headers")}
          example="X-Team: research"
          stored={leavesSecrets(props) ? [] : props.provider?.headerNames}
          typed={bind("headers")}
          removed={bind("removeHeaders")}
        />
        <div class="pair">
          <Field label={tr("Window, in tokens")} type="number" placeholder={automatic} {...bind("contextTokens")} />
          <Field
            label={tr("Longest reply, in tokens")}
            type="number"
            placeholder={automatic}
            {...bind("maxOutputTokens")}
          />
          <Field label={tr("Timeout in seconds")} type="number" placeholder={automatic} {...bind("timeoutSeconds")} />
        </div>
        <Field
          label={tr("Prices")}
          hint={tr("A model on each line, in US dollars per million tokens: input, output, cache read, cache write.")}
          placeholder="my-model = 3, 15, 0.3"
          rows={2}
          code
          {...bind("prices")}
        />
      </div>
    </details>
  );
}
