import { faultOf } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { countArgument } from "./devices/controllers.ts";
import { keepsFile } from "./disks/changes.ts";
import type { Disk } from "./disks/fields.ts";
import { findDisks, type LiveDisk, liveDisks, looksNative } from "./disks/live.ts";
import { withSharedKept } from "./disks/shared.ts";
import type { Vm, VmState } from "./fields.ts";
import { requireUnprotected } from "./lifecycle/protection.ts";
import { markAsVm, stowAgain } from "./lifecycle/template.ts";
import { locate } from "./locate.ts";
import { type Machine, readMachine } from "./machine.ts";
import { notesOf, type VmNotes } from "./notes.ts";
import { powerOn, shutDown } from "./power.ts";
import { untilSettled } from "./settle.ts";

/** The disks whose files must outlive the VM. Destroying a VM deletes every disk that is still attached. */
export function disksToSpare(machine: Machine, stored: Vm, notes: VmNotes): LiveDisk[] {
  const live = liveDisks(machine.config);
  const found = findDisks(stored.disk, live);
  return live.filter((disk) => {
    const declared = stored.disk[found.indexOf(disk)];
    // The incumbent lists other people's volumes among an appliance's disks.
    if (declared)
      return (
        keepsFile(declared, disk) ||
        (!notes.born && !notes.declaresDisks && notes.origin !== "import" && isStray(disk, machine))
      );
    if (notes.sourceDisks?.includes(disk.backing.uuid ?? "")) return false;
    // The incumbent does not see disks beyond its controller counts, and an unfinished VM has not recorded its own.
    const unseen =
      !notes.born && (stored.disk.length === 0 || disk.slot.bus >= (stored[countArgument(disk.slot.kind)] ?? 0));
    return !((unseen || notes.unfinished === "birth") && looksNative(disk));
  });
}

/** On another datastore, a VM's disks lie in a directory that is named after it. */
function isStray(disk: LiveDisk, { config }: Machine): boolean {
  return !disk.inVmDirectory && !disk.path.startsWith(config.name);
}

export async function destroyVm(stored: VmState, context: Context): Promise<void> {
  requireUnprotected(stored);
  const machine = await locate(stored, context);
  if (machine) await destroyMachine(machine, await withSharedKept(stored, stored.disk, machine, context), context);
}

export async function destroyMachine(machine: Machine, stored: Vm, context: Context): Promise<void> {
  const { vc, signal, report } = context;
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
    if (machine.power !== "off") await shutDown(vc, machine, stored, signal);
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
        await vc.task("ReconfigVM_Task", ref, { spec }, { signal });
      }
      await vc.task("Destroy_Task", ref, {}, { signal });
    });
  } catch (error) {
    // The task of a killed run may have got there first.
    if (faultOf(error, "ManagedObjectNotFound")?.obj?.value !== ref.value) {
      await restore(machine, [...detached.values()], stored, context);
      if (machine.config.template) await stowAgain(ref, stored.name, context);
      throw error;
    }
  }

  const isKeptAsAsked = (disk: LiveDisk): boolean =>
    findDisks(stored.disk, [disk]).some((found, index) => found && keepsFile(stored.disk[index] as Disk));
  const foreign = [...detached.values()].filter((disk) => !isKeptAsAsked(disk));
  if (foreign.length > 0) {
    const summary = `Kept the undeclared disks of VM ${JSON.stringify(stored.name)}`;
    report.warn(summary, `They were detached first: ${fileNames(foreign)}.`);
  }
}

function fileNames(disks: LiveDisk[]): string {
  return disks.map(({ backing }) => backing.fileName).join(", ");
}

/** A VM that outlives its destroy gets its disks back. Without them it is not started. */
async function restore({ ref, power }: Machine, detached: LiveDisk[], stored: Vm, context: Context): Promise<void> {
  const { vc, report } = context;
  try {
    const current = await untilSettled(vc, ref, async () => {
      const machine = await readMachine(vc, ref.value);
      const present = machine && liveDisks(machine.config).map(({ backing }) => backing.fileName);
      const deviceChange = detached
        .filter(({ backing }) => present && !present.includes(backing.fileName))
        .map(({ device }, index) => ({ operation: "add" as const, device: { ...device, key: -1 - index } }));
      if (deviceChange.length > 0) await vc.task("ReconfigVM_Task", ref, { spec: { deviceChange } });
      return machine;
    });
    if (power === "on" && current?.power === "off") await powerOn(ref, stored, context);
  } catch (error) {
    const disks = detached.length > 0 ? `, and it may lack ${fileNames(detached)}` : "";
    report.warn(`VM ${JSON.stringify(stored.name)} could not be put back as it was`, `It may be off${disks}. ${error}`);
  }
}
