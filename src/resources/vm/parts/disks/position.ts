import { ArgumentError } from "../../../../schema/diagnostics.ts";
import type { Unknown } from "../../../../schema/value.ts";
import { isKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { BusKind, Slot } from "../../../../vsphere/vm/slots.ts";
import {
  addressOf,
  formatSlot,
  LAST_NARROW_UNIT,
  parseSlot,
  slotOf,
  unitNumberOf,
} from "../../../../vsphere/vm/slots.ts";

/** The arguments that say where a disk is plugged in. */
export interface Position {
  controller_type: BusKind;
  unit_number: number;
  slot: string | null;
}
type PositionDraft = { [K in keyof Position]: Position[K] | null | Unknown };

export const WIDE_HARDWARE_VERSION = 14;

export function slotOfDisk({ controller_type: kind, unit_number: unitNumber, slot }: Position): Slot {
  return slot ? parseSlot(kind, slot) : slotOf(kind, unitNumber);
}

export function assertSlotsFit(disks: Position[], hardwareVersion: number): void {
  const wide = disks.map(slotOfDisk).findIndex(({ kind, unit }) => kind === "scsi" && unit > LAST_NARROW_UNIT);
  if (wide < 0 || hardwareVersion >= WIDE_HARDWARE_VERSION) return;
  throw new ArgumentError(
    ["disk", wide, "slot"],
    `units past ${LAST_NARROW_UNIT} need hardware version ${WIDE_HARDWARE_VERSION}, and this VM gets ${hardwareVersion}. Set hardware_version, or lower the unit.`,
  );
}

export function slotOfDraft({ controller_type: kind, unit_number: unitNumber, slot }: PositionDraft): Slot | Unknown {
  if (!isKnown(kind) || !isKnown(unitNumber) || !isKnown(slot)) return UNKNOWN;
  return slotOfDisk({ controller_type: kind ?? "scsi", unit_number: unitNumber ?? 0, slot });
}

/** Whether the two are known to name one slot, in either spelling. */
export function staysOnSlot(disk: PositionDraft, stored: Position): boolean {
  const slot = slotOfDraft(disk);
  return isKnown(slot) && addressOf(slot) === addressOf(slotOfDisk(stored));
}

/** The argument to blame for a disk's slot. */
export function slotArgument({ slot }: Pick<PositionDraft, "slot">): "slot" | "unit_number" {
  return slot ? "slot" : "unit_number";
}

/** Keeps the stored spelling, as long as that can name the slot. */
export function describePosition(slot: Slot, stored: Position | undefined): Position {
  const flat = stored?.slot ? undefined : unitNumberOf(slot);
  return { controller_type: slot.kind, unit_number: flat ?? 0, slot: flat === undefined ? formatSlot(slot) : null };
}

/** In the order of their unit numbers, which a `slot` has too. */
export function inUnitOrder<D extends Position>(disks: D[]): D[] {
  const rank = (disk: D): number => {
    const slot = slotOfDisk(disk);
    const pastTheLast = (slot.bus + 1) * LAST_NARROW_UNIT - 1 + slot.unit / 100;
    return unitNumberOf(slot) ?? pastTheLast;
  };
  return disks.toSorted((a, b) => rank(a) - rank(b));
}
