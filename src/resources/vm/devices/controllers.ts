import { block, int, oneOf } from "../../../schema/attributes.ts";
import type { Observed, Values } from "../../../schema/fields.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { pairUp } from "../pairing.ts";
import { DeviceEdits } from "./edits.ts";
import { BUS_KINDS, type BusKind, controllerAt, controllersOf, SCSI_CONTROLLER_UNIT, type Slot } from "./slots.ts";

const SCSI_TYPES = {
  pvscsi: "ParaVirtualSCSIController",
  lsilogic: "VirtualLsiLogicController",
  "lsilogic-sas": "VirtualLsiLogicSASController",
  buslogic: "VirtualBusLogicController",
} as const;

const counted = "Missing ones are added, and none is removed.";

const TYPES = ["pvscsi", "lsilogic", "lsilogic-sas", "buslogic"] as const;
const SHARINGS = ["noSharing", "physicalSharing", "virtualSharing"] as const;

export const controllerFields = {
  scsi_type: oneOf(TYPES, {
    doc: "Type of the SCSI controllers; `pvscsi` on a blank VM.",
    inherited: true,
    change: "restart",
  }),
  scsi_bus_sharing: oneOf(SHARINGS, {
    doc: "How the SCSI buses are shared with other VMs.",
    default: "noSharing",
    change: "restart",
  }),
  scsi_controller_count: int({
    doc: `SCSI controllers to manage; 1 on a blank VM, or as many as the disks need. ${counted}`,
    change: "may restart",
    inherited: true,
    min: 0,
    max: 4,
  }),
  sata_controller_count: int({
    doc: `SATA controllers to manage. ${counted} Adding one restarts the VM.`,
    change: "may restart",
    inherited: true,
    min: 0,
    max: 4,
  }),
  nvme_controller_count: int({
    doc: `NVMe controllers to manage. ${counted} Adding one restarts the VM.`,
    change: "may restart",
    requires: "VirtualNVMEController",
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

export const scsiControllerBlock = block({
  doc: "Gives one SCSI controller a type or a sharing of its own, and adds it if it is missing.",
  change: "may restart",
  max: 4,
  fields: {
    bus_number: int({ doc: "The controller's bus, from 0 to 3.", required: true, min: 0, max: 3 }),
    type: oneOf(TYPES, { doc: "Its type, in place of `scsi_type`.", change: "restart" }),
    sharing: oneOf(SHARINGS, { doc: "How its bus is shared, in place of `scsi_bus_sharing`.", change: "restart" }),
  },
  pair: (blocks, stored) => pairUp(blocks, stored, (a, b) => a.bus_number === b.bus_number),
});

type AllFields = typeof controllerFields & { scsi_controller: typeof scsiControllerBlock };
type Controllers = Values<AllFields>;

export interface ScsiSettings extends Pick<Controllers, "scsi_controller" | "scsi_type"> {
  scsi_bus_sharing: string | null;
}

export interface ScsiSetup {
  type: string | undefined;
  sharing: string | undefined;
}

/** The argument that stands for each setting of a controller without a block. */
export const SCSI_ARGUMENTS = { type: "scsi_type", sharing: "scsi_bus_sharing" } as const;

/** What is asked of one bus. State can also hold "mixed" or "unknown", which ask for nothing. */
export function scsiSetupAt(vm: ScsiSettings, bus: number): ScsiSetup {
  const own = vm.scsi_controller.find(({ bus_number }) => bus_number === bus);
  return {
    type: own?.type ?? TYPES.find((type) => type === vm.scsi_type),
    sharing: own?.sharing ?? SHARINGS.find((sharing) => sharing === vm.scsi_bus_sharing),
  };
}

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

export function liveScsi(devices: readonly vim.VirtualDevice[], count: number | null): (ScsiSetup & { bus: number })[] {
  return scsiControllers(devices, count).map((it) => ({
    bus: it.busNumber,
    type: scsiTypeOf(it),
    sharing: it.sharedBus,
  }));
}

/** The type and sharing of the first `count` SCSI controllers, in the incumbent's words, apart from what `blocks` set. */
export function describeScsi(
  devices: readonly vim.VirtualDevice[],
  count: number | null,
  blocks: Controllers["scsi_controller"] = [],
): ScsiSetup {
  const describe = (setting: keyof ScsiSetup): string | undefined => {
    const isOwn = (bus: number): boolean => blocks.some((it) => it.bus_number === bus && it[setting]);
    return common(liveScsi(devices, count).flatMap((it) => (isOwn(it.bus) ? [] : (it[setting] ?? []))));
  };
  return { type: describe("type"), sharing: describe("sharing") };
}

/** Controllers past a stored count are someone else's. */
export function observeControllers(devices: readonly vim.VirtualDevice[], stored: Controllers): Observed<AllFields> {
  const counts = Object.fromEntries(
    BUS_KINDS.map((kind) => {
      const managed = stored[countArgument(kind)] ?? Number.POSITIVE_INFINITY;
      const buses = controllersOf(devices, kind).filter(({ busNumber }) => busNumber < managed);
      return [countArgument(kind), (buses.at(-1)?.busNumber ?? -1) + 1];
    }),
  );
  const { type, sharing } = describeScsi(devices, stored.scsi_controller_count, stored.scsi_controller);
  const blocks = stored.scsi_controller.flatMap((it) => {
    const live = liveScsi(devices, null).find(({ bus }) => bus === it.bus_number);
    return live ? [{ ...it, type: it.type && live.type, sharing: it.sharing && live.sharing }] : [];
  });
  return {
    ...counts,
    scsi_controller: blocks,
    scsi_type: type ?? stored.scsi_type ?? "unknown",
    scsi_bus_sharing: sharing,
  };
}

function newScsiController(
  type: string | null | undefined,
  busNumber: number,
  sharing: string | undefined,
): vim.VirtualSCSIController {
  const _type = SCSI_TYPES[type as keyof typeof SCSI_TYPES] ?? SCSI_TYPES.pvscsi;
  const sharedBus = sharing === "physicalSharing" || sharing === "virtualSharing" ? sharing : "noSharing";
  return { _type, key: 0, busNumber, sharedBus, scsiCtlrUnitNumber: SCSI_CONTROLLER_UNIT };
}

/** The setting that this apply is to give a controller, if that is not the one that it has. */
function toApply(
  setting: keyof ScsiSetup,
  controller: vim.VirtualSCSIController,
  wanted: Controllers,
  prior: Controllers | null,
): string | undefined {
  const bus = controller.busNumber;
  const value = scsiSetupAt(wanted, bus)[setting];
  const asked = !prior || bus >= (prior.scsi_controller_count ?? 0) || value !== scsiSetupAt(prior, bus)[setting];
  return asked && value !== (setting === "type" ? scsiTypeOf(controller) : controller.sharedBus) ? value : undefined;
}

/** Replaces controllers of another type. It needs a request of its own, since one request edits a disk only once. */
export function controllerSwaps(
  devices: readonly vim.SomeVirtualDevice[],
  wanted: Controllers,
  prior: Controllers | null,
): vim.VirtualDeviceConfigSpec[] {
  const edits = new DeviceEdits(devices);
  for (const old of scsiControllers(devices, wanted.scsi_controller_count)) {
    const type = toApply("type", old, wanted, prior);
    if (!type) continue;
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
  for (const controller of scsiControllers(edits.devices, wanted.scsi_controller_count)) {
    const sharedBus = toApply("sharing", controller, wanted, prior);
    if (sharedBus) edits.edit({ ...controller, sharedBus });
  }
  const usualType = describeScsi(edits.devices, prior?.scsi_controller_count || null, wanted.scsi_controller).type;
  const needed = [...busesInUse, ...wanted.scsi_controller.map((it) => ({ kind: "scsi", bus: it.bus_number }))];
  for (const kind of ["scsi", "sata", "nvme"] as const) {
    const count = wanted[countArgument(kind)] ?? 0;
    const from = prior?.[countArgument(kind)] ?? 0;
    const buses = [0, 1, 2, 3].filter(
      (bus) => (bus >= from && bus < count) || needed.some((used) => used.kind === kind && used.bus === bus),
    );
    for (const busNumber of buses.filter((bus) => !controllerAt(edits.devices, { kind, bus }))) {
      const { type = usualType, sharing } = scsiSetupAt(wanted, busNumber);
      if (kind === "scsi") edits.add(newScsiController(type, busNumber, sharing));
      else edits.add({ _type: kind === "sata" ? "VirtualAHCIController" : "VirtualNVMEController", busNumber });
    }
  }
}
