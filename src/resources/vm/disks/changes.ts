import { isDeepStrictEqual } from "node:util";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { DeviceEdits } from "../devices/edits.ts";
import { controllerAt } from "../devices/slots.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { profileOf } from "../placement/policy.ts";
import { sharesOf } from "../shares.ts";
import { type BoundDisk, bindDisks } from "./bind.ts";
import { type Disk, takesDiskMode } from "./fields.ts";
import { backingFlagsOf, requestedFormat } from "./format.ts";
import { type DiskBacking, GIB, type LiveDisk, liveDisks } from "./live.ts";
import { slotOfDisk, staysOnSlot } from "./position.ts";
import { assertMappings, mappingOf } from "./raw.ts";

export function editDisks(edits: DeviceEdits, job: Job, machine: Machine): void {
  const { bound, dropped } = bindDisks(job, liveDisks(machine.config));
  assertMappings(bound, job.targets.luns);
  for (const { prior, live } of dropped) {
    edits.remove(live.device, keepsFile(prior, live) ? {} : { fileOperation: "destroy" });
  }
  for (const disk of bound) {
    if (disk.live) editDisk(edits, disk, disk.live);
    else addDisk(edits, disk.wanted, job, machine);
  }
}

export function keepsFile(disk: Disk, live?: LiveDisk): boolean {
  return disk.attach || disk.keep_on_remove || live?.firstClass === true;
}

function position(edits: DeviceEdits, disk: Disk): Pick<vim.VirtualDisk, "controllerKey" | "unitNumber"> {
  const slot = slotOfDisk(disk);
  return { controllerKey: controllerAt(edits.devices, slot)?.key, unitNumber: slot.unit };
}

export function capacityOf(size: number): Pick<vim.VirtualDisk, "capacityInKB" | "capacityInBytes"> {
  return { capacityInKB: (size * GIB) / 1024, capacityInBytes: size * GIB };
}

function allocationOf(disk: Disk, live?: vim.StorageIOAllocationInfo): vim.StorageIOAllocationInfo {
  const shares = sharesOf(disk.io_share_level, disk.io_share_count, live?.shares);
  return { limit: disk.io_limit, reservation: disk.io_reservation, shares };
}

function addDisk(edits: DeviceEdits, disk: Disk, { targets }: Job, machine: Machine): void {
  const datastore = targets.datastores.get(disk.datastore_id ?? "") ?? targets.newDisks ?? machine.home;
  const backing: vim.VirtualDiskFlatVer2BackingInfo = {
    _type: "VirtualDiskFlatVer2BackingInfo",
    // With no path, the server names the file.
    fileName: `[${datastore.name}] ${disk.path?.replace(/^\/+/, "") ?? ""}`.trimEnd(),
    datastore: datastore.ref,
    diskMode: disk.disk_mode,
    writeThrough: disk.write_through,
    sharing: disk.disk_sharing === "sharingNone" ? undefined : disk.disk_sharing,
    ...(!disk.attach && backingFlagsOf(requestedFormat(disk, "thin"))),
  };
  const lun = targets.luns.get(disk.rdm_lun ?? "");
  const size = disk.attach ? { capacityInKB: 0 } : capacityOf(disk.size ?? 0);
  edits.add(
    {
      _type: "VirtualDisk",
      ...position(edits, disk),
      ...(lun ? mappingOf(disk, lun, backing) : { backing, ...size }),
      storageIOAllocation: allocationOf(disk),
    },
    { fileOperation: disk.attach ? undefined : "create", profile: profileOf(disk.storage_policy_id) },
  );
}

function editDisk(edits: DeviceEdits, { wanted, prior }: BoundDisk, live: LiveDisk): void {
  const changes = (name: keyof Disk, actual: unknown): boolean =>
    wanted[name] !== null && wanted[name] !== prior?.[name] && wanted[name] !== actual;
  const backing = { ...(live.device.backing as DiskBacking) };
  const device = { ...live.device, backing } as vim.VirtualDisk;

  if (!prior || !staysOnSlot(wanted, prior)) Object.assign(device, position(edits, wanted));
  // A linked clone's size is its parent's, even where that is not a whole number of GiB.
  const short = live.backing.parent ? live.size < (wanted.size ?? 0) : live.bytes < (wanted.size ?? 0) * GIB;
  if (!wanted.attach && short && wanted.size !== prior?.size) Object.assign(device, capacityOf(wanted.size ?? 0));
  if (takesDiskMode(wanted) && changes("disk_mode", backing.diskMode)) backing.diskMode = wanted.disk_mode;
  if (changes("disk_sharing", backing.sharing || "sharingNone")) backing.sharing = wanted.disk_sharing;
  if (changes("write_through", backing.writeThrough ?? false)) backing.writeThrough = wanted.write_through;

  const allocation = live.device.storageIOAllocation;
  if (
    changes("io_limit", allocation?.limit ?? -1) ||
    changes("io_reservation", allocation?.reservation ?? 0) ||
    changes("io_share_level", allocation?.shares?.level ?? "normal") ||
    (wanted.io_share_level === "custom" && changes("io_share_count", allocation?.shares?.shares))
  ) {
    device.storageIOAllocation = allocationOf(wanted, allocation);
    // The deprecated twin of the allocation's shares would otherwise contradict it.
    delete device.shares;
  }

  const profile = changes("storage_policy_id", undefined) ? profileOf(wanted.storage_policy_id) : undefined;
  if (profile || !isDeepStrictEqual(device, live.device)) edits.edit(device, { profile });
}
