import { posix } from "node:path";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { addressOf, compareSlots, type Slot, slotOfDevice } from "../devices/slots.ts";
import { type Criterion, partnersOf } from "../pairing.ts";
import { type Disk, sameDatastorePath } from "./fields.ts";
import { baseBacking, type Format, formatOf } from "./format.ts";
import { slotOfDisk } from "./position.ts";

export const GIB = 1024 ** 3;

/** The fields that disk backings of every kind may have. */
export type DiskBacking = Omit<vim.VirtualDiskFlatVer2BackingInfo, "_type">;

/** A disk as the server has it. */
export interface LiveDisk {
  device: vim.VirtualDisk;
  backing: DiskBacking;
  /** Set for a raw device mapping. */
  raw: vim.VirtualDiskRawDiskMappingVer1BackingInfo | undefined;
  slot: Slot;
  bytes: number;
  /** In GiB, rounded up. */
  size: number;
  format: Format;
  path: string;
  /** The path before any snapshot. */
  basePath: string;
  /** A first-class disk, such as a Kubernetes volume, has a life of its own. */
  firstClass: boolean;
  inVmDirectory: boolean;
}

export function splitDatastorePath(fileName: string): { datastore: string; path: string } {
  const [, datastore = "", path = fileName] = /^\[(.*?)\] ?(.*)$/s.exec(fileName) ?? [];
  return { datastore, path };
}

/** In slot order. */
export function liveDisks({ hardware, files }: vim.VirtualMachineConfigInfo): LiveDisk[] {
  const devices = hardware.device ?? [];
  const directory = posix.dirname(splitDatastorePath(files.vmPathName ?? "").path);
  const disks = devices.flatMap((device): LiveDisk[] => {
    const slot = isA(device, "VirtualDisk") && slotOfDevice(devices, device);
    if (!slot) return [];
    const disk = device as vim.VirtualDisk;
    const raw = isA(disk.backing, "VirtualDiskRawDiskMappingVer1BackingInfo") ? disk.backing : undefined;
    // A mapping in physical mode has no UUID, so its LUN's stands in.
    const backing = (
      raw ? { ...raw, uuid: raw.uuid || raw.lunUuid } : disk.backing
    ) as vim.VirtualDiskFlatVer2BackingInfo;
    // capacityInBytes is absent before 5.5, and can be 0 after an upgrade.
    const bytes = disk.capacityInBytes || disk.capacityInKB * 1024;
    const { path } = splitDatastorePath(backing.fileName ?? "");
    return [
      {
        device: disk,
        backing,
        raw,
        slot,
        bytes,
        size: Math.ceil(bytes / GIB),
        format: formatOf(backing),
        path,
        basePath: splitDatastorePath(baseBacking(backing).fileName ?? "").path,
        firstClass: Boolean(disk.vDiskId?.id),
        inVmDirectory: posix.dirname(path) === directory,
      },
    ];
  });
  return disks.sort((a, b) => compareSlots(a.slot, b.slot));
}

/** A disk that the VM itself would have made, going by where it lies. */
export function looksNative(live: LiveDisk): boolean {
  return live.inVmDirectory && !live.firstClass;
}

export const onSameSlot = (disk: Disk, live: LiveDisk): boolean => addressOf(slotOfDisk(disk)) === addressOf(live.slot);

export const isAttachedFile = (disk: Disk, live: LiveDisk): boolean =>
  disk.attach &&
  sameDatastorePath(disk.path ?? "", live.basePath) &&
  (!live.backing.datastore || disk.datastore_id === live.backing.datastore.value);

const hasUuid: Criterion<Disk, LiveDisk> = (disk, live) => disk.uuid && disk.uuid === live.backing.uuid;

/** What a deletion needs: the very disk that state holds, and not one that has taken its place. */
export function isSameDisk(disk: Disk, live: LiveDisk): boolean {
  return live.backing.uuid ? disk.uuid === live.backing.uuid : disk.path === live.path;
}

/** Outside the VM's directory and, on another datastore, outside one that is named after the VM. */
export function isStray(path: string, vmxPath: string, vmName: string): boolean {
  const directory = posix.dirname(path);
  const home = posix.dirname(splitDatastorePath(vmxPath).path);
  return directory !== home && directory !== vmName && directory.replace(/_\d+$/, "") !== vmName;
}

/** Finds each stored disk on the server. A restore from backup keeps slots and sizes, and changes every UUID. */
export function findDisks(stored: Disk[], live: LiveDisk[]): (LiveDisk | undefined)[] {
  const mayBeRestored = !stored.some((disk) => !disk.attach && live.some((it) => hasUuid(disk, it, 0, 0)));
  return partnersOf(
    stored,
    live,
    (disk, candidate, i, j) => hasUuid(disk, candidate, i, j) && onSameSlot(disk, candidate),
    hasUuid,
    isAttachedFile,
    (disk, candidate) => disk.rdm_lun && candidate.raw && disk.path === candidate.path,
    (disk, candidate) =>
      !disk.attach &&
      onSameSlot(disk, candidate) &&
      disk.size === candidate.size &&
      ((looksNative(candidate) && (mayBeRestored || !disk.uuid)) || disk.path === candidate.path),
  );
}
