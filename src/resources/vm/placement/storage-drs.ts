import { ArgumentError } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, explain, isA, type MoRef, moRef } from "../../../vsphere/index.ts";
import { DeviceEdits } from "../devices/edits.ts";
import { capacityOf, editDisks } from "../disks/changes.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { type Datastore, datastoreById, membersOfPod } from "./lookups.ts";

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

export async function emptiestMember(vc: Client, podId: string): Promise<Datastore> {
  const members = (await membersOfPod(vc, podId)) ?? [];
  const summaries = await Promise.all(members.map(({ value }) => vc.read("Datastore", value, ["summary"])));
  const [best] = summaries
    .flatMap((it) =>
      it?.summary?.accessible && (it.summary.maintenanceMode ?? "normal") === "normal" ? [it.summary] : [],
    )
    .sort((a, b) => b.freeSpace - a.freeSpace);
  const chosen = best?.datastore && (await datastoreById(vc, best.datastore.value));
  if (!chosen)
    throw new ArgumentError(
      "datastore_cluster_id",
      `${podId} has no datastore that is accessible and out of maintenance. Add one.`,
    );
  return chosen;
}

/** A datastore for a VM that does not exist yet and will have disks of these sizes, in GiB. */
export function recommendForNewVm(
  vc: Client,
  { wanted, targets }: Job,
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
  const request = { type: "create", configSpec, resourcePool: targets.pool?.ref, host: targets.host, folder };
  return recommendDatastore(vc, wanted.datastore_cluster_id ?? "", request, createdDisks(edits.changes));
}

function createdDisks(changes: vim.VirtualDeviceConfigSpec[]): vim.VirtualDisk[] {
  return changes.filter((change) => change.fileOperation === "create").map(({ device }) => device as vim.VirtualDisk);
}

/** Completes the targets of an existing VM that is on a datastore cluster, or is to move to one. */
export async function withRecommendations(vc: Client, job: Job, machine: Machine): Promise<Job> {
  const { wanted, prior, targets } = job;
  const podId = wanted.datastore_cluster_id;
  if (!podId) return job;
  if (podId !== prior?.datastore_cluster_id) {
    const relocateSpec = { pool: targets.pool?.ref, host: targets.host };
    const home = targets.podMembers.has(machine.home.ref.value)
      ? machine.home
      : await recommendDatastore(vc, podId, {
          type: "relocate",
          vm: machine.ref,
          relocateSpec,
          priority: "defaultPriority",
        });
    return { ...job, targets: { ...targets, home, newDisks: home } };
  }

  const edits = new DeviceEdits(machine.devices);
  const unplaced = wanted.disk.filter((disk) => !disk.datastore_id);
  if (unplaced.length > 0) editDisks(edits, job, machine);
  // Asking about anything but new disks fails. A disk on a controller that does not exist yet goes with the VM.
  const deviceChange = edits.changes
    .filter(({ fileOperation, device }) => fileOperation === "create" && device.controllerKey !== undefined)
    .filter(({ device }) => isA(device.backing, "VirtualDiskFlatVer2BackingInfo"))
    .map((change) => ({
      ...change,
      device: { ...change.device, backing: { ...change.device.backing, fileName: "", datastore: undefined } },
    }));
  if (deviceChange.length === 0) return job;
  const request = { type: "reconfigure", vm: machine.ref, configSpec: { deviceChange } };
  return {
    ...job,
    targets: { ...targets, newDisks: await recommendDatastore(vc, podId, request, createdDisks(deviceChange)) },
  };
}
