import { bool, stringMap } from "../../../../schema/attributes.ts";
import { sameField } from "../../../../schema/compare.ts";
import type { Draft } from "../../../../schema/fields.ts";
import { isKnown, isWhollyKnown, type ObjectValue, UNKNOWN } from "../../../../schema/value.ts";
import { withWriteOnly } from "../../../../schema/write-only.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import { extraConfigValue } from "../../../../vsphere/vm/configuration.ts";
import type { SecretMarks } from "../../edit/secret-maps.ts";
import { causeOf, secretsDiffer } from "../../edit/secret-maps.ts";
import { cpuFields } from "./cpu.ts";
import { generalFields } from "./general.ts";
import { memoryFields } from "./memory.ts";
import { settings } from "./setting.ts";
import { isInEffect, textOfArgument } from "./vmx-keys.ts";

type Entries = Record<string, string>;

const extraConfigFields = {
  extra_config: stringMap({
    doc: "Advanced settings, such as `guestinfo.*`. Only these keys are managed. A change restarts the VM unless `extra_config_reboot_required` is false.",
    change: "may restart",
  }),
  extra_config_reboot_required: bool({
    doc: "Whether a change to `extra_config` restarts the VM. Many keys act only at the next start, a host from 7.0 Update 3 refuses most while the VM runs, and a `guestinfo` key that is written then may last only until power-off.",
    default: true,
  }),
};

const keyedFields = { ...generalFields, ...cpuFields, ...memoryFields };

/** The server may store a boolean in upper case. */
function sameSetting(a: string, b: string | undefined): boolean {
  return a === (b ?? "") || (/^(true|false)$/i.test(a) && a.toUpperCase() === b?.toUpperCase());
}

export function observeExtraConfig(config: vim.VirtualMachineConfigInfo, stored: Entries | null): Entries {
  const observed = Object.entries(stored ?? {}).flatMap(([key, value]) => {
    const live = extraConfigValue(config, key);
    // The host forgets the OVF environment at power-off, and vCenter hides it.
    if (sameSetting(value, live) || key.toLowerCase() === "guestinfo.ovfenv") return [[key, value]];
    if (isInEffect(keyedFields, config, key, value)) return [[key, value]];
    return live === undefined ? [] : [[key, live]];
  });
  return Object.fromEntries(observed);
}

/** An empty value deletes a key. One that an argument takes over gets the argument's value instead. */
export function extraConfigChanges(
  wanted: Entries | null,
  prior: Entries | null | undefined,
  config: vim.VirtualMachineConfigInfo | undefined,
  vm: ObjectValue = {},
): vim.OptionValue[] {
  const kept = new Set(Object.keys(wanted ?? {}).map((key) => key.toLowerCase()));
  const removed = Object.keys(prior ?? {}).filter((key) => !kept.has(key.toLowerCase()));
  const edited = Object.entries(wanted ?? {}).filter(([key, value]) => value !== prior?.[key]);
  const liveAt = (key: string): string | undefined => config && extraConfigValue(config, key);
  const released = removed.map((key) => ({ key, value: (liveAt(key) && textOfArgument(keyedFields, key, vm)) || "" }));
  return [...released, ...edited.map(([key, value]) => ({ key, value }))].filter(
    ({ key, value }) => !sameSetting(value, liveAt(key)),
  );
}

function isGuestinfo(key: unknown): boolean {
  return typeof key === "string" && /^guestinfo\./i.test(key);
}

function guestinfoOf<Value>(entries: Record<string, Value> | null): { key: string; value: Value }[] {
  return Object.entries(entries ?? {}).flatMap(([key, value]) => (isGuestinfo(key) && value ? { key, value } : []));
}

const fields = withWriteOnly(extraConfigFields, "extra_config");

function marksOf(vm: Draft<typeof fields>): SecretMarks {
  return [vm.extra_config_wo_version, vm.extra_config_wo_keys];
}

export const extraConfig = settings({
  topic: "Guest configuration",
  fields,
  plan({ planned, prior, restarts, touch }) {
    if (!prior) return;
    const { extra_config: entries, extra_config_reboot_required: restartsForKeys } = planned;
    const rotates = secretsDiffer(marksOf(planned), marksOf(prior));
    if (rotates) touch();
    if (restartsForKeys === false) {
      const remedy = "Remove extra_config_reboot_required = false to write them during a restart.";
      const edits =
        isKnown(entries) && guestinfoOf(entries).some(({ key, value }) => value !== prior.extra_config?.[key]);
      const secrets = isKnown(planned.extra_config_wo_keys) ? planned.extra_config_wo_keys : null;
      if (edits) restarts.advisable.push({ path: ["extra_config"], remedy });
      else if (rotates && secrets?.some(isGuestinfo))
        restarts.advisable.push({ path: [causeOf("extra_config", marksOf(planned), marksOf(prior))], remedy });
      return;
    }
    if (!sameField(fields.extra_config, entries, prior.extra_config))
      restarts.add(["extra_config"], isWhollyKnown(entries) ? restartsForKeys : UNKNOWN);
    if (rotates) restarts.add([causeOf("extra_config", marksOf(planned), marksOf(prior))], [rotates, restartsForKeys]);
  },
  missingGuestinfo: (wanted, config) =>
    guestinfoOf(wanted.extra_config).filter(({ key }) => !extraConfigValue(config, key)),
  corrected: (_, config, stored) => ({ extra_config: observeExtraConfig(config, stored.extra_config) }),
  adjust(spec, { wanted, prior, config }) {
    const options = extraConfigChanges(wanted.extra_config, prior?.extra_config, config, wanted as ObjectValue);
    if (options.length > 0) spec.extraConfig = options;
  },
});
