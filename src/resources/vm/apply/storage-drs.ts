import { type Client, isA } from "../../../vsphere/index.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { createdDisks, recommendDatastore } from "../edit/storage-drs.ts";
import type { VmEdit } from "../fields.ts";
import { parts } from "../fields.ts";
import { requestOf } from "./stages.ts";

/** Completes the found of an existing VM that is on a datastore cluster, or is to move to one. */
export async function withRecommendations(vc: Client, edit: VmEdit, machine: LiveVm): Promise<VmEdit> {
  const { wanted, prior, found } = edit;
  const podId = wanted.datastore_cluster_id;
  if (!podId) return edit;
  if (podId !== prior?.datastore_cluster_id) {
    const relocateSpec = { pool: found.pool?.ref, host: found.host };
    const home = found.podMembers.has(machine.home.ref.value)
      ? machine.home
      : await recommendDatastore(
          vc,
          podId,
          {
            type: "relocate",
            vm: machine.ref,
            relocateSpec,
            priority: "defaultPriority",
          },
          liveDisks(machine.config).map(({ device }) => device),
        );
    return { ...edit, found: { ...found, home, newDisks: home } };
  }

  if (wanted.disk.every((disk) => disk.datastore_id)) return edit;
  // Asking about anything but new disks fails. A disk on a controller that does not exist yet goes with the VM.
  const deviceChange = requestOf("write", parts, edit, machine)
    .devices.changes.filter(
      ({ fileOperation, device }) => fileOperation === "create" && (device.controllerKey ?? -1) > 0,
    )
    .filter(({ device }) => isA(device.backing, "VirtualDiskFlatVer2BackingInfo"))
    .map((change) => ({
      ...change,
      device: { ...change.device, backing: { ...change.device.backing, fileName: "", datastore: undefined } },
    }));
  if (deviceChange.length === 0) return edit;
  const request = { type: "reconfigure", vm: machine.ref, configSpec: { deviceChange } };
  return {
    ...edit,
    found: { ...found, newDisks: await recommendDatastore(vc, podId, request, createdDisks(deviceChange)) },
  };
}
