import type { SettingsInfo } from "pillion-client";
import { Logo } from "../ui/layout";
import { ProviderForm } from "./ProviderForm";
import { tr } from "./tr";

export function FirstRun({ settings, onSaved }: { settings: SettingsInfo; onSaved: (settings: SettingsInfo) => void }) {
  return (
    <div class="column welcome">
      <Logo />
      <h1>{tr("Welcome to Pillion")}</h1>
      <p class="muted">{tr("Choose who answers. Nothing leaves this machine until you do.")}</p>
      <section class="panel padded first-run" aria-label={tr("Set up a provider")}>
        <ProviderForm settings={settings} onDone={onSaved} />
      </section>
    </div>
  );
}
