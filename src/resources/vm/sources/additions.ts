import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { hardwareVersionOf } from "../../../vsphere/vm/configuration.ts";
import { DeviceEdits } from "../../../vsphere/vm/device-edits.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { VmEdit } from "../fields.ts";
import { editControllers, swapControllers } from "../parts/controllers/changes.ts";
import { editDisks } from "../parts/disks/changes.ts";
import { slotOfDisk } from "../parts/disks/position.ts";
import { editNics } from "../parts/nics/changes.ts";

/**
 * The controllers, disks and cards for the clone call itself to add, which spares a reconfiguration. It gets none
 * unless they are all plain additions that lie with the VM: anything else is safer on the finished copy.
 */
export function additionsToClone(edit: VmEdit, template: LiveVm): vim.VirtualDeviceConfigSpec[] {
  const { wanted } = edit;
  const home = edit.found.home ?? template.home;
  const elsewhere = wanted.disk.some(({ path, datastore_id: id }) => path || (id && id !== home.ref.value));
  // The copy is upgraded afterwards, and a device may need that.
  const upgrades = (wanted.hardware_version ?? 0) > hardwareVersionOf(template.config);
  const edits = new DeviceEdits(template.devices);
  swapControllers(edits, wanted, null);
  if (elsewhere || upgrades || edits.changes.length > 0) return [];

  editControllers(edits, wanted, null, wanted.disk.map(slotOfDisk));
  editDisks(edits, edit, template);
  editNics(edits, edit);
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
