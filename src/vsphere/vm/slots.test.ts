import { expect, test } from "vitest";
import { addressOf, BUS_KINDS, MAX_BUSES, slotOf, UNITS_PER_BUS, unitNumberOf } from "./slots.ts";

test.each([
  ["scsi", 6, "scsi:0:6"],
  ["scsi", 7, "scsi:0:8"],
  ["scsi", 14, "scsi:0:15"],
  ["scsi", 15, "scsi:1:0"],
  ["sata", 30, "sata:1:0"],
  ["nvme", 64, "nvme:1:0"],
  ["ide", 3, "ide:1:1"],
])("%s unit_number %d is %s", (kind, unitNumber, address) => {
  expect(addressOf(slotOf(kind, unitNumber))).toBe(address);
});

test.each(BUS_KINDS)("every %s unit_number reads back as itself", (kind) => {
  const all = Array.from({ length: MAX_BUSES[kind] * UNITS_PER_BUS[kind] }, (_, index) => index);
  expect(all.map((unitNumber) => unitNumberOf(slotOf(kind, unitNumber)))).toEqual(all);
});

test("a paravirtual unit past 15 never takes a number of the next controller", () => {
  expect(unitNumberOf({ kind: "scsi", bus: 0, unit: 16 })).toBeUndefined();
});
