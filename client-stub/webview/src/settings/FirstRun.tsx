import type { SettingsInfo } from "pillion-client";
import { RulesOffer } from "../rules/RulesOffer";
import { sidecar } from "../rpc/sidecar";
import { attempt } from "../shell/notices";
import { Button } from "../ui/controls";
import { Logo, Notice } from "../ui/layout";
import { ProviderForm } from "./ProviderForm";
import { tr } from "./tr";

export function FirstRun({ settings, onSaved }: { settings: SettingsInfo; onSaved: (settings: SettingsInfo) => void }) {
  // Those that are left when the default has been removed.
  const stored = settings.providers.filter(({ kind }) => kind !== "local");
  const use = (name: string) => attempt(() => sidecar.saveProvider({ name, makeDefault: true }).then(onSaved));
  return (
    <div class="column welcome">
      <Logo />
      <h1>{tr("Welcome to Pillion")}</h1>
      <p class="muted">{tr("Choose who answers. Nothing leaves this machine until you do.")}</p>
      <div class="stack first-run">
        <RulesOffer />
        {stored.length > 0 && (
          <Notice
            tone="warning"
            actions={stored.map(({ name }) => (
              <Button onClick={() => use(name)}>{tr("Use {name}", { name })}</Button>
            ))}
          >
            {tr("No provider is the default. Use one that you have, or add another.")}
          </Notice>
        )}
        <section class="panel padded" aria-label={tr("Set up a provider")}>
          <ProviderForm settings={settings} onSaved={onSaved} />
        </section>
      </div>
    </div>
  );
}
