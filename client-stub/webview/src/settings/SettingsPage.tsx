import type { Check, Checkup, SaveSettingParams, SettingsInfo } from "pillion-client";
import { Stethoscope } from "lucide-preact";
import { useState } from "preact/hooks";
import { editor } from "../host";
import { chosenLanguage } from "../language";
import { useAction } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { changeAppearance, theme } from "../shell/appearance";
import { attempt, say } from "../shell/notices";
import { splitList } from "../text";
import { Button, Choices } from "../ui/controls";
import { Field, Form, type FieldProps } from "../ui/forms";
import { Badge, Notice, Page, Section, withCommands, type Tone } from "../ui/layout";
import { useForm, type Submitted } from "../ui/useForm";
import { Providers } from "./Providers";
import { tr } from "./tr";
import { useFreshQuery } from "./useFreshQuery";

export function SettingsPage() {
  const { data, error, set } = useFreshQuery(() => sidecar.call("getSettings", {}));
  return (
    <Page
      title={tr("Settings")}
      about={data && tr("Shared by all your editors, in {configPath}", { configPath: data.configPath })}
    >
      <Notice tone="error">{error}</Notice>
      {data && <Providers settings={data} onChange={set} />}
      {!editor && <Appearance />}
      {data && <Options settings={data} onChange={set} />}
      <Approvals />
      <Doctor />
    </Page>
  );
}

function Appearance() {
  const system = tr("System");
  const [themeLabel, languageLabel] = [tr("Theme"), tr("Language")];
  return (
    <Section title={tr("Appearance")}>
      <ul class="list wrapping">
        <li>
          <span class="grow">{themeLabel}</span>
          <Choices
            look="segments"
            label={themeLabel}
            options={
              [
                ["system", system],
                ["light", tr("Light")],
                ["dark", tr("Dark")],
              ] as const
            }
            value={theme.value}
            onChange={(value) => attempt(() => changeAppearance({ theme: value }))}
          />
        </li>
        <li>
          <span class="grow">{languageLabel}</span>
          <Choices
            look="segments"
            label={languageLabel}
            options={
              [
                ["system", system],
                ["en", "English"],
                ["zh-CN", "中文"],
              ] as const
            }
            value={chosenLanguage}
            onChange={(language) => attempt(() => changeAppearance({ language }))}
          />
        </li>
      </ul>
    </Section>
  );
}

type Option = Partial<FieldProps> & { label: string; read: (text: string) => SaveSettingParams["value"] };

const patterns = tr("Names or patterns, with commas between them");
const OPTIONS: Record<string, Option> = {
  "rules.max_length": {
    label: tr("Longest personal rules, in characters"),
    type: "number",
    placeholder: "4000",
    read: Number,
  },
  "records.timezone": {
    label: tr("Time zone of records"),
    placeholder: tr("This machine's"),
    hint: tr("A name such as Asia/Shanghai"),
    suggestions: Intl.supportedValuesOf("timeZone"),
    read: String,
  },
  "tools.allow": {
    label: tr("Tools that run without asking"),
    hint: patterns,
    code: true,
    read: splitList,
  },
  "tools.deny": { label: tr("Tools that never run"), hint: patterns, code: true, read: splitList },
};

function savedOptions(settings: SettingsInfo) {
  function written(key: string): string {
    const [table = "", name = ""] = key.split(".");
    const value = (settings.values[table] as Record<string, string | number | string[]> | undefined)?.[name];
    return [value ?? ""].flat().join(", ");
  }
  return {
    values: Object.fromEntries(Object.keys(OPTIONS).map((key) => [key, written(key)])),
    revision: settings.revision,
  };
}

function Options({ settings, onChange }: { settings: SettingsInfo; onChange: (settings: SettingsInfo) => void }) {
  const form = useForm("options", savedOptions(settings), { latest: () => sidecar.getSettings().then(savedOptions) });
  async function save({ changes: texts, revision }: Submitted<Record<string, string>>) {
    const changes = Object.entries(OPTIONS).flatMap(([key, { read }]) => {
      const text = texts[key]?.trim();
      return text === undefined ? [] : [{ key, value: text ? read(text) : undefined }];
    });
    onChange(await sidecar.saveSettings({ changes, expectedRevision: revision }));
    say({ text: tr("Settings saved.") });
  }
  return (
    <Section title={tr("Options")}>
      <div class="panel padded">
        <Form form={form} onSubmit={save}>
          <div class="pair">
            {Object.entries(OPTIONS).map(([key, { label, type, placeholder, suggestions, hint, code }]) => (
              <Field key={key} {...{ label, type, placeholder, suggestions, hint, code }} {...form.bind(key)} />
            ))}
          </div>
        </Form>
      </div>
    </Section>
  );
}

function Approvals() {
  const { data, error, set } = useFreshQuery(() => sidecar.call("listApprovals", {}));
  return (
    <Section
      title={tr("Always allowed")}
      about={data?.approvals.length === 0 && tr("Tools that you answer with “Always allow” are listed here.")}
    >
      <Notice tone="error">{error}</Notice>
      <ul class="list">
        {data?.approvals.map((approval) => (
          <li aria-label={approval.name}>
            <div class="grow">
              <span class="code">{approval.name}</span>
              <p class="muted small">{approval.workspace}</p>
            </div>
            <Button onClick={() => attempt(() => sidecar.call("revokeApproval", approval).then(set))}>
              {tr("Revoke")}
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

const VERDICTS: Record<Check["status"], [string, Tone]> = {
  ok: [tr("OK"), "good"],
  warning: [tr("Warning"), "warning"],
  error: [tr("Error"), "error"],
};

function Doctor() {
  const [checkup, setCheckup] = useState<Checkup>();
  const { busy, error, run } = useAction();
  return (
    <Section
      title={tr("Check-up")}
      about={tr("Tries your settings, provider and files, and says what to change.")}
      actions={
        <Button
          icon={Stethoscope}
          disabled={busy}
          onClick={() => run(() => sidecar.call("checkSetup", {}).then(setCheckup))}
        >
          {tr("Run checks")}
        </Button>
      }
    >
      <Notice tone="error">{error}</Notice>
      <ul class="list">
        {checkup?.checks.map(({ title, status, message, remedy }) => (
          <li aria-label={title}>
            <div class="grow">
              <strong>{title}</strong>
              <p class="muted small">{withCommands(message)}</p>
              <p class="small">{withCommands(remedy ?? "")}</p>
            </div>
            <Badge tone={VERDICTS[status][1]}>{VERDICTS[status][0]}</Badge>
          </li>
        ))}
      </ul>
    </Section>
  );
}
