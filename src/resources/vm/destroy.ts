import type { Context } from "../define.ts";
import { countArgument } from "./devices/controllers.ts";
import { keepsFile } from "./disks/changes.ts";
import { findDisks, type LiveDisk, liveDisks, looksNative } from "./disks/live.ts";
import type { Vm, VmState } from "./fields.ts";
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
  const machine = await locate(stored, context);
  if (machine) await destroyMachine(machine, stored, context);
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
  if (machine.power !== "off") await shutDown(vc, machine, stored, signal);

  try {
    await untilSettled(vc, ref, async () => {
      // Volumes come and go, so only a read made after the shutdown can be trusted.
      const current = await readMachine(vc, ref.value);
      if (!current) return;
      const spared = disksToSpare(current, stored, notes);
      if (spared.length > 0) {
        const deviceChange = spared.map(({ device }) => ({ operation: "remove" as const, device }));
        await vc.task(
          "ReconfigVM_Task",
          ref,
          { spec: { deviceChange, changeVersion: current.config.changeVersion } },
          { signal },
        );
        const foreign = spared.filter((disk) => !findDisks(stored.disk, [disk]).some(Boolean));
        if (foreign.length > 0) {
          const files = foreign.map(({ backing }) => backing.fileName).join(", ");
          report.warn(
            `Kept the undeclared disks of VM ${JSON.stringify(stored.name)}`,
            `They were detached first: ${files}.`,
          );
        }
      }
      await vc.task("Destroy_Task", ref, {}, { signal });
    });
  } catch (error) {
    if (machine.power === "on") await powerOn(ref, stored, context).catch(() => undefined);
    throw error;
  }
}
