import { isKnown } from "../../../schema/value.ts";
import { hardwareVersionOf } from "../../../vsphere/vm/configuration.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { VmPlanning, VmValues } from "../fields.ts";
import { parts } from "../fields.ts";
import { liveProperties } from "../parts/vapp/properties.ts";

export function checkAgainstTemplate(template: LiveVm, wanted: VmValues, planning: VmPlanning): void {
  const { report, name } = planning;
  const { config } = template;
  const [clone] = wanted.clone;
  if (clone?.linked_clone && !template.snapshot) {
    const problem = `A linked clone shares the disks of a snapshot, and ${JSON.stringify(config.name)} has none.`;
    const path = ["clone", 0, "linked_clone"];
    if (config.template)
      report.warn(`${name} gets a full copy of its template`, `${problem} Take one to save space.`, path);
    else report.error(`Cannot make ${name} a linked clone`, `${problem} Take one, or make it a template.`, path);
  }
  for (const map of ["ovf_network_map", "ovf_storage_map"] as const) {
    if (Object.keys(clone?.[map] ?? {}).length === 0) continue;
    report.warn(`clone.${map} of ${name} has no effect`, "It applies only to an appliance in a library.", [
      "clone",
      0,
      map,
    ]);
  }
  checkGuestFamily(wanted, config.guestId, planning);
  const source = {
    hardwareVersion: hardwareVersionOf(config),
    isAppliance: false,
    firmware: config.firmware,
    disks: liveDisks(config),
    properties: liveProperties(config),
  };
  for (const part of parts) part.checkSource?.(source, wanted, planning);
}

export function checkGuestFamily(
  { clone: [clone], guest_id: configured }: VmValues,
  inherited: string | undefined,
  { config, report }: VmPlanning,
): void {
  const guestId = isKnown(config.guest_id) && (configured ?? inherited);
  const customize = clone?.customize[0];
  if (!customize || !guestId || /^other(Guest|$)/.test(guestId)) return;
  const windows = guestId.startsWith("win");
  if (
    windows
      ? customize.linux_options.length === 0
      : customize.windows_options.length === 0 &&
        !customize.windows_sysprep_text &&
        customize.windows_sysprep_text_wo_version === null
  )
    return;
  const remedy = windows ? "windows_options or windows_sysprep_text" : "linux_options";
  report.error("The customization does not fit the guest", `The guest is ${guestId}, so use ${remedy}.`, [
    "clone",
    0,
    "customize",
    0,
  ]);
}
