import { findProperties } from "../../../../ovf/index.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { Edit } from "../../edit/edit.ts";
import type { VmNotes } from "../../edit/notes.ts";
import type { VappValues, VappView } from "./fields.ts";
import { configuredProperties, holds, isVappDisabled, liveProperties, requireProperties } from "./properties.ts";

/** The properties whose planned value is not the stored one. */
function editedProperties(wanted: VappValues, prior: VappValues | null): Record<string, string> {
  const stored = prior ? configuredProperties(prior) : {};
  return Object.fromEntries(
    Object.entries(configuredProperties(wanted)).filter(([name, value]) => value !== stored[name]),
  );
}

/** The incumbent also stores properties that no configuration declared, so only those that we wrote are reset. */
export function removedProperties(names: string[], prior: VappValues | null, notes: VmNotes): string[] {
  return prior && notes.declaresVapp
    ? Object.keys(configuredProperties(prior)).filter((name) => !names.includes(name))
    : [];
}

/** An import and the incumbent both store no password, so one that is merely missing from their state is not new. */
export function isUnstoredPassword(name: string, prior: VappValues | null, notes: VmNotes): boolean {
  return prior !== null && !notes.born && !notes.declaresVapp && !(name in configuredProperties(prior));
}

/** Writes only the properties that change. Others, passwords above all, are never echoed back. */
export function vappChanges(
  { wanted, prior, notes, server }: Edit<VappView>,
  config: vim.VirtualMachineConfigInfo,
): Pick<vim.VirtualMachineConfigSpec, "vAppConfig" | "vAppConfigRemoved"> {
  if (!server.isVCenter) return {};
  if (isVappDisabled(wanted)) return config.vAppConfig ? { vAppConfigRemoved: true } : {};

  const live = liveProperties(config);
  let nextNumber = Math.max(-1, ...live.map(({ number }) => number)) + 1;
  const unmet = Object.entries(editedProperties(wanted, prior)).filter(([name, value]) => {
    const [property] = findProperties(live, name);
    if (!property) return true;
    return property.type.kind === "password" ? !isUnstoredPassword(name, prior, notes) : !holds(property, value);
  });
  const written = requireProperties(live, wanted, Object.fromEntries(unmet)).map(
    ({ property, id, value }): vim.VAppPropertySpec => {
      if (!property)
        return { operation: "add", info: { key: nextNumber++, id, type: "string", userConfigurable: true, value } };
      return {
        operation: "edit",
        info: { key: property.number, value, userConfigurable: property.hidden || undefined },
      };
    },
  );
  const kept = Object.keys(configuredProperties(wanted));
  const reset = removedProperties(kept, prior, notes)
    .flatMap((name) => findProperties(live, name).slice(0, 1))
    // A property may only have gone from its bare id to its qualified one.
    .filter((property) => !kept.some((name) => findProperties(live, name)[0] === property))
    .filter((property) => property.type.kind === "password" || !holds(property, property.defaultValue))
    .map(
      (property): vim.VAppPropertySpec => ({
        operation: "edit",
        info: { key: property.number, value: property.defaultValue },
      }),
    );

  const property = [...written, ...reset];
  if (property.length === 0) return {};
  const needsTransport =
    written.some(({ operation }) => operation === "add") && !config.vAppConfig?.ovfEnvironmentTransport?.length;
  return { vAppConfig: { property, ovfEnvironmentTransport: needsTransport ? ["com.vmware.guestInfo"] : undefined } };
}

/** Whether vCenter hands the guest its environment on a disc, for which the VM needs an empty drive. */
export function needsEnvironmentDrive(wanted: Pick<VappValues, "vapp">, config: vim.VirtualMachineConfigInfo): boolean {
  return !isVappDisabled(wanted) && (config.vAppConfig?.ovfEnvironmentTransport ?? []).includes("iso");
}
