import { ArgumentError } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, explain, isA, moRef } from "../../../vsphere/index.ts";
import { DeviceEdits } from "../../../vsphere/vm/device-edits.ts";
import { capacityOf, GIB } from "../../../vsphere/vm/disks.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import { membersOfPod } from "../../../vsphere/vm/placement.ts";
import { storedName } from "../../shared/placement.ts";
import { bookMember, emptiestMember, type Member } from "../../storage/datastore-clusters/members.ts";
import type { Place } from "./place.ts";

/** By default Storage DRS counts a quarter of what a thin disk has yet to take (PercentIdleMBinSpaceDemand). */
function demandOf({ backing, capacityInKB }: vim.VirtualDisk): number {
  const isThin = isA(backing, "VirtualDiskFlatVer2BackingInfo") && backing.thinProvisioned;
  return (capacityInKB * 1024) / (isThin ? 4 : 1);
}

/** The free bytes that Storage DRS tries to leave on a datastore. */
function reserveOn({ capacity }: Member, limits: vim.StorageDrsSpaceLoadBalanceConfig = {}): number {
  if (limits.spaceThresholdMode === "freeSpace") return (limits.freeSpaceThresholdGB ?? 50) * GIB;
  return capacity * (1 - (limits.spaceUtilizationThreshold ?? 80) / 100);
}

/**
 * Storage DRS is asked only which datastore to use; the ordinary call then does the work. Applying its
 * recommendation instead would lose the disks' formats, and cannot import an appliance.
 */
export async function recommendDatastore(
  vc: Client,
  podId: string,
  request: Omit<vim.StoragePlacementSpec, "podSelectionSpec">,
  disks: vim.VirtualDisk[],
): Promise<Datastore> {
  const bytes = disks.reduce((sum, disk) => sum + demandOf(disk), 0);
  const storagePod = moRef("StoragePod", podId);
  const pod = await vc.read("StoragePod", podId, ["podStorageDrsEntry"]);
  const manager = (await vc.about()).content.storageResourceManager;
  const settings = pod?.podStorageDrsEntry?.storageDrsConfig.podConfig;
  if (!manager || settings?.enabled === false) return emptiestMember(vc, podId, bytes);

  // One datastore is wanted for them all.
  const vmConfig = request.type === "create" && disks.length > 1 ? { intraVmAffinity: true } : undefined;
  const disk = (request.configSpec ? disks : []).map(({ key, backing }) => ({ diskId: key, diskBackingInfo: backing }));
  const podSelectionSpec = {
    storagePod: request.type === "reconfigure" ? undefined : storagePod,
    initialVmConfig: disk.length > 0 ? [{ storagePod, disk, vmConfig }] : undefined,
  };
  const result = await vc.call("RecommendDatastores", manager, { storageSpec: { ...request, podSelectionSpec } });
  const offered = (result.recommendations ?? [])
    .toSorted((a, b) => b.rating - a.rating)
    .flatMap(({ action }) => action?.find((it) => isA(it, "StoragePlacementAction"))?.destination.value ?? []);
  // It knows nothing of this run's other placements, since none was applied through it.
  const fits = (member: Member): boolean =>
    !member.isFilling || member.room - bytes >= reserveOn(member, settings?.spaceLoadBalanceConfig);
  const choose = (members: Member[]): Member | undefined => {
    const ranked = offered.flatMap((id) => members.filter((member) => member.id === id));
    return ranked.find(fits) ?? members.find((member) => ranked.includes(member)) ?? members[0];
  };
  if (offered.length > 0) return bookMember(vc, podId, bytes, choose);
  const faults = (result.drsFault?.faultsByVm ?? []).flatMap(({ fault }) => fault.flatMap(explain));
  // Its fault for an empty cluster would blame the free space.
  if (faults.length > 0 && (await membersOfPod(vc, podId))?.length)
    throw new ArgumentError("datastore_cluster_id", `Storage DRS finds no datastore. ${faults.join(" ")}`);
  // It has nothing to say about a VM without disks of its own.
  return emptiestMember(vc, podId, bytes);
}

/** What a VM's disks take in GiB: from the start, and only as the guest writes. */
export interface Space {
  taken: number;
  promised: number;
}

/** A datastore for a VM that does not exist yet. */
export function recommendForNewVm(
  vc: Client,
  { wanted, found }: { wanted: { name: string; datastore_cluster_id: string | null }; found: Place },
  folder: MoRef,
  { taken, promised }: Space,
): Promise<Datastore> {
  const edits = new DeviceEdits([]);
  const controllerKey = edits.add({ _type: "VirtualLsiLogicController", busNumber: 0, sharedBus: "noSharing" });
  const addDisk = (unitNumber: number, size: number, thinProvisioned: boolean): void => {
    const backing = {
      _type: "VirtualDiskFlatVer2BackingInfo",
      fileName: "",
      diskMode: "persistent",
      thinProvisioned,
    } as const;
    const disk = { _type: "VirtualDisk", backing, controllerKey, unitNumber, ...capacityOf(size) } as const;
    edits.add(disk, { fileOperation: "create" });
  };
  if (taken > 0) addDisk(0, taken, false);
  if (promised > 0 || taken === 0) addDisk(1, promised || 1, true);
  const configSpec = { name: storedName(wanted.name), files: { vmPathName: "" }, deviceChange: edits.changes };
  const request = { type: "create", configSpec, resourcePool: found.pool?.ref, host: found.host, folder };
  return recommendDatastore(vc, wanted.datastore_cluster_id ?? "", request, createdDisks(edits.changes));
}

export function createdDisks(changes: vim.VirtualDeviceConfigSpec[]): vim.VirtualDisk[] {
  return changes.filter((change) => change.fileOperation === "create").map(({ device }) => device as vim.VirtualDisk);
}
