/** Work on a virtual disk's file, which a VM may be using. */

import { quoteAll } from "../../../schema/diagnostics.ts";
import type { VirtualDisk, VmDiskFileInfo } from "../../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef, moRef, sameRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import { compareFiles, type Likeness } from "../../../vsphere/vm/datastore-paths.ts";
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
  /** The VM has a file of that name, in a directory that the server does not tell from the file's. */
  isInDoubt: boolean;
}

interface Backing {
  fileName?: string;
  datastore?: MoRef;
  parent?: Backing;
}

function chainOf(backing: Backing | undefined): Backing[] {
  return backing?.fileName ? [backing, ...chainOf(backing.parent)] : [];
}

/** The VMs that use the disk, or may. */
export async function attachmentsOf(
  vc: Client,
  file: Pick<DatastoreFile, "datastore" | "root" | "path">,
): Promise<Attachment[]> {
  const id = file.datastore.value;
  const compare = async ({ fileName = "", datastore }: Backing): Promise<Likeness> =>
    // A VM may still give the name that the datastore had before a rename.
    fileName.startsWith(file.root) || sameRef(datastore, file.datastore)
      ? compareFiles(vc, id, plainPath(fileName), file.path)
      : "different";
  const { vm: vms = [] } = await propertiesOf(vc, "Datastore", id, ["vm"]);
  const attachments = vms.map(async (vm) => {
    const paths = ["name", "runtime.powerState", "config.hardware.device"] as const;
    const found = await vc.read("VirtualMachine", vm.value, paths, { tolerateForbidden: true });
    const user = {
      vm,
      vmName: unescapeName(found?.name ?? vm.value),
      isRunning: found?.["runtime.powerState"] === "poweredOn",
    };
    const uses: Attachment[] = [];
    for (const device of found?.["config.hardware.device"] ?? []) {
      if (!isA(device, "VirtualDisk")) continue;
      const chain = await Promise.all(chainOf(device.backing as Backing).map(compare));
      const depth = chain.findIndex((likeness) => likeness !== "different");
      if (depth >= 0) uses.push({ ...user, device, isParent: depth > 0, isInDoubt: chain[depth] === "in doubt" });
    }
    return uses;
  });
  return (await Promise.all(attachments)).flat();
}

function refuseDoubt({ name }: DatastoreFile, attachments: Attachment[]): void {
  const doubtful = attachments.find(({ isInDoubt }) => isInDoubt);
  if (!doubtful) return;
  const { fileName } = doubtful.device.backing as Backing;
  throw new Error(
    `The server does not say whether ${name} is ${fileName}, which the VM "${doubtful.vmName}" has attached, so it is left as it is. Check that a host reaches the datastore, and apply again.`,
  );
}

export async function refuseIfAttached(vc: Client, file: DatastoreFile): Promise<void> {
  const attachments = await attachmentsOf(vc, file);
  refuseDoubt(file, attachments);
  const users = attachments.map(({ vmName }) => vmName);
  if (users.length > 0) throw new Error(`${file.name} is attached to ${quoteAll(users)}. Detach it first.`);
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
  refuseDoubt(file, attachments);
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
