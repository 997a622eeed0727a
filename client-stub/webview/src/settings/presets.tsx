import type { ProviderPreset, SettingsInfo } from "pillion-client";
import { kept } from "../kept";
import { Choices } from "../ui/controls";
import { tr } from "./tr";

const LOCAL = "local";
const chosen = kept("settings.preset", LOCAL);

function own(name: string, title: string, kind: ProviderPreset["kind"], settings: SettingsInfo): ProviderPreset {
  let freeName = name;
  for (let number = 2; settings.providers.some((each) => each.name === freeName); number++) {
    freeName = `${name}-${String(number)}`;
  }
  return { name, freeName, title, kind, baseUrl: "", needsKey: kind === "backend" };
}

/** `dashscope-us` is a variant of `dashscope`. */
const vendorOf = ({ name }: ProviderPreset) => name.replace(/-.*/, "");

/** The preset that a new provider begins from, and the control that chooses it. */
export function usePreset(settings: SettingsInfo) {
  const local = { ...own(LOCAL, tr("On this machine"), "local", settings), freeName: LOCAL };
  const presets = [
    local,
    ...settings.presets,
    own("custom", tr("Another server"), "openai", settings),
    own("backend", tr("Pillion backend"), "backend", settings),
  ];
  const preset = presets.find(({ name }) => name === chosen.value) ?? local;
  const vendors = presets.filter((each) => each === presets.find((first) => vendorOf(first) === vendorOf(each)));
  const variants = presets.filter((each) => vendorOf(each) === vendorOf(preset));
  const choices = (label: string, among: ProviderPreset[], value?: ProviderPreset) => (
    <Choices
      label={label}
      options={among.map(({ name, title }) => [name, title] as const)}
      value={value?.name ?? ""}
      onChange={(name) => (chosen.value = name)}
    />
  );
  const chooser = (
    <>
      {choices(tr("Provider"), vendors, variants[0])}
      {variants.length > 1 && (
        <div class="field">
          <small>{tr("Region or plan")}</small>
          {choices(tr("Region or plan"), variants, preset)}
        </div>
      )}
    </>
  );
  return { preset, chooser, reset: () => (chosen.value = LOCAL) };
}
