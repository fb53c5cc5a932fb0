/** Disk groups, each known by its cache disk. Groups that the configuration never declared are left alone. */
import { block, string, stringSet } from "../../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type { Values } from "../../../schema/fields.ts";
import type { HostScsiDisk, LocalizedMethodFault, VsanHostDiskMapping } from "../../../vsphere/generated/vim.ts";
import { type Client, Fault, isA, type MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { propertiesOf } from "../../shared/lookup.ts";

export const diskGroupBlock = block({
  doc: "A vSAN disk group, made on each host that has its disks. Data moves off a group or disk before it is removed. Leaving out every block removes nothing.",
  privileges: ["Host.Config.Storage"],
  inherited: true,
  fields: {
    cache: string({ doc: "The canonical name of the cache disk." }),
    storage: stringSet({ doc: "The canonical names of the capacity disks." }),
  },
});

export type DiskGroup = Values<typeof diskGroupBlock.fields>;

const EVACUATE = { maintenanceSpec: { vsanMode: { objectAction: "evacuateAllData" } } };

interface Host {
  id: string;
  system: MoRef;
  groups: VsanHostDiskMapping[];
}

async function vsanHosts(vc: Client, ids: string[]): Promise<Host[]> {
  const hosts = ids.map(async (id) => {
    const { "configManager.vsanSystem": system } = await propertiesOf(vc, "HostSystem", id, [
      "configManager.vsanSystem",
    ]);
    const found = system && (await vc.read("HostVsanSystem", system.value, ["config"]));
    return system && found ? [{ id, system, groups: found.config?.storageInfo?.diskMapping ?? [] }] : [];
  });
  return (await Promise.all(hosts)).flat();
}

function namesOf(disks: HostScsiDisk[]): string[] {
  return disks.map(({ canonicalName = "" }) => canonicalName);
}

export async function readDiskGroups(vc: Client, hostIds: string[], stored: DiskGroup[]): Promise<DiskGroup[]> {
  if (stored.length === 0) return [];
  const live = (await vsanHosts(vc, hostIds)).flatMap(({ groups }) => groups);
  // Local disks can have the same name on every host, and then a group may be declared once for each.
  return stored.flatMap(({ cache }) => {
    const index = live.findIndex(({ ssd }) => ssd.canonicalName === cache);
    return index < 0 ? [] : live.splice(index, 1).map(({ nonSsd }) => ({ cache, storage: namesOf(nonSsd) }));
  });
}

/** These tasks succeed even if a disk fails, and say so in their result. */
function requireSuccess(operation: string, results: { error?: LocalizedMethodFault | undefined }[] | undefined): void {
  const error = results?.find((result) => result.error)?.error;
  if (error) throw new Fault(error, operation);
}

/** What each host must gain: new groups, and new capacity disks for the groups that it has. */
async function additions(vc: Client, hosts: Host[], wanted: DiskGroup[]): Promise<[Host, VsanHostDiskMapping][]> {
  const disks = await Promise.all(
    hosts.map(async ({ id }) => {
      const found = await propertiesOf(vc, "HostSystem", id, ["config.storageDevice.scsiLun"]);
      const luns: unknown[] = found["config.storageDevice.scsiLun"] ?? [];
      return luns.filter((lun) => isA(lun, "HostScsiDisk"));
    }),
  );
  const distinct = wanted.filter(({ cache }, index) => wanted.findIndex((other) => other.cache === cache) === index);
  return distinct.flatMap((group) => {
    const storage = group.storage ?? [];
    const owners = hosts.flatMap((host, index): [Host, VsanHostDiskMapping][] => {
      const ssd = disks[index]?.find(({ canonicalName }) => canonicalName === group.cache);
      const capacity = disks[index]?.filter(({ canonicalName = "" }) => storage.includes(canonicalName)) ?? [];
      if (!ssd || capacity.length < storage.length) return [];
      const claimed = namesOf(host.groups.find((live) => live.ssd.canonicalName === group.cache)?.nonSsd ?? []);
      return [[host, { ssd, nonSsd: capacity.filter(({ canonicalName = "" }) => !claimed.includes(canonicalName)) }]];
    });
    if (owners.length > 0) return owners.filter(([, { nonSsd }]) => nonSsd.length > 0);
    const message = `No host of the cluster has all of the disks ${quoteAll([group.cache ?? "", ...storage])}. Check their canonical names.`;
    throw new ArgumentError(["vsan_disk_group", wanted.indexOf(group)], message);
  });
}

export async function writeDiskGroups(
  hostIds: string[],
  wanted: DiskGroup[],
  prior: DiskGroup[],
  { vc, gate, signal }: Context,
): Promise<void> {
  const hosts = await vsanHosts(vc, hostIds);
  // A misspelt disk must fail before anything is removed.
  const gains = await additions(vc, hosts, wanted);
  const named = (groups: DiskGroup[], { ssd }: VsanHostDiskMapping): DiskGroup | undefined =>
    groups.find(({ cache }) => cache === ssd.canonicalName);

  for (const { system, groups } of hosts) {
    for (const group of groups.filter((live) => named(prior, live) && !named(wanted, live))) {
      const results = await gate.task("RemoveDiskMapping_Task", system, { mapping: [group], ...EVACUATE }, { signal });
      requireSuccess("Removing a disk group", results);
    }
  }
  // A group cannot lose its last capacity disk, so it gains before it loses.
  for (const [{ system }, mapping] of gains) {
    requireSuccess("Claiming disks", await vc.task("InitializeDisks_Task", system, { mapping: [mapping] }, { signal }));
  }
  for (const { system, groups } of hosts) {
    for (const group of groups) {
      const [before, after] = [named(prior, group)?.storage, named(wanted, group)?.storage];
      const disk = group.nonSsd.filter(
        ({ canonicalName: name = "" }) => after && before?.includes(name) && !after.includes(name),
      );
      if (disk.length === 0) continue;
      requireSuccess("Removing disks", await gate.task("RemoveDisk_Task", system, { disk, ...EVACUATE }, { signal }));
    }
  }
}
