import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Job } from "../job.ts";
import type { Datastore } from "../placement/lookups.ts";
import { profileOf } from "../placement/policy.ts";
import { type BoundDisk, bindDisks } from "./bind.ts";
import { backingFlagsOf, type Format, requestedFormat } from "./format.ts";
import type { LiveDisk } from "./live.ts";

/** The format that this apply is to give a disk, if that is not the one that it has. */
export function formatToApply({ wanted, prior, live }: BoundDisk): Format | undefined {
  if (!live || wanted.attach || wanted.rdm_lun || live.raw || live.backing.parent) return undefined;
  const format = requestedFormat(wanted, live.format);
  const asked = !prior || wanted.enforce_format || format !== requestedFormat(prior, live.format);
  // Growing an eager-zeroed disk leaves the new part lazy.
  const spoiled = format === "eager" && wanted.size !== prior?.size;
  return format !== live.format && (asked || spoiled) ? format : undefined;
}

/** Where a disk is to be, when this apply moves it. Of the undeclared ones, only the source's follow the VM. */
function destinationOf(disk: BoundDisk | undefined, live: LiveDisk, job: Job): Datastore | undefined {
  const { targets, notes } = job;
  const { wanted, prior } = disk ?? {};
  if (!wanted && !notes.sourceDisks?.includes(live.backing.uuid ?? "")) return undefined;
  if (wanted?.attach || (prior && wanted?.datastore_id === prior.datastore_id)) return undefined;
  const pinned = targets.datastores.get(wanted?.datastore_id ?? "");
  const present = live.backing.datastore?.value ?? "";
  const mapped =
    job.prior || job.origin !== "appliance" ? [] : Object.values(job.wanted.clone[0]?.ovf_storage_map ?? {});
  const settled = targets.podMembers.has(present) || mapped.includes(present);
  return pinned ?? (settled ? undefined : targets.home);
}

/**
 * A locator for every disk, for a clone or a migration. Without one, a disk follows the VM's home and keeps its
 * format, so disks that must stay are pinned where they are.
 */
export function diskLocators(
  job: Job,
  disks: LiveDisk[],
  purpose: "clone" | "migration",
): vim.VirtualMachineRelocateSpecDiskLocator[] {
  const { bound } = bindDisks(job, disks);
  return disks.flatMap((live) => {
    const disk = bound.find((candidate) => candidate.live === live);
    const cloning = purpose === "clone";
    const destination = cloning
      ? (job.targets.datastores.get(disk?.wanted.datastore_id ?? "") ?? job.targets.home)
      : destinationOf(disk, live, job);
    const datastore = destination?.ref ?? live.backing.datastore;
    if (!datastore) return [];
    // A migration converts a disk only when it changes datastore.
    const copied = cloning || datastore.value !== live.backing.datastore?.value;
    const format = disk && copied ? formatToApply(cloning ? flattened(disk) : disk) : undefined;
    const diskBackingInfo: vim.VirtualDiskFlatVer2BackingInfo | undefined = format && {
      _type: "VirtualDiskFlatVer2BackingInfo",
      fileName: "",
      diskMode: live.backing.diskMode,
      ...backingFlagsOf(format),
    };
    const profile = cloning ? profileOf(disk?.wanted.storage_policy_id) : undefined;
    return [{ diskId: live.device.key, datastore, diskBackingInfo, profile }];
  });
}

/** A full clone copies a snapshot chain, or a mapped LUN, into one file. */
function flattened(disk: BoundDisk): BoundDisk {
  const { live } = disk;
  return { ...disk, live: live && { ...live, raw: undefined, backing: { ...live.backing, parent: undefined } } };
}

/** The disks to make eager-zeroed in place, which needs the VM to be off. */
export function disksToZero(job: Job, disks: LiveDisk[]): LiveDisk[] {
  return bindDisks(job, disks).bound.flatMap((disk) =>
    disk.live && formatToApply(disk) === "eager" ? [disk.live] : [],
  );
}
