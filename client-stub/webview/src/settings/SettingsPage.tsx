import type { Check, Checkup, SaveSettingParams, SettingsInfo } from "@protocol";
import { Stethoscope } from "lucide-preact";
import { useState } from "preact/hooks";
import { editor } from "../host";
import { chosenLanguage, tr } from "../language";
import { useAction, useQuery } from "../rpc/hooks";
import { sidecar } from "../rpc/sidecar";
import { attempt, say } from "../shell/notices";
import { theme } from "../shell/theme";
import { splitList } from "../text";
import { Button, Choices } from "../ui/controls";
import { Field, Form, useFields, type FieldProps } from "../ui/forms";
import { Badge, Notice, Page, Section, withCommands, type Tone } from "../ui/layout";
import { Providers } from "./Providers";

export function SettingsPage() {
  const { data, error, set } = useQuery(() => sidecar.call("getSettings", {}));
  return (
    <Page
      title={tr("Settings", "设置")}
      about={
        data && tr(`Shared by all your editors, in ${data.configPath}`, `所有编辑器共用，保存在 ${data.configPath}`)
      }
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
  const system = tr("System", "跟随系统");
  const [themeLabel, languageLabel] = [tr("Theme", "主题"), tr("Language", "语言")];
  return (
    <Section title={tr("Appearance", "外观")}>
      <ul class="list wrapping">
        <li>
          <span class="grow">{themeLabel}</span>
          <Choices
            look="segments"
            label={themeLabel}
            options={
              [
                ["system", system],
                ["light", tr("Light", "浅色")],
                ["dark", tr("Dark", "深色")],
              ] as const
            }
            value={theme.value}
            onChange={(value) => (theme.value = value)}
          />
        </li>
        <li>
          <span class="grow">{languageLabel}</span>
          <Choices
            look="segments"
            label={languageLabel}
            options={
              [
                ["", system],
                ["en", "English"],
                ["zh-CN", "中文"],
              ] as const
            }
            value={chosenLanguage.value}
            onChange={(value) => {
              chosenLanguage.value = value;
              // The sidecar learns the language when the page connects.
              location.reload();
            }}
          />
        </li>
      </ul>
    </Section>
  );
}

type Option = Partial<FieldProps> & { label: string; read: (text: string) => SaveSettingParams["value"] };

const patterns = tr("Names or patterns, with commas between them", "工具名或通配模式，用逗号分隔");
const OPTIONS: Record<string, Option> = {
  "rules.max_length": {
    label: tr("Longest personal rules, in characters", "个人规则长度上限（字符）"),
    type: "number",
    placeholder: "4000",
    read: Number,
  },
  "records.timezone": {
    label: tr("Time zone of records", "记录使用的时区"),
    placeholder: tr("This machine's", "本机时区"),
    suggestions: Intl.supportedValuesOf("timeZone"),
    read: String,
  },
  "tools.allow": {
    label: tr("Tools that run without asking", "无需询问即可运行的工具"),
    hint: patterns,
    code: true,
    read: splitList,
  },
  "tools.deny": { label: tr("Tools that never run", "禁止运行的工具"), hint: patterns, code: true, read: splitList },
};

function Options({ settings, onChange }: { settings: SettingsInfo; onChange: (settings: SettingsInfo) => void }) {
  function written(key: string): string {
    const [table = "", name = ""] = key.split(".");
    const value = (settings.values[table] as Record<string, string | number | string[]> | undefined)?.[name];
    return [value ?? ""].flat().join(", ");
  }
  const { values, bind } = useFields(Object.fromEntries(Object.keys(OPTIONS).map((key) => [key, written(key)])));
  async function save() {
    for (const [key, { read }] of Object.entries(OPTIONS)) {
      const text = values[key]?.trim() ?? "";
      if (text !== written(key))
        onChange(await sidecar.call("saveSetting", { key, value: text ? read(text) : undefined }));
    }
    say({ text: tr("Settings saved.", "设置已保存。") });
  }
  return (
    <Section title={tr("Options", "选项")}>
      <div class="panel padded">
        <Form onSubmit={save}>
          <div class="pair">
            {Object.entries(OPTIONS).map(([key, { label, type, placeholder, suggestions, hint, code }]) => (
              <Field key={key} {...{ label, type, placeholder, suggestions, hint, code }} {...bind(key)} />
            ))}
          </div>
        </Form>
      </div>
    </Section>
  );
}

function Approvals() {
  const { data, error, set } = useQuery(() => sidecar.call("listApprovals", {}));
  return (
    <Section
      title={tr("Always allowed", "始终允许的工具")}
      about={
        data?.approvals.length === 0 &&
        tr("Tools that you answer with “Always allow” are listed here.", "你选择了“始终允许”的工具会列在这里。")
      }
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
              {tr("Revoke", "撤销")}
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

const VERDICTS: Record<Check["status"], [string, Tone]> = {
  ok: [tr("OK", "正常"), "good"],
  warning: [tr("Warning", "警告"), "warning"],
  error: [tr("Error", "错误"), "error"],
};

function Doctor() {
  const [checkup, setCheckup] = useState<Checkup>();
  const { busy, error, run } = useAction();
  return (
    <Section
      title={tr("Check-up", "自检")}
      about={tr(
        "Tries your settings, provider and files, and says what to change.",
        "检查设置、服务商和文件，并给出修复建议。",
      )}
      actions={
        <Button
          icon={Stethoscope}
          disabled={busy}
          onClick={() => run(() => sidecar.call("checkSetup", {}).then(setCheckup))}
        >
          {tr("Run checks", "开始检查")}
        </Button>
      }
    >
      <Notice tone="error">{error}</Notice>
      <ul class="list">
        {checkup?.checks.map(({ name, status, message, remedy }) => (
          <li aria-label={name}>
            <div class="grow">
              <strong>{name}</strong>
              <p class="muted small">{message}</p>
              <p class="small">{withCommands(remedy ?? "")}</p>
            </div>
            <Badge tone={VERDICTS[status][1]}>{VERDICTS[status][0]}</Badge>
          </li>
        ))}
      </ul>
    </Section>
  );
}
