import { ArgumentError } from "../../../schema/diagnostics.ts";
import { isA } from "../../../vsphere/index.ts";
import type { LiveDisk } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import {
  type BusKind,
  controllerAt,
  controllersOf,
  occupantOf,
  parseSlot,
  type Slot,
  slotOf,
  UNITS_PER_BUS,
} from "../../../vsphere/vm/slots.ts";
import { plainPath } from "../datastore-files.ts";

import type { Attachment } from "./attachment-fields.ts";

export function isFile(it: Pick<Attachment, "datastore_id" | "path">, { basePath, backing }: LiveDisk): boolean {
  return plainPath(basePath) === plainPath(it.path) && backing.datastore?.value === it.datastore_id;
}

/** Where state cannot tell, the VM's resource takes a file in the VM's directory for its own, and may delete it. */
export function refuseOwnDirectory(path: string, { config }: LiveVm): void {
  const directoryOf = (file: string): string => plainPath(file).replace(/[^/]*$/, "");
  if (
    directoryOf(path) !== directoryOf(config.files.vmPathName ?? "") &&
    !plainPath(path).startsWith(`${config.name}/`)
  )
    return;
  const remedy = "Keep it in another directory, or use a disk block with attach = true.";
  throw new ArgumentError(
    "path",
    `${path} lies in the VM's directory, where it would pass for the VM's own. ${remedy}`,
  );
}

/** Firmware would boot from a disk at 0:0, and a shared bus is for the disks of a cluster. */
function ordinarySlots(kind: BusKind, devices: LiveVm["devices"]): Slot[] {
  // An NVMe controller has 15 units before hardware version 21.
  const length = UNITS_PER_BUS[kind === "nvme" ? "scsi" : kind];
  return controllersOf(devices, kind)
    .filter((controller) => !isA(controller, "VirtualSCSIController") || controller.sharedBus === "noSharing")
    .flatMap(({ busNumber: bus }) => Array.from({ length }, (_, n) => ({ ...slotOf(kind, n), bus })))
    .filter(({ bus, unit }) => bus > 0 || unit > 0);
}

export function chooseSlot(
  { controller_type: kind, slot: asked }: Pick<Attachment, "controller_type" | "slot">,
  devices: LiveVm["devices"],
): Slot {
  const candidates = asked ? [parseSlot(kind, asked)] : ordinarySlots(kind, devices);
  const existing = candidates.filter((slot) => controllerAt(devices, slot));
  const free = existing.find((slot) => !occupantOf(devices, controllerAt(devices, slot)?.key, slot.unit));
  if (free) return free;
  if (asked && existing.length > 0)
    throw new ArgumentError("slot", `${asked} is taken. Choose another, or remove slot.`);
  const lack = asked ? `no ${kind} controller for ${asked}` : `no free ${kind} slot`;
  throw new ArgumentError("slot", `the VM has ${lack}. Raise its ${kind}_controller_count.`);
}
