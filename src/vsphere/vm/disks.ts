import { posix } from "node:path";
import type * as vim from "../generated/vim.ts";
import { isA } from "../types.ts";
import type { Slot } from "./slots.ts";
import { compareSlots, slotOfDevice } from "./slots.ts";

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

/** In slot order. `namesakes` are those of a `LiveVm`. */
export function liveDisks({ hardware, files }: vim.VirtualMachineConfigInfo, namesakes: string[] = []): LiveDisk[] {
  const devices = hardware.device ?? [];
  const directory = posix.dirname(splitDatastorePath(files.vmPathName ?? "").path);
  const disks = devices.flatMap((device): LiveDisk[] => {
    const slot = isA(device, "VirtualDisk") && slotOfDevice(devices, device);
    if (!slot) return [];
    const disk = device as vim.VirtualDisk;
    const raw = isA(disk.backing, "VirtualDiskRawDiskMappingVer1BackingInfo") ? disk.backing : undefined;
    // A mapping in physical mode has no UUID, so its LUN's stands in.
    const backing = (
      raw ? { ...raw, uuid: raw.uuid || raw.lunUuid } : (disk.backing ?? {})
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
        inVmDirectory: [directory, ...namesakes].includes(posix.dirname(path)),
      },
    ];
  });
  return disks.sort((a, b) => compareSlots(a.slot, b.slot));
}

/** A disk that the VM itself would have made, going by where it lies. */
export function looksNative(live: LiveDisk): boolean {
  return live.inVmDirectory && !live.firstClass;
}

/** Outside the VM's directory and, on another datastore, outside one that is named after the VM. */
export function isStray(path: string, vmxPath: string, vmName: string): boolean {
  const directory = posix.dirname(path);
  const home = posix.dirname(splitDatastorePath(vmxPath).path);
  return directory !== home && directory !== vmName && directory.replace(/_\d+$/, "") !== vmName;
}

/** Whether two paths are spelled alike. Only `compareFiles` can tell that they are not one file. */
export function sameDatastorePath(a: string, b: string): boolean {
  return a.replace(/^\/+/, "") === b.replace(/^\/+/, "");
}

export type Format = "thin" | "lazy" | "eager";

export function backingFlagsOf(format: Format): { thinProvisioned: boolean; eagerlyScrub: boolean } {
  return { thinProvisioned: format === "thin", eagerlyScrub: format === "eager" };
}

type Backing = vim.VirtualDeviceFileBackingInfo & { parent?: Backing | undefined };

/** With a snapshot or a linked clone the top backing is a delta, whose name and flags mislead. */
export function baseBacking(backing: Backing): Backing {
  return backing.parent ? baseBacking(backing.parent) : backing;
}

/** Sparse backings grow as they are written; raw and persistent-memory ones are whole from the start. */
export function formatOf(backing: Backing): Format {
  const base = baseBacking(backing);
  if (!isA(base, "VirtualDiskFlatVer2BackingInfo")) return /Sparse/.test(base._type ?? "") ? "thin" : "lazy";
  if (base.eagerlyScrub) return "eager";
  return base.thinProvisioned ? "thin" : "lazy";
}

export function capacityOf(size: number): Pick<vim.VirtualDisk, "capacityInKB" | "capacityInBytes"> {
  return { capacityInKB: (size * GIB) / 1024, capacityInBytes: size * GIB };
}
