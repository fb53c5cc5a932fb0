import type { Observed } from "../../../../schema/fields.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { DeviceEdits } from "../../../../vsphere/vm/device-edits.ts";
import type { ScsiSetup } from "../../../../vsphere/vm/scsi.ts";
import { liveScsi, SCSI_TYPES, scsiControllers, scsiTypeOf } from "../../../../vsphere/vm/scsi.ts";
import type { Slot } from "../../../../vsphere/vm/slots.ts";
import { BUS_KINDS, controllerAt, controllersOf, SCSI_CONTROLLER_UNIT } from "../../../../vsphere/vm/slots.ts";
import type { Controllers } from "./fields.ts";
import { type allControllerFields, countArgument, scsiSetupAt } from "./fields.ts";

function common(values: string[]): string | undefined {
  return new Set(values).size > 1 ? "mixed" : values[0];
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
export function observeControllers(
  devices: readonly vim.VirtualDevice[],
  stored: Controllers,
): Observed<typeof allControllerFields> {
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
export function swapControllers(edits: DeviceEdits, wanted: Controllers, prior: Controllers | null): void {
  const { devices } = edits;
  for (const old of scsiControllers(devices, wanted.scsi_controller_count)) {
    const type = toApply("type", old, wanted, prior);
    if (!type) continue;
    edits.remove(old);
    const controllerKey = edits.add(newScsiController(type, old.busNumber, old.sharedBus));
    for (const device of devices) if (device.controllerKey === old.key) edits.edit({ ...device, controllerKey });
  }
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
