import { isKnown, isWhollyKnown } from "../../../schema/value.ts";
import { bindDisks } from "../disks/bind.ts";
import { requestedFormat } from "../disks/format.ts";
import { type LiveDisk, liveDisks } from "../disks/live.ts";
import { assertSlotsFit } from "../disks/position.ts";
import type { Vm } from "../fields.ts";
import type { Machine } from "../machine.ts";
import type { Planning } from "../planning.ts";
import { hardwareVersionOf } from "../settings/general.ts";
import { checkSourceProperties } from "../vapp/plan.ts";
import { liveProperties } from "../vapp/properties.ts";

export function checkAgainstTemplate(template: Machine, wanted: Vm, planning: Planning): void {
  const { report, name } = planning;
  const { config } = template;
  const [clone] = wanted.clone;
  if (clone?.linked_clone && !template.snapshot) {
    const detail = `A linked clone shares the disks of a snapshot, and ${JSON.stringify(config.name)} has none. Take one, or remove linked_clone.`;
    report.error(`Cannot make ${name} a linked clone`, detail, ["clone", 0, "linked_clone"]);
  }
  if (wanted.hardware_version && wanted.hardware_version < hardwareVersionOf(config)) {
    const detail = `The source has version ${hardwareVersionOf(config)}, and a hardware version cannot be lowered.`;
    report.error(`Cannot lower the hardware version of ${name}`, detail, ["hardware_version"]);
  }
  if (planning.config.hardware_version === null) assertSlotsFit(wanted.disk, hardwareVersionOf(config));
  if (wanted.vtpm.length > 0 && planning.config.firmware === null && config.firmware !== "efi") {
    report.error("A vTPM needs EFI firmware", "The source boots with BIOS. Use an EFI source.", ["vtpm"]);
  }
  for (const map of ["ovf_network_map", "ovf_storage_map"] as const) {
    if (Object.keys(clone?.[map] ?? {}).length === 0) continue;
    report.warn(`clone.${map} of ${name} has no effect`, "It applies only to an appliance in a library.", [
      "clone",
      0,
      map,
    ]);
  }
  const physical = liveDisks(config).find(({ raw }) => raw?.compatibilityMode === "physicalMode");
  if (physical) {
    const detail = `Its disk ${physical.backing.fileName} maps a LUN in physical mode, which vSphere cannot copy. Use a source without one.`;
    report.error(`Cannot clone the source of ${name}`, detail, ["clone", 0, "template_uuid"]);
  }
  checkGuestFamily(wanted, config.guestId, planning);
  checkSourceProperties(liveProperties(config), wanted, planning);
  checkSourceDisks(liveDisks(config), wanted, planning);
}

export function checkGuestFamily(
  { clone: [clone], guest_id: configured }: Vm,
  inherited: string | undefined,
  { config, report }: Planning,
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

export function checkSourceDisks(source: LiveDisk[], wanted: Vm, planning: Planning): void {
  const { config, report, name } = planning;
  const placed =
    isKnown(config.disk) &&
    config.disk.every((it) => isWhollyKnown([it.controller_type, it.unit_number, it.slot, it.rdm_lun, it.attach]));
  if (!placed || wanted.disk.length === 0) return;
  const linked = (["linked_clone", "instant_clone"] as const).find((kind) => wanted.clone[0]?.[kind]);
  const { bound } = bindDisks({ ...planning, wanted, prior: null }, source);
  for (const { wanted: disk, live, index } of bound) {
    if (!live || disk.attach) continue;
    const subject = `disk ${JSON.stringify(disk.label)} of ${name}`;
    if (disk.rdm_lun) {
      const detail = `The source's mapping on that slot is cloned as a virtual disk of ${live.size} GiB. Put that size in place of rdm_lun, or choose another slot.`;
      report.error(`Cannot map ${subject}`, detail, ["disk", index, "rdm_lun"]);
    } else if (disk.size && disk.size < live.size) {
      const detail = `The source's disk has ${live.size} GiB, and a disk cannot shrink to ${disk.size}. Set size to at least ${live.size}.`;
      report.error(`Cannot shrink ${subject}`, detail, ["disk", index, "size"]);
    } else if (linked && ((disk.size ?? 0) > live.size || requestedFormat(disk, live.format) !== live.format)) {
      const detail = `The clone shares its source's disk, which has ${live.size} GiB and is ${live.format}. Match that, or remove ${linked}.`;
      report.error(`Cannot change ${subject}`, detail, ["disk", index]);
    }
    if (disk.path)
      report.error(`Cannot name ${subject}`, "vSphere names a cloned disk's file. Remove path.", [
        "disk",
        index,
        "path",
      ]);
  }
  const undeclared = source.filter((disk) => !bound.some(({ live }) => live === disk));
  if (undeclared.length > 0) {
    const detail = `Its source has ${source.length} disks. The ${undeclared.length} that no block declares are cloned as they are, and destroyed with the VM.`;
    report.warn(`${name} has undeclared disks`, detail, ["disk"]);
  }
}
