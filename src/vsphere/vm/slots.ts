import type * as vim from "../generated/vim.ts";
import { isA } from "../index.ts";

export const BUS_KINDS = ["scsi", "sata", "nvme", "ide"] as const;
export type BusKind = (typeof BUS_KINDS)[number];

export interface Slot {
  kind: BusKind;
  bus: number;
  unit: number;
}

const CONTROLLER_TYPES = {
  scsi: "VirtualSCSIController",
  sata: "VirtualSATAController",
  nvme: "VirtualNVMEController",
  ide: "VirtualIDEController",
} as const;

/** `unit_number` counts through all controllers of a kind, this many to each. */
export const UNITS_PER_BUS: Record<BusKind, number> = { scsi: 15, sata: 30, nvme: 64, ide: 2 };
export const MAX_BUSES: Record<BusKind, number> = { scsi: 4, sata: 4, nvme: 4, ide: 2 };
/** A SCSI controller takes this unit on its own bus. */
export const SCSI_CONTROLLER_UNIT = 7;

export function slotOf(kind: BusKind, unitNumber: number): Slot {
  const unit = unitNumber % UNITS_PER_BUS[kind];
  const skipped = kind === "scsi" && unit >= SCSI_CONTROLLER_UNIT ? 1 : 0;
  return { kind, bus: Math.floor(unitNumber / UNITS_PER_BUS[kind]), unit: unit + skipped };
}

/** Undefined for the units past 15 of a paravirtual controller, which the flat numbering cannot name. */
export function unitNumberOf({ kind, bus, unit }: Slot): number | undefined {
  const position = kind === "scsi" && unit > SCSI_CONTROLLER_UNIT ? unit - 1 : unit;
  return position < UNITS_PER_BUS[kind] ? bus * UNITS_PER_BUS[kind] + position : undefined;
}

/** The form of `device_address`: `scsi:0:1`. */
export function addressOf({ kind, bus, unit }: Slot): string {
  return `${kind}:${bus}:${unit}`;
}

export function compareSlots(a: Slot, b: Slot): number {
  return BUS_KINDS.indexOf(a.kind) - BUS_KINDS.indexOf(b.kind) || a.bus - b.bus || a.unit - b.unit;
}

/** In bus order. */
export function controllersOf(devices: readonly vim.VirtualDevice[], kind: BusKind): vim.VirtualController[] {
  const controllers = devices.filter((device) => isA(device, CONTROLLER_TYPES[kind])) as vim.VirtualController[];
  return controllers.sort((a, b) => a.busNumber - b.busNumber);
}

export function controllerAt(
  devices: readonly vim.VirtualDevice[],
  { kind, bus }: Pick<Slot, "kind" | "bus">,
): vim.VirtualController | undefined {
  return controllersOf(devices, kind).find((controller) => controller.busNumber === bus);
}

export function slotOfDevice(devices: readonly vim.VirtualDevice[], device: vim.VirtualDevice): Slot | undefined {
  const controller = devices.find(({ key }) => key === device.controllerKey);
  const kind = controller && BUS_KINDS.find((candidate) => isA(controller, CONTROLLER_TYPES[candidate]));
  if (!kind || device.unitNumber === undefined) return undefined;
  return { kind, bus: (controller as vim.VirtualController).busNumber, unit: device.unitNumber };
}

export function occupantOf(
  devices: readonly vim.VirtualDevice[],
  controllerKey: number | undefined,
  unit: number,
): vim.VirtualDevice | undefined {
  return devices.find((device) => device.controllerKey === controllerKey && device.unitNumber === unit);
}

/** The last unit of any SCSI controller but a paravirtual one. */
export const LAST_NARROW_UNIT = 15;

export const LAST_UNIT: Record<BusKind, number> = { scsi: 64, sata: 29, nvme: 63, ide: 1 };

export function checkSlotSyntax(slot: string): string | undefined {
  return /^[0-3]:(0|[1-9]\d?)$/.test(slot)
    ? undefined
    : `must be a bus from 0 to 3 and a unit, as in "1:20", not ${JSON.stringify(slot)}`;
}

export function parseSlot(kind: BusKind, slot: string): Slot {
  const [bus = 0, unit = 0] = slot.split(":").map(Number);
  return { kind, bus, unit };
}

export function formatSlot({ bus, unit }: Slot): string {
  return `${bus}:${unit}`;
}

/** Says why no controller of its kind has this unit. */
export function unitProblem({ kind, unit }: Slot): string | undefined {
  if (kind === "scsi" && unit === SCSI_CONTROLLER_UNIT) return `a SCSI controller keeps unit ${unit} for itself`;
  return unit > LAST_UNIT[kind] ? `the last unit of a ${kind} controller is ${LAST_UNIT[kind]}` : undefined;
}
