import type { Report } from "../../../../schema/diagnostics.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../../vsphere/index.ts";
import { Fault } from "../../../../vsphere/index.ts";
import type { Format, LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { backingFlagsOf } from "../../../../vsphere/vm/disks.ts";
import { disksOf, type LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import type { Datastore } from "../../../../vsphere/vm/placement.ts";
import type { Context } from "../../../define.ts";
import { profileOf } from "../../edit/storage-policy.ts";
import type { BoundDisk } from "./bind.ts";
import { bindDisks } from "./bind.ts";
import { asksForFormat, requestedFormat } from "./format.ts";
import type { DiskEdit } from "./view.ts";

/** The format that this apply is to give a disk, if that is not the one that it has. */
function formatToApply({ wanted, prior, live }: BoundDisk): Format | undefined {
  if (!live || wanted.attach || wanted.rdm_lun || live.raw || live.backing.parent) return undefined;
  const format = requestedFormat(wanted, live.format);
  const asked = asksForFormat(wanted, prior, live.format);
  // Growing an eager-zeroed disk leaves the new part lazy.
  const spoiled = format === "eager" && wanted.size !== prior?.size;
  return format !== live.format && (asked || spoiled) ? format : undefined;
}

/** Where a disk is to be, when this apply moves it. Of the undeclared ones, only the source's follow the VM. */
function destinationOf(disk: BoundDisk | undefined, live: LiveDisk, edit: DiskEdit): Datastore | undefined {
  const { found, notes } = edit;
  const { wanted, prior } = disk ?? {};
  if (!wanted && !notes.sourceDisks?.includes(live.backing.uuid ?? "")) return undefined;
  if (wanted?.attach || (prior && wanted?.datastore_id === prior.datastore_id)) return undefined;
  const pinned = found.datastores.get(wanted?.datastore_id ?? "");
  const present = live.backing.datastore?.value ?? "";
  const mapped =
    edit.prior || edit.origin !== "appliance" ? [] : Object.values(edit.wanted.clone[0]?.ovf_storage_map ?? {});
  const settled = found.podMembers.has(present) || mapped.includes(present);
  return pinned ?? (settled ? undefined : found.home);
}

/**
 * A locator for every disk, for a clone or a migration. Without one, a disk follows the VM's home and keeps its
 * format, so disks that must stay are pinned where they are.
 */
export function diskLocators(
  edit: DiskEdit,
  disks: LiveDisk[],
  purpose: "clone" | "migration",
): vim.VirtualMachineRelocateSpecDiskLocator[] {
  const { bound } = bindDisks(edit, disks);
  return disks.flatMap((live) => {
    const disk = bound.find((candidate) => candidate.live === live);
    const cloning = purpose === "clone";
    const destination = cloning
      ? (edit.found.datastores.get(disk?.wanted.datastore_id ?? "") ?? edit.found.home)
      : destinationOf(disk, live, edit);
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
export function disksToZero(edit: DiskEdit, disks: LiveDisk[]): LiveDisk[] {
  return bindDisks(edit, disks).bound.flatMap((disk) =>
    disk.live && formatToApply(disk) === "eager" ? [disk.live] : [],
  );
}

/** Both calls keep the disk's data. Storage that offers only thin disks refuses them, which is no reason to fail. */
export async function zero(
  disk: LiveDisk,
  { found, server, wanted }: DiskEdit,
  { ref }: LiveVm,
  { vc, signal, report }: Context,
): Promise<void> {
  const method = disk.format === "thin" ? "InflateVirtualDisk_Task" : "EagerZeroVirtualDisk_Task";
  const args = { name: disk.backing.fileName, datacenter: found.pool?.datacenter };
  try {
    await vc.task(method, server.content.virtualDiskManager as MoRef, args, { signal });
    // The VM does not notice by itself that its file changed.
    await vc.call("Reload", ref, {}, { repeatable: true });
  } catch (error) {
    if (!(error instanceof Fault) || signal.aborted) throw error;
    report.warn(`Could not zero ${disk.path} of VM ${JSON.stringify(wanted.name)}`, error.message);
  }
}

export function warnOfFormats(edit: DiskEdit, vm: LiveVm, report: Report): void {
  for (const { wanted, prior, live, index } of bindDisks(edit, disksOf(vm)).bound) {
    const request = live && requestedFormat(wanted, live.format);
    if (!live || wanted.attach || request === live.format || !asksForFormat(wanted, prior, live.format)) continue;
    const summary = `The disk ${JSON.stringify(wanted.label)} of VM ${JSON.stringify(edit.wanted.name)} is ${live.format}, not ${request}`;
    report.warn(summary, "Its datastore, its storage policy or its source decided that.", ["disk", index]);
  }
}
