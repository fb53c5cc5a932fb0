/** Work on a virtual disk's file, which a VM may be using. */
import type { VirtualDisk, VmDiskFileInfo } from "../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef, moRef } from "../../vsphere/index.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { type DatastoreFile, plainPath, statFile } from "./datastore-files.ts";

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
  parent?: Backing;
}

function chainOf(backing: Backing | undefined): string[] {
  return backing?.fileName ? [backing.fileName, ...chainOf(backing.parent)] : [];
}

/** The VMs that use the disk. */
export async function attachmentsOf(
  vc: Client,
  file: Pick<DatastoreFile, "datastore" | "root" | "path">,
): Promise<Attachment[]> {
  const isFile = (name: string): boolean => name.startsWith(file.root) && plainPath(name) === file.path;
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
  { vc, gate }: Context,
  file: DatastoreFile,
  gib: number,
  eagerZero: boolean,
): Promise<boolean> {
  const capacityInKB = gib * KIB_PER_GIB;
  const attachments = await attachmentsOf(vc, file);
  const child = attachments.find(({ isParent }) => isParent);
  if (child) {
    throw new Error(`Growing the disk would corrupt the snapshots of the VM "${child.vmName}". Delete them first.`);
  }

  // A running VM locks the file, so only that VM can grow it.
  const running = attachments.find(({ isRunning }) => isRunning);
  if (running) {
    const capacityInBytes = running.device.capacityInBytes && capacityInKB * 1024;
    const device = { ...running.device, capacityInKB, capacityInBytes };
    await gate.task("ReconfigVM_Task", running.vm, { spec: { deviceChange: [{ operation: "edit", device }] } });
    return !eagerZero;
  }

  const args = { name: file.name, datacenter: file.datacenter, newCapacityKb: capacityInKB, eagerZero };
  await vc.task("ExtendVirtualDisk_Task", await diskManager(vc), args);
  // A VM shows the old size until it reads its files again.
  for (const { vm } of attachments) await vc.call("Reload", vm);
  return true;
}
