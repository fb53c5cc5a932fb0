import { bool, stringMap } from "../../../schema/attributes.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";

type Entries = Record<string, string>;

export const extraConfigFields = {
  extra_config: stringMap({
    doc: "Advanced settings, such as `guestinfo.*`. Only these keys are managed. A change restarts the VM unless `extra_config_reboot_required` is false.",
    change: "may restart",
  }),
  extra_config_reboot_required: bool({
    doc: "Whether a change to `extra_config` restarts the VM. Many keys act only at the next start.",
    default: true,
  }),
};

/** The VM's configuration file ignores the case of keys. */
export function extraConfigValue(config: vim.VirtualMachineConfigInfo, key: string): string | undefined {
  const wanted = key.toLowerCase();
  const value = config.extraConfig?.find((option) => option.key.toLowerCase() === wanted)?.value;
  return value === undefined || value === "" ? undefined : String(value);
}

/** The server stores booleans in upper case. */
function sameSetting(a: string, b: string | undefined): boolean {
  return a === (b ?? "") || (/^(true|false)$/i.test(a) && a.toUpperCase() === b?.toUpperCase());
}

export function observeExtraConfig(config: vim.VirtualMachineConfigInfo, stored: Entries | null): Entries {
  const observed = Object.entries(stored ?? {}).flatMap(([key, value]) => {
    const live = extraConfigValue(config, key);
    // The host forgets the OVF environment at power-off, and vCenter hides it.
    if (sameSetting(value, live) || key.toLowerCase() === "guestinfo.ovfenv") return [[key, value]];
    return live === undefined ? [] : [[key, live]];
  });
  return Object.fromEntries(observed);
}

/** An empty value deletes a key. */
export function extraConfigChanges(
  wanted: Entries | null,
  prior: Entries | null | undefined,
  config: vim.VirtualMachineConfigInfo | undefined,
): vim.OptionValue[] {
  const kept = new Set(Object.keys(wanted ?? {}).map((key) => key.toLowerCase()));
  const removed = Object.keys(prior ?? {}).filter((key) => !kept.has(key.toLowerCase()));
  const edited = Object.entries(wanted ?? {}).filter(([key, value]) => value !== prior?.[key]);
  return [...removed.map((key) => ({ key, value: "" })), ...edited.map(([key, value]) => ({ key, value }))].filter(
    ({ key, value }) => !sameSetting(value, config && extraConfigValue(config, key)),
  );
}
