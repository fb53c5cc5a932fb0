/** Work on a virtual disk's file, which a VM may be using. */

import type { VirtualDisk, VmDiskFileInfo } from "../../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef, moRef, sameRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { Context } from "../../define.ts";
import { propertiesOf } from "../../shared/lookup.ts";
import { inTurn } from "../../shared/turns.ts";
import { type DatastoreFile, plainPath, statFile } from "../datastore-files.ts";

export const KIB_PER_GIB = 1024 * 1024;

export async function diskManager(vc: Client): Promise<MoRef> {
  return (await vc.about()).content.virtualDiskManager ?? moRef("VirtualDiskManager", "virtualDiskManager");
}

export function statDisk(vc: Client, file: DatastoreFile): Promise<VmDiskFileInfo | undefined> {
  const details = { diskType: true, capacityKb: true, hardwareVersion: false, thin: true };
  return statFile(vc, file, { _type: "VmDiskFileQuery", details }) as Promise<VmDiskFileInfo | undefined>;
}

export interface Attachment {
  vm: MoRef;
  vmName: string;
  isRunning: boolean;
  device: VirtualDisk;
  /** The VM writes to a child of the file: it has a snapshot, or is a linked clone. */
  isParent: boolean;
}

interface Backing {
  fileName?: string;
  datastore?: MoRef;
  parent?: Backing;
}

function chainOf(backing: Backing | undefined): Backing[] {
  return backing?.fileName ? [backing, ...chainOf(backing.parent)] : [];
}

/** The VMs that use the disk. */
export async function attachmentsOf(
  vc: Client,
  file: Pick<DatastoreFile, "datastore" | "root" | "path">,
): Promise<Attachment[]> {
  // A VM may still give the name that the datastore had before a rename.
  const isFile = ({ fileName = "", datastore }: Backing): boolean =>
    (fileName.startsWith(file.root) || sameRef(datastore, file.datastore)) && plainPath(fileName) === file.path;
  const { vm: vms = [] } = await propertiesOf(vc, "Datastore", file.datastore.value, ["vm"]);
  const attachments = vms.map(async (vm) => {
    const paths = ["name", "runtime.powerState", "config.hardware.device"] as const;
    const found = await vc.read("VirtualMachine", vm.value, paths, { tolerateForbidden: true });
    return (found?.["config.hardware.device"] ?? []).flatMap((device): Attachment[] => {
      if (!isA(device, "VirtualDisk")) return [];
      const depth = chainOf(device.backing as Backing).findIndex(isFile);
      if (depth < 0) return [];
      const isRunning = found?.["runtime.powerState"] === "poweredOn";
      return [{ vm, vmName: unescapeName(found?.name ?? vm.value), isRunning, device, isParent: depth > 0 }];
    });
  });
  return (await Promise.all(attachments)).flat();
}

/** Gives false if `eagerZero` could not be honoured, as on a running VM. */
export async function growDisk(
  context: Context,
  file: DatastoreFile,
  gib: number,
  eagerZero: boolean,
): Promise<boolean> {
  const { vc } = context;
  const capacityInKB = gib * KIB_PER_GIB;
  const attachments = await attachmentsOf(vc, file);
  const child = attachments.find(({ isParent }) => isParent);
  if (child) {
    throw new Error(`Growing the disk would corrupt the snapshots of the VM "${child.vmName}". Delete them first.`);
  }

  // A running VM locks the file, so only that VM can grow it.
  const running = attachments.find(({ isRunning }) => isRunning);
  if (running) {
    await inTurn(vc, running.vm.value, () => growThroughVm(running, capacityInKB, context));
    return !eagerZero;
  }

  const args = { name: file.name, datacenter: file.datacenter, newCapacityKb: capacityInKB, eagerZero };
  await vc.task("ExtendVirtualDisk_Task", await diskManager(vc), args);
  // A VM shows the old size until it reads its files again.
  for (const { vm } of attachments) await vc.call("Reload", vm);
  return true;
}

/** An edit goes by the device's key, which another disk can take, so it is sent for one version of the VM. */
function growThroughVm(
  { vm, vmName, device: seen }: Attachment,
  capacityInKB: number,
  { vc, gate }: Context,
): Promise<void> {
  return repeatOnVm(vc, vm, async () => {
    const live = await propertiesOf(vc, "VirtualMachine", vm.value, ["config.changeVersion", "config.hardware.device"]);
    const disk = (live["config.hardware.device"] ?? [])
      .filter((device) => isA(device, "VirtualDisk"))
      .find(({ backing }) => (backing as Backing).fileName === (seen.backing as Backing).fileName);
    if (!disk) throw new Error(`The disk left the VM "${vmName}" meanwhile. Apply again.`);
    if (disk.capacityInKB >= capacityInKB) return;
    const device = { ...disk, capacityInKB, capacityInBytes: disk.capacityInBytes && capacityInKB * 1024 };
    const changeVersion = live["config.changeVersion"];
    await gate.task("ReconfigVM_Task", vm, { spec: { deviceChange: [{ operation: "edit", device }], changeVersion } });
  });
}
