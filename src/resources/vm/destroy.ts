import { faultOf } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { wasAdopted } from "./birth/adoption.ts";
import { keepsFile } from "./disks/changes.ts";
import { sameDatastorePath } from "./disks/fields.ts";
import { findDisks, isSameDisk, isStray, type LiveDisk, liveDisks } from "./disks/live.ts";
import { withSharedKept } from "./disks/shared.ts";
import type { Vm, VmState } from "./fields.ts";
import { requireUnprotected } from "./lifecycle/protection.ts";
import { markAsVm, stowAgain } from "./lifecycle/template.ts";
import { locate } from "./locate.ts";
import { type Machine, readMachine } from "./machine.ts";
import { notesOf, type VmNotes } from "./notes.ts";
import { powerOn, shutDown } from "./power.ts";
import { untilSettled } from "./settle.ts";

/** The disks whose files must outlive the VM: all that are not proven to be its own. */
export function disksToSpare(machine: Machine, stored: Vm, notes: VmNotes): LiveDisk[] {
  const live = liveDisks(machine.config);
  const found = findDisks(stored.disk, live);
  return live.filter((disk) => {
    const declared = stored.disk[found.indexOf(disk)];
    if (!declared) return disk.firstClass || !notes.sourceDisks?.includes(disk.backing.uuid ?? "");
    // An import, and the incumbent among an appliance's disks, list other people's volumes too.
    const isListedOnly =
      !notes.born &&
      !notes.declaresDisks &&
      isStray(disk.path, machine.config.files.vmPathName ?? "", machine.config.name);
    return keepsFile(declared, disk) || !isSameDisk(declared, disk) || isListedOnly;
  });
}

export async function destroyVm(stored: VmState, context: Context): Promise<void> {
  requireUnprotected(stored, notesOf(context));
  const machine = await locate(stored, context);
  if (!machine) return;
  if (wasAdopted(context.vc, machine.ref)) {
    const detail = "It was still marked as unfinished, so its successor adopted it. Replace it again for a new VM.";
    return context.report.warn(`VM ${JSON.stringify(stored.name)} is kept`, detail);
  }
  const { labels = [], paths = [] } = notesOf(context).successor ?? {};
  const disk = stored.disk.map((it) => {
    if (paths.some((path) => sameDatastorePath(path, it.path ?? ""))) return { ...it, attach: true };
    return labels.includes(it.label) ? { ...it, keep_on_remove: true } : it;
  });
  await destroyMachine(machine, await withSharedKept({ ...stored, disk }, disk, machine, context), context);
}

export async function destroyMachine(machine: Machine, stored: Vm, context: Context): Promise<void> {
  const { vc, gate, signal } = context;
  const { ref } = machine;
  const notes = notesOf(context);
  const inSnapshot = machine.snapshot && disksToSpare(machine, stored, notes).find(({ backing }) => backing.parent);
  if (inSnapshot) {
    throw new Error(
      `${inSnapshot.basePath} must outlive the VM, but a snapshot holds it. Delete the VM's snapshots, then destroy again.`,
    );
  }

  const detached = new Map<string, LiveDisk>();
  try {
    if (machine.power !== "off") await shutDown(context, machine, stored, signal);
    await untilSettled(vc, ref, async () => {
      // Volumes come and go, so only a read made after the shutdown can be trusted.
      let current = await readMachine(vc, ref.value);
      if (!current) return;
      const spared = disksToSpare(current, stored, notes);
      for (const disk of spared) detached.set(disk.backing.fileName, disk);
      if (spared.length > 0) {
        if (current.config.template) current = await markAsVm(vc, current);
        const deviceChange = spared.map(({ device }) => ({ operation: "remove" as const, device }));
        const spec = { deviceChange, changeVersion: current.config.changeVersion };
        await gate.task("ReconfigVM_Task", ref, { spec }, { signal });
      }
      await gate.task("Destroy_Task", ref, {}, { signal });
    });
  } catch (error) {
    // The task of a killed run may have got there first.
    if (faultOf(error, "ManagedObjectNotFound")?.obj?.value !== ref.value) {
      await restore(machine, [...detached.values()], stored, context);
      if (machine.config.template) await stowAgain(ref, stored.name, context);
      throw error;
    }
  }

  reportKept([...detached.values()], stored, context);
}

function reportKept(detached: LiveDisk[], { name, disk: blocks }: Vm, { report }: Context): void {
  const found = findDisks(blocks, detached);
  const foreign = detached.filter((disk) => !blocks.some((block, index) => found[index] === disk && keepsFile(block)));
  const stranded = detached.filter((disk) => !foreign.includes(disk) && !blocks[found.indexOf(disk)]?.attach);
  if (foreign.length > 0) {
    const summary = `Kept the undeclared disks of VM ${JSON.stringify(name)}`;
    report.warn(summary, `They were detached first: ${fileNames(foreign)}.`);
  }
  if (stranded.length > 0) {
    const detail = `No state holds ${fileNames(stranded)} now, and a VM that replaces this one gets an empty disk instead. To use such a file, give a disk block its path and attach = true.`;
    report.warn(`Kept the files of VM ${JSON.stringify(name)}`, detail);
  }
}

function fileNames(disks: LiveDisk[]): string {
  return disks.map(({ backing }) => backing.fileName).join(", ");
}

/** A VM that outlives its destroy gets its disks back. Without them it is not started. */
async function restore({ ref, power }: Machine, detached: LiveDisk[], stored: Vm, context: Context): Promise<void> {
  const { vc, gate, report } = context;
  try {
    const current = await untilSettled(vc, ref, async () => {
      const machine = await readMachine(vc, ref.value);
      const present = machine && liveDisks(machine.config).map(({ backing }) => backing.fileName);
      const deviceChange = detached
        .filter(({ backing }) => present && !present.includes(backing.fileName))
        .map(({ device }, index) => ({ operation: "add" as const, device: { ...device, key: -1 - index } }));
      if (deviceChange.length > 0) await gate.task("ReconfigVM_Task", ref, { spec: { deviceChange } });
      return machine;
    });
    if (power === "on" && current?.power === "off") await powerOn(ref, stored, context);
  } catch (error) {
    const disks = detached.length > 0 ? `, and it may lack ${fileNames(detached)}` : "";
    report.warn(`VM ${JSON.stringify(stored.name)} could not be put back as it was`, `It may be off${disks}. ${error}`);
  }
}
