/** Disks and LUNs that other VMs use too. */

import type { Path } from "../../../../schema/diagnostics.ts";
import { quoteAll } from "../../../../schema/diagnostics.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import { type Client, isA, sameRef } from "../../../../vsphere/index.ts";
import { unescapeName } from "../../../../vsphere/inventory.ts";
import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { splitDatastorePath } from "../../../../vsphere/vm/disks.ts";
import { disksOf, type LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import type { Pool } from "../../../../vsphere/vm/placement.ts";
import { computeResourceOf } from "../../../../vsphere/vm/placement.ts";
import type { Context } from "../../../define.ts";
import { attachmentsOf } from "../../../storage/disks/files.ts";
import { scsiSetupAt } from "../controllers/fields.ts";
import type { Disk } from "./fields.ts";
import { keepsFile } from "./fields.ts";
import { findDisks } from "./live.ts";
import { slotOfDisk } from "./position.ts";
import { mapsLun } from "./raw.ts";
import type { DiskValues, Luns } from "./view.ts";

/** Any disk can be attached to a second VM, as long as the two do not run together. */
async function otherUsersOf(vc: Client, disk: LiveDisk, machine: LiveVm): Promise<string[]> {
  const { datastore, fileName } = disk.backing;
  if (!datastore) return [];
  const file = { datastore, root: `[${splitDatastorePath(fileName).datastore}]`, path: disk.basePath };
  const others = (await attachmentsOf(vc, file)).filter(({ vm, isParent }) => !isParent && !sameRef(vm, machine.ref));
  return others.map(({ vmName }) => vmName);
}

/** Those of `leaving` whose file another VM still has attached, and which therefore keep it. */
export async function sharedDisks(
  stored: DiskValues,
  leaving: Disk[],
  machine: LiveVm,
  { vc, report }: Context,
): Promise<Disk[]> {
  const found = findDisks(stored.disk, disksOf(machine));
  const shared = leaving.map(async (disk): Promise<Disk[]> => {
    const live = found[stored.disk.indexOf(disk)];
    const users = live && !keepsFile(disk, live) ? await otherUsersOf(vc, live, machine) : [];
    if (users.length === 0) return [];
    report.warn(
      `Keeping the file of disk ${JSON.stringify(disk.label)} of VM ${JSON.stringify(stored.name)}`,
      `${live?.backing.fileName} is also attached to ${quoteAll(users)}. Delete it yourself once no VM uses it.`,
    );
    return [disk];
  });
  return (await Promise.all(shared)).flat();
}

async function mappingsAround(
  vc: Client,
  pool: Pool,
): Promise<{ owner: string; raw: vim.VirtualDiskRawDiskMappingVer1BackingInfo }[]> {
  const { hosts } = await computeResourceOf(vc, pool);
  const found = await Promise.all(hosts.map(({ value }) => vc.read("HostSystem", value, ["vm"])));
  const mappings = found
    .flatMap((host) => host?.vm ?? [])
    .map(async ({ value }) => {
      const vm = await vc.read("VirtualMachine", value, ["name", "config.hardware.device"], {
        tolerateForbidden: true,
      });
      return (vm?.["config.hardware.device"] ?? []).flatMap(({ backing: raw }) =>
        isA(raw, "VirtualDiskRawDiskMappingVer1BackingInfo") ? [{ owner: unescapeName(vm?.name ?? value), raw }] : [],
      );
    });
  return (await Promise.all(mappings)).flat();
}

function asksToShare(disk: Disk, vm: DiskValues): boolean {
  const { kind, bus } = slotOfDisk(disk);
  const onSharedBus = kind === "scsi" && scsiSetupAt(vm, bus).sharing !== "noSharing";
  return disk.attach || disk.disk_sharing === "sharingMultiWriter" || onSharedBus;
}

/**
 * The first new mapping of a LUN that another VM of the cluster maps, where the block asks for no sharing. A namesake
 * is this VM itself, or the one that it replaces.
 */
export async function findLunConflict(
  vc: Client,
  wanted: DiskValues,
  prior: DiskValues | null,
  { pool, luns }: { pool: Pool | undefined; luns: Luns },
): Promise<{ path: Path; problem: string } | undefined> {
  let mappings: Awaited<ReturnType<typeof mappingsAround>> | undefined;
  for (const [index, disk] of wanted.disk.entries()) {
    const lun = luns.get(disk.rdm_lun ?? "");
    if (!pool || !lun || disk.uuid || asksToShare(disk, wanted)) continue;
    mappings ??= await mappingsAround(vc, pool);
    const rival = mappings.find(
      ({ owner, raw }) => mapsLun(raw, lun) && owner !== wanted.name && owner !== prior?.name,
    );
    if (!rival) continue;
    const harm = `${disk.rdm_lun} is mapped by the VM ${JSON.stringify(rival.owner)}, and two guests would corrupt it.`;
    const remedy = `Choose another LUN, or share ${rival.raw.fileName} with attach = true on a shared bus.`;
    return { path: ["disk", index, "rdm_lun"], problem: `${harm} ${remedy}` };
  }
  return undefined;
}
