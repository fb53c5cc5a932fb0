import { ArgumentError } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, explain, isA, moRef } from "../../../vsphere/index.ts";
import { DeviceEdits } from "../../../vsphere/vm/device-edits.ts";
import { capacityOf } from "../../../vsphere/vm/disks.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import { datastoreById, membersOfPod } from "../../../vsphere/vm/placement.ts";
import { emptiestMember } from "../../storage/datastore-clusters/members.ts";
import type { Place } from "./place.ts";

/**
 * Storage DRS is asked only which datastore to use; the ordinary call then does the work. Applying its
 * recommendation instead would lose the disks' formats, and cannot import an appliance.
 */
export async function recommendDatastore(
  vc: Client,
  podId: string,
  request: Omit<vim.StoragePlacementSpec, "podSelectionSpec">,
  newDisks: vim.VirtualDisk[] = [],
): Promise<Datastore> {
  const storagePod = moRef("StoragePod", podId);
  const pod = await vc.read("StoragePod", podId, ["podStorageDrsEntry"]);
  const manager = (await vc.about()).content.storageResourceManager;
  if (!manager || pod?.podStorageDrsEntry?.storageDrsConfig.podConfig.enabled === false)
    return emptiestMember(vc, podId);

  const disk = newDisks.map(({ key, backing }) => ({ diskId: key, diskBackingInfo: backing }));
  const podSelectionSpec = {
    storagePod: request.type === "reconfigure" ? undefined : storagePod,
    initialVmConfig: disk.length > 0 ? [{ storagePod, disk }] : undefined,
  };
  const result = await vc.call("RecommendDatastores", manager, { storageSpec: { ...request, podSelectionSpec } });
  const best = (result.recommendations ?? []).toSorted((a, b) => b.rating - a.rating)[0];
  const action = best?.action?.find((candidate) => isA(candidate, "StoragePlacementAction"));
  const chosen = action && (await datastoreById(vc, action.destination.value));
  if (chosen) return chosen;
  const faults = (result.drsFault?.faultsByVm ?? []).flatMap(({ fault }) => fault.flatMap(explain));
  // Its fault for an empty cluster would blame the free space.
  if (faults.length > 0 && (await membersOfPod(vc, podId))?.length)
    throw new ArgumentError("datastore_cluster_id", `Storage DRS finds no datastore. ${faults.join(" ")}`);
  // It has nothing to say about a VM without disks of its own, such as a linked clone.
  return emptiestMember(vc, podId);
}

/** A datastore for a VM that does not exist yet and will have disks of these sizes, in GiB. */
export function recommendForNewVm(
  vc: Client,
  { wanted, found }: { wanted: { name: string; datastore_cluster_id: string | null }; found: Place },
  folder: MoRef,
  sizes: number[],
): Promise<Datastore> {
  const edits = new DeviceEdits([]);
  const controllerKey = edits.add({ _type: "VirtualLsiLogicController", busNumber: 0, sharedBus: "noSharing" });
  const backing = {
    _type: "VirtualDiskFlatVer2BackingInfo",
    fileName: "",
    diskMode: "persistent",
    thinProvisioned: true,
  } as const;
  // One disk of the total size keeps them together, as Storage DRS does by default.
  const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
  edits.add(
    { _type: "VirtualDisk", backing, controllerKey, unitNumber: 0, ...capacityOf(total) },
    { fileOperation: "create" },
  );
  const configSpec = { name: wanted.name, files: { vmPathName: "" }, deviceChange: edits.changes };
  const request = { type: "create", configSpec, resourcePool: found.pool?.ref, host: found.host, folder };
  return recommendDatastore(vc, wanted.datastore_cluster_id ?? "", request, createdDisks(edits.changes));
}

export function createdDisks(changes: vim.VirtualDeviceConfigSpec[]): vim.VirtualDisk[] {
  return changes.filter((change) => change.fileOperation === "create").map(({ device }) => device as vim.VirtualDisk);
}
