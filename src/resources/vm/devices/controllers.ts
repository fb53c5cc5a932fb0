import { int, oneOf } from "../../../schema/attributes.ts";
import type { Observed, Values } from "../../../schema/fields.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { DeviceEdits } from "./edits.ts";
import { BUS_KINDS, type BusKind, controllerAt, controllersOf, SCSI_CONTROLLER_UNIT, type Slot } from "./slots.ts";

const SCSI_TYPES = {
  pvscsi: "ParaVirtualSCSIController",
  lsilogic: "VirtualLsiLogicController",
  "lsilogic-sas": "VirtualLsiLogicSASController",
  buslogic: "VirtualBusLogicController",
} as const;

const counted = "Missing ones are added, and none is removed.";

export const controllerFields = {
  scsi_type: oneOf(["pvscsi", "lsilogic", "lsilogic-sas", "buslogic"], {
    doc: "Type of the SCSI controllers; `pvscsi` on a blank VM.",
    inherited: true,
    change: "restart",
  }),
  scsi_bus_sharing: oneOf(["noSharing", "physicalSharing", "virtualSharing"], {
    doc: "How the SCSI buses are shared with other VMs.",
    default: "noSharing",
    change: "restart",
  }),
  scsi_controller_count: int({
    doc: `SCSI controllers to manage; 1 on a blank VM, or as many as the disks need. ${counted}`,
    inherited: true,
    min: 0,
    max: 4,
  }),
  sata_controller_count: int({
    doc: `SATA controllers to manage. ${counted} Adding one restarts the VM.`,
    inherited: true,
    min: 0,
    max: 4,
  }),
  nvme_controller_count: int({
    doc: `NVMe controllers to manage. ${counted} Adding one restarts the VM.`,
    inherited: true,
    min: 0,
    max: 4,
  }),
  ide_controller_count: int({
    doc: "How many of the two IDE controllers that every VM has may hold disks.",
    inherited: true,
    min: 1,
    max: 2,
  }),
};
type Controllers = Values<typeof controllerFields>;

export function countArgument<K extends BusKind>(kind: K): `${K}_controller_count` {
  return `${kind}_controller_count`;
}

function scsiControllers(devices: readonly vim.VirtualDevice[], count: number | null): vim.VirtualSCSIController[] {
  const all = controllersOf(devices, "scsi") as vim.VirtualSCSIController[];
  return all.filter(({ busNumber }) => count === null || busNumber < count);
}

function scsiTypeOf(controller: vim.VirtualSCSIController): string {
  return Object.entries(SCSI_TYPES).find(([, type]) => type === controller._type)?.[0] ?? "unknown";
}

function common(values: string[]): string | undefined {
  return new Set(values).size > 1 ? "mixed" : values[0];
}

/** The type and sharing of the first `count` SCSI controllers, in the incumbent's words. */
export function describeScsi(
  devices: readonly vim.VirtualDevice[],
  count: number | null,
): { type: string | undefined; sharing: string | undefined } {
  const managed = scsiControllers(devices, count);
  return { type: common(managed.map(scsiTypeOf)), sharing: common(managed.map(({ sharedBus }) => sharedBus)) };
}

/** Controllers past a stored count are someone else's. */
export function observeControllers(
  devices: readonly vim.VirtualDevice[],
  stored: Controllers,
): Observed<typeof controllerFields> {
  const counts = Object.fromEntries(
    BUS_KINDS.map((kind) => {
      const managed = stored[countArgument(kind)] ?? Number.POSITIVE_INFINITY;
      const buses = controllersOf(devices, kind).filter(({ busNumber }) => busNumber < managed);
      return [countArgument(kind), (buses.at(-1)?.busNumber ?? -1) + 1];
    }),
  );
  const { type, sharing } = describeScsi(devices, stored.scsi_controller_count);
  return { ...counts, scsi_type: type ?? stored.scsi_type ?? "unknown", scsi_bus_sharing: sharing };
}

function newScsiController(
  type: string | null | undefined,
  busNumber: number,
  sharing: string,
): vim.VirtualSCSIController {
  const _type = SCSI_TYPES[type as keyof typeof SCSI_TYPES] ?? SCSI_TYPES.pvscsi;
  const sharedBus = sharing === "physicalSharing" || sharing === "virtualSharing" ? sharing : "noSharing";
  return { _type, key: 0, busNumber, sharedBus, scsiCtlrUnitNumber: SCSI_CONTROLLER_UNIT };
}

/** Replaces controllers of another type. It needs a request of its own, since one request edits a disk only once. */
export function controllerSwaps(
  devices: readonly vim.SomeVirtualDevice[],
  wanted: Controllers,
  prior: Controllers | null,
): vim.VirtualDeviceConfigSpec[] {
  const edits = new DeviceEdits(devices);
  const { scsi_type: type, scsi_controller_count: count } = wanted;
  // A higher count can reach someone else's controller, whose replacement no plan has announced.
  if (!type || !(type in SCSI_TYPES) || type === prior?.scsi_type) return [];
  for (const old of scsiControllers(devices, count).filter((controller) => scsiTypeOf(controller) !== type)) {
    edits.remove(old);
    const controllerKey = edits.add(newScsiController(type, old.busNumber, old.sharedBus));
    for (const device of devices) if (device.controllerKey === old.key) edits.edit({ ...device, controllerKey });
  }
  return edits.changes;
}

/** Adds the controllers that the counts and the disks' slots call for, and sets the bus sharing. */
export function editControllers(
  edits: DeviceEdits,
  wanted: Controllers,
  prior: Controllers | null,
  busesInUse: Pick<Slot, "kind" | "bus">[],
): void {
  const sharing = wanted.scsi_bus_sharing;
  if (sharing !== prior?.scsi_bus_sharing) {
    for (const controller of scsiControllers(edits.devices, wanted.scsi_controller_count)) {
      if (controller.sharedBus !== sharing) edits.edit({ ...controller, sharedBus: sharing });
    }
  }
  const scsiType = wanted.scsi_type ?? describeScsi(edits.devices, null).type;
  for (const kind of ["scsi", "sata", "nvme"] as const) {
    const count = wanted[countArgument(kind)] ?? 0;
    const from = prior?.[countArgument(kind)] ?? 0;
    const buses = [0, 1, 2, 3].filter(
      (bus) => (bus >= from && bus < count) || busesInUse.some((used) => used.kind === kind && used.bus === bus),
    );
    for (const busNumber of buses.filter((bus) => !controllerAt(edits.devices, { kind, bus }))) {
      if (kind === "scsi") edits.add(newScsiController(scsiType, busNumber, sharing));
      else edits.add({ _type: kind === "sata" ? "VirtualAHCIController" : "VirtualNVMEController", busNumber });
    }
  }
}
