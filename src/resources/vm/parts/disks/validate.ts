import type { Report } from "../../../../schema/diagnostics.ts";
import type { Draft } from "../../../../schema/fields.ts";
import { isKnown } from "../../../../schema/value.ts";
import { addressOf, MAX_BUSES, UNITS_PER_BUS, unitProblem } from "../../../../vsphere/vm/slots.ts";
import { countArgument } from "../controllers/fields.ts";
import type { DiskDraft } from "./fields.ts";
import { takesDiskMode } from "./fields.ts";
import { slotArgument, slotOfDraft } from "./position.ts";
import type { DiskView } from "./view.ts";

export function validateDisks(config: Draft<DiskView>, report: Report): void {
  if (!isKnown(config.disk)) return;
  const labels = new Set<unknown>();
  const luns = new Set<unknown>();
  const slots = new Map<string, number>();
  for (const [index, disk] of config.disk.entries()) {
    const name = isKnown(disk.label) ? `Disk ${JSON.stringify(disk.label)}` : `disk[${index}]`;
    const refuse = (argument: keyof DiskDraft, problem: string): void =>
      report.error(`Invalid disk[${index}].${argument}`, `${name} ${problem}`, ["disk", index, argument]);

    if (isKnown(disk.label) && labels.has(disk.label))
      refuse("label", "has the label of another disk. Give each its own.");
    labels.add(disk.label);
    validateFile(disk, refuse);

    if (isKnown(disk.rdm_lun) && disk.rdm_lun) validateMapping(disk, refuse);
    if (typeof disk.rdm_lun === "string" && luns.has(disk.rdm_lun))
      refuse("rdm_lun", "maps the LUN of another disk. Map each LUN once.");
    if (disk.rdm_lun) luns.add(disk.rdm_lun);

    const slot = slotOfDraft(disk);
    if (!isKnown(slot)) continue;
    const { kind } = slot;
    const argument = slotArgument(disk);
    const where = `${argument} ${String(disk[argument] ?? 0)}`;
    if (disk.slot && disk.unit_number) refuse("unit_number", "has both a slot and a unit_number. Remove one.");
    const problem = unitProblem(slot);
    if (problem) refuse(argument, `has ${where}, but ${problem}. Choose another unit.`);
    const count = config[countArgument(kind)];
    const buses = typeof count === "number" ? count : MAX_BUSES[kind];
    if (slot.bus >= buses) {
      const remedy = slot.bus < MAX_BUSES[kind] ? `Set ${countArgument(kind)} to ${slot.bus + 1}, or lower` : "Lower";
      const room = disk.slot
        ? `there are ${buses} ${kind} controllers`
        : `${buses} ${kind} controllers hold ${buses * UNITS_PER_BUS[kind]} disks`;
      refuse(argument, `has ${where}, but ${room}. ${remedy} the ${argument}.`);
    }
    const rival = slots.get(addressOf(slot));
    if (rival !== undefined)
      refuse(argument, `is on the slot of disk[${rival}] (${kind}, ${where}). Give each disk its own ${argument}.`);
    slots.set(addressOf(slot), index);
  }
}

type Refuse = (argument: keyof DiskDraft, problem: string) => void;

function validateMapping(disk: DiskDraft, refuse: Refuse): void {
  for (const argument of ["size", "thin_provisioned", "eagerly_scrub", "enforce_format", "write_through"] as const) {
    if (isKnown(disk[argument]) && disk[argument])
      refuse(argument, `maps a LUN, to which ${argument} does not apply. Remove it.`);
  }
  if (isKnown(disk.rdm_mode) && !takesDiskMode(disk) && (disk.disk_mode ?? "persistent") !== "persistent")
    refuse(
      "disk_mode",
      'maps a LUN, which has a disk mode only with rdm_mode = "virtual". Set that, or remove disk_mode.',
    );
}

function validateFile(disk: DiskDraft, refuse: Refuse): void {
  if (disk.thin_provisioned === true && disk.eagerly_scrub === true) {
    refuse("eagerly_scrub", "cannot be both thin and eager-zeroed. Set thin_provisioned = false.");
  }
  if (disk.attach === true) {
    if (!disk.path) refuse("path", "is attached, so it needs the path of the existing file.");
    if (!disk.datastore_id) refuse("datastore_id", "is attached, so it needs the datastore_id of the existing file.");
    if (isKnown(disk.size) && disk.size) refuse("size", "is attached, so its file decides its size. Remove size.");
  } else if (isKnown(disk.attach) && !disk.size && !disk.rdm_lun) {
    refuse("size", "needs a size in GiB, or attach = true.");
  }
}
