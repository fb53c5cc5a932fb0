import type { Report } from "../../../schema/diagnostics.ts";
import { isKnown } from "../../../schema/value.ts";
import { countArgument } from "../devices/controllers.ts";
import { addressOf, MAX_BUSES, slotOf, UNITS_PER_BUS } from "../devices/slots.ts";
import type { VmDraft } from "../fields.ts";
import type { DiskDraft } from "./fields.ts";

export function validateDisks(config: VmDraft, report: Report): void {
  if (!isKnown(config.disk)) return;
  const labels = new Set<unknown>();
  const slots = new Map<string, number>();
  for (const [index, disk] of config.disk.entries()) {
    const name = isKnown(disk.label) ? `Disk ${JSON.stringify(disk.label)}` : `disk[${index}]`;
    const refuse = (argument: keyof DiskDraft, problem: string): void =>
      report.error(`Invalid disk[${index}].${argument}`, `${name} ${problem}`, ["disk", index, argument]);

    if (isKnown(disk.label) && labels.has(disk.label))
      refuse("label", "has the label of another disk. Give each its own.");
    labels.add(disk.label);
    validateFile(disk, refuse);

    const kind = disk.controller_type ?? "scsi";
    const unitNumber = disk.unit_number ?? 0;
    if (!isKnown(kind) || !isKnown(unitNumber)) continue;
    const slot = slotOf(kind, unitNumber);
    const count = config[countArgument(kind)];
    const buses = typeof count === "number" ? count : MAX_BUSES[kind];
    if (slot.bus >= buses) {
      const remedy = slot.bus < MAX_BUSES[kind] ? `Set ${countArgument(kind)} to ${slot.bus + 1}, or lower` : "Lower";
      const room = `${buses} ${kind} controllers hold ${buses * UNITS_PER_BUS[kind]} disks`;
      refuse("unit_number", `has unit_number ${unitNumber}, but ${room}. ${remedy} the unit_number.`);
    }
    const rival = slots.get(addressOf(slot));
    if (rival !== undefined) {
      refuse(
        "unit_number",
        `is on the slot of disk[${rival}] (${kind}, unit_number ${unitNumber}). Give each disk its own unit_number.`,
      );
    }
    slots.set(addressOf(slot), index);
  }
}

function validateFile(disk: DiskDraft, refuse: (argument: keyof DiskDraft, problem: string) => void): void {
  if (disk.thin_provisioned === true && disk.eagerly_scrub === true) {
    refuse("eagerly_scrub", "cannot be both thin and eager-zeroed. Set thin_provisioned = false.");
  }
  if (disk.attach === true) {
    if (!disk.path) refuse("path", "is attached, so it needs the path of the existing file.");
    if (!disk.datastore_id) refuse("datastore_id", "is attached, so it needs the datastore_id of the existing file.");
    if (isKnown(disk.size) && disk.size) refuse("size", "is attached, so its file decides its size. Remove size.");
  } else if (isKnown(disk.attach) && !disk.size) {
    refuse("size", "needs a size in GiB, or attach = true.");
  }
}
