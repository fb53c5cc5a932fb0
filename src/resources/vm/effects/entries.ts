/** The words of `planned_effects`. An entry never varies between a plan and the one that the CLI repeats to apply it. */
import { isWhollyKnown, UNKNOWN, type Unknown } from "../../../schema/value.ts";
import type { Disk } from "../disks/fields.ts";
import type { Nic } from "../nics/fields.ts";

export const EFFECT_KINDS = [
  "restart",
  "power_off",
  "delete_disk",
  "remove_network_interface",
  "migrate",
  "customize",
] as const;
export type EffectKind = (typeof EFFECT_KINDS)[number];

/** The outputs that describe a change, when there is none. */
export const NO_CHANGE: { reboot_required: false; planned_effects: string[]; planned_removals: null } = {
  reboot_required: false,
  planned_effects: [],
  planned_removals: null,
};

/** Whether the plan has an entry of that kind, which starts with `what`. */
export function isPlanned(kind: EffectKind, plan: { planned_effects: string[] | null }, what = ""): boolean {
  const start = `${kind}: ${what}`.normalize();
  return plan.planned_effects?.some((entry) => entry.normalize().startsWith(start)) ?? false;
}

export function describeDisk({ label, path, size, rdm_lun: lun }: Disk): string {
  return `disk ${JSON.stringify(label)} (${path}, ${lun ? `a mapping of ${lun}` : `${size} GiB`})`;
}

export function deletionOf(disk: Disk): string {
  const loss = disk.rdm_lun ? "while the LUN keeps its data" : "with its data";
  return `${describeDisk(disk)}, ${loss}, because its block is gone`;
}

export function describeNic({ mac_address: mac, network_id: network, device_address: slot }: Nic): string {
  return `network interface ${mac || slot} on ${network}`;
}

export function howItStops(
  {
    force_power_off: force,
    shutdown_wait_timeout: minutes,
  }: Record<"force_power_off" | "shutdown_wait_timeout", unknown>,
  { power_state: power, vmware_tools_status: tools }: Record<"power_state" | "vmware_tools_status", string | null>,
): string | Unknown {
  if (!isWhollyKnown([force, minutes])) return UNKNOWN;
  if (power === "suspended") return "cuts the power of the suspended VM (its memory is lost)";
  if (tools !== "guestToolsRunning") return "cuts the power of the VM (VMware Tools are not running)";
  return force ? `shuts the VM down (by force after ${minutes} minutes)` : "shuts the VM down";
}
