import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { controllerSwaps, editControllers } from "../devices/controllers.ts";
import { DeviceEdits } from "../devices/edits.ts";
import { editDisks } from "../disks/changes.ts";
import { slotOfDisk } from "../disks/position.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { editNics } from "../nics/changes.ts";
import { hardwareVersionOf } from "../settings/general.ts";

/**
 * The controllers, disks and cards for the clone call itself to add, which spares a reconfiguration. It gets none
 * unless they are all plain additions that lie with the VM: anything else is safer on the finished copy.
 */
export function additionsToClone(job: Job, template: Machine): vim.VirtualDeviceConfigSpec[] {
  const { wanted } = job;
  const home = job.targets.home ?? template.home;
  const elsewhere = wanted.disk.some(({ path, datastore_id: id }) => path || (id && id !== home.ref.value));
  // The copy is upgraded afterwards, and a device may need that.
  const upgrades = (wanted.hardware_version ?? 0) > hardwareVersionOf(template.config);
  if (elsewhere || upgrades || controllerSwaps(template.devices, wanted, null).length > 0) return [];

  const edits = new DeviceEdits(template.devices);
  editControllers(edits, wanted, null, wanted.disk.map(slotOfDisk));
  editDisks(edits, job, template);
  editNics(edits, job);
  const isPlain = ({ operation, device }: vim.VirtualDeviceConfigSpec): boolean =>
    operation === "add" && (!isA(device, "VirtualDisk") || isA(device.backing, "VirtualDiskFlatVer2BackingInfo"));
  return edits.changes.every(isPlain) ? edits.changes.map(besideTheVm) : [];
}

/** With no file name, a new disk goes into the copy's own directory. */
function besideTheVm(change: vim.VirtualDeviceConfigSpec): vim.VirtualDeviceConfigSpec {
  const { device } = change;
  if (!isA(device, "VirtualDisk")) return change;
  return { ...change, device: { ...device, backing: { ...device.backing, fileName: "", datastore: undefined } } };
}
