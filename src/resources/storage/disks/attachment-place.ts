import { posix } from "node:path";
import { ArgumentError } from "../../../schema/diagnostics.ts";
import { type Client, isA } from "../../../vsphere/index.ts";
import { compareFiles } from "../../../vsphere/vm/datastore-paths.ts";
import type { LiveDisk } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import {
  addressOf,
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

/** The VM's disk that has this file. Where the server does not say, the disk's UUID does, or at first its slot. */
export async function diskWithFile(
  vc: Client,
  it: Pick<Attachment, "datastore_id" | "path"> & Partial<Pick<Attachment, "uuid" | "device_address">>,
  disks: LiveDisk[],
): Promise<LiveDisk | undefined> {
  for (const disk of disks.filter(({ backing }) => backing.datastore?.value === it.datastore_id)) {
    const likeness = await compareFiles(vc, it.datastore_id, plainPath(disk.basePath), plainPath(it.path));
    const isKnown = it.uuid ? it.uuid === disk.backing.uuid : it.device_address === addressOf(disk.slot);
    if (likeness === "same" || (likeness === "in doubt" && isKnown)) return disk;
  }
  return undefined;
}

/** Where state cannot tell, the VM's resource takes a file in the VM's directory for its own, and may delete it. */
export async function refuseOwnDirectory(
  vc: Client,
  { datastore_id: id, path }: Pick<Attachment, "datastore_id" | "path">,
  { config, namesakes }: LiveVm,
): Promise<void> {
  const directoryOf = (file: string): string => posix.dirname(plainPath(file));
  const own = [directoryOf(config.files.vmPathName ?? ""), config.name, ...namesakes];
  const likenesses = await Promise.all(own.map((it) => compareFiles(vc, id, `${it}/`, `${directoryOf(path)}/`)));
  if (!likenesses.includes("same") && !plainPath(path).startsWith(`${config.name}/`)) return;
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
