import type { SettingsInfo } from "@protocol";
import { tr } from "../language";
import { Logo } from "../ui/layout";
import { ProviderForm } from "./ProviderForm";

export function FirstRun({ settings, onSaved }: { settings: SettingsInfo; onSaved: (settings: SettingsInfo) => void }) {
  return (
    <div class="column welcome">
      <Logo />
      <h1>{tr("Welcome to Pillion", "欢迎使用 Pillion")}</h1>
      <p class="muted">
        {tr(
          "Choose who answers. Nothing leaves this machine until you do.",
          "请选择由谁来回答。在此之前，任何内容都不会离开本机。",
        )}
      </p>
      <section class="panel padded first-run" aria-label={tr("Set up a provider", "设置服务商")}>
        <ProviderForm settings={settings} onDone={onSaved} />
      </section>
    </div>
  );
}
