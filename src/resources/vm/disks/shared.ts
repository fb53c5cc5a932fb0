/** Disks and LUNs that other VMs use too. */
import { type Path, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, isA, sameRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import type { Context } from "../../define.ts";
import { attachmentsOf } from "../../storage/disk-files.ts";
import { scsiSetupAt } from "../devices/controllers.ts";
import type { Vm } from "../fields.ts";
import type { Machine } from "../machine.ts";
import { computeResourceOf, type Pool } from "../placement/lookups.ts";
import type { Targets } from "../placement/targets.ts";
import { keepsFile } from "./changes.ts";
import type { Disk } from "./fields.ts";
import { findDisks, type LiveDisk, liveDisks, splitDatastorePath } from "./live.ts";
import { slotOfDisk } from "./position.ts";
import { mapsLun } from "./raw.ts";

/** Any disk can be attached to a second VM, as long as the two do not run together. */
async function otherUsersOf(vc: Client, disk: LiveDisk, machine: Machine): Promise<string[]> {
  const { datastore, fileName } = disk.backing;
  if (!datastore) return [];
  const file = { datastore, root: `[${splitDatastorePath(fileName).datastore}]`, path: disk.basePath };
  const others = (await attachmentsOf(vc, file)).filter(({ vm, isParent }) => !isParent && !sameRef(vm, machine.ref));
  return others.map(({ vmName }) => vmName);
}

/** The stored VM, with `attach` on each disk of `leaving` whose file another VM still has attached. */
export async function withSharedKept(
  stored: Vm,
  leaving: Disk[],
  machine: Machine,
  { vc, report }: Context,
): Promise<Vm> {
  const found = findDisks(stored.disk, liveDisks(machine.config));
  const disks = stored.disk.map(async (disk, index): Promise<Disk> => {
    const live = found[index];
    if (!live || !leaving.includes(disk) || keepsFile(disk, live)) return disk;
    const users = await otherUsersOf(vc, live, machine);
    if (users.length === 0) return disk;
    report.warn(
      `Keeping the file of disk ${JSON.stringify(disk.label)} of VM ${JSON.stringify(stored.name)}`,
      `${live.backing.fileName} is also attached to ${quoteAll(users)}. Delete it yourself once no VM uses it.`,
    );
    return { ...disk, attach: true };
  });
  return { ...stored, disk: await Promise.all(disks) };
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

function asksToShare(disk: Disk, vm: Vm): boolean {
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
  wanted: Vm,
  prior: Vm | null,
  { pool, luns }: Targets,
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
