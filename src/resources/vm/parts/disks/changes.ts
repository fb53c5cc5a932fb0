import { isDeepStrictEqual } from "node:util";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import { hardwareVersionOf } from "../../../../vsphere/vm/configuration.ts";
import type { DeviceEdits } from "../../../../vsphere/vm/device-edits.ts";
import type { DiskBacking, LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { backingFlagsOf, capacityOf, GIB } from "../../../../vsphere/vm/disks.ts";
import { disksOf, type LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import { controllerAt } from "../../../../vsphere/vm/slots.ts";
import { sharesOf } from "../../../shared/shares.ts";
import { profileOf } from "../../edit/storage-policy.ts";
import type { BoundDisk } from "./bind.ts";
import { bindDisks } from "./bind.ts";
import type { Disk } from "./fields.ts";
import { keepsFile, takesDiskMode } from "./fields.ts";
import { requestedFormat } from "./format.ts";
import { assertSlotsFit, slotOfDisk, staysOnSlot } from "./position.ts";
import { assertMappings, mappingOf } from "./raw.ts";
import type { DiskEdit } from "./view.ts";

export function editDisks(edits: DeviceEdits, edit: DiskEdit, machine: LiveVm): void {
  assertSlotsFit(edit.wanted.disk, hardwareVersionOf(machine.config));
  const { bound, dropped } = bindDisks(edit, disksOf(machine));
  assertMappings(bound, edit.found.luns);
  for (const { prior, live } of dropped) {
    edits.remove(
      live.device,
      keepsFile(prior, live) || edit.found.sharedDisks.has(prior.uuid) ? {} : { fileOperation: "destroy" },
    );
  }
  for (const disk of bound) {
    if (disk.live) editDisk(edits, disk, disk.live);
    else addDisk(edits, disk.wanted, edit, machine);
  }
}

function position(edits: DeviceEdits, disk: Disk): Pick<vim.VirtualDisk, "controllerKey" | "unitNumber"> {
  const slot = slotOfDisk(disk);
  return { controllerKey: controllerAt(edits.devices, slot)?.key, unitNumber: slot.unit };
}

function allocationOf(disk: Disk, live?: vim.StorageIOAllocationInfo): vim.StorageIOAllocationInfo {
  const shares = sharesOf(disk.io_share_level, disk.io_share_count, live?.shares);
  return { limit: disk.io_limit, reservation: disk.io_reservation, shares };
}

function addDisk(edits: DeviceEdits, disk: Disk, { found }: DiskEdit, machine: LiveVm): void {
  const datastore = found.datastores.get(disk.datastore_id ?? "") ?? found.newDisks ?? machine.home;
  const backing: vim.VirtualDiskFlatVer2BackingInfo = {
    _type: "VirtualDiskFlatVer2BackingInfo",
    // With no path, the server names the file.
    fileName: `[${datastore.name}] ${found.spellings.reported(datastore.ref.value, disk.path ?? "")}`.trimEnd(),
    datastore: datastore.ref,
    diskMode: disk.disk_mode,
    writeThrough: disk.write_through,
    sharing: disk.disk_sharing === "sharingNone" ? undefined : disk.disk_sharing,
    ...(!disk.attach && backingFlagsOf(requestedFormat(disk, "thin"))),
  };
  const lun = found.luns.get(disk.rdm_lun ?? "");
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
