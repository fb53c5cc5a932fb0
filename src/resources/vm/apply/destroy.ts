import { faultOf } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { LiveDisk } from "../../../vsphere/vm/disks.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { markAsVm, restoreTemplate } from "../../shared/vm/template.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmState, VmValues } from "../fields.ts";
import { parts } from "../fields.ts";
import { requireUnprotected } from "../plan/protection.ts";
import { locate } from "../read/locate.ts";
import { wasAdopted } from "./adoption.ts";
import { unmarking } from "./mark.ts";
import { powerOnAfterFailure, shutDown } from "./power.ts";

export async function destroyVm(stored: VmState, context: Context): Promise<void> {
  requireUnprotected(stored, notesOf(context));
  const machine = await locate(stored, context);
  if (!machine) return;
  if (wasAdopted(context.vc, machine.ref)) {
    const detail = "It was still marked as unfinished, so its successor adopted it. Replace it again for a new VM.";
    return context.report.warn(`VM ${JSON.stringify(stored.name)} is kept`, detail);
  }
  await destroyLiveVm(machine, stored, context);
}

export async function destroyLiveVm(machine: LiveVm, stored: VmValues, context: Context): Promise<void> {
  const { vc, gate, signal } = context;
  const { ref } = machine;
  const sparings = await Promise.all(parts.flatMap((part) => part.spare?.(stored, machine, context) ?? []));
  const disksToSpare = (vm: LiveVm): LiveDisk[] => sparings.flatMap((it) => it.disksOf(vm));
  const inSnapshot = machine.snapshot && disksToSpare(machine).find(({ backing }) => backing.parent);
  if (inSnapshot) {
    throw new Error(
      `${inSnapshot.basePath} must outlive the VM, but a snapshot holds it. Delete the VM's snapshots, then destroy again.`,
    );
  }

  const detached = new Map<string, LiveDisk>();
  try {
    if (machine.power !== "off") await shutDown(context, machine, stored, signal);
    await repeatOnVm(vc, ref, async () => {
      // Volumes come and go, so only a read made after the shutdown can be trusted.
      let current = await readLiveVm(vc, ref.value);
      if (!current) return;
      const spared = disksToSpare(current);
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
      if (machine.config.template) await restoreTemplate(ref, stored.name, context, unmarking(context));
      throw error;
    }
  }

  for (const sparing of sparings) sparing.reportKept([...detached.values()]);
}

function fileNames(disks: LiveDisk[]): string {
  return disks.map(({ backing }) => backing.fileName).join(", ");
}

/** A VM that outlives its destroy gets its disks back. Without them it is not started. */
async function restore(
  { ref, power }: LiveVm,
  detached: LiveDisk[],
  stored: VmValues,
  context: Context,
): Promise<void> {
  const { vc, gate, report } = context;
  try {
    const current = await repeatOnVm(vc, ref, async () => {
      const machine = await readLiveVm(vc, ref.value);
      const present = machine && liveDisks(machine.config).map(({ backing }) => backing.fileName);
      const deviceChange = detached
        .filter(({ backing }) => present && !present.includes(backing.fileName))
        .map(({ device }, index) => ({ operation: "add" as const, device: { ...device, key: -1 - index } }));
      if (deviceChange.length > 0) await gate.task("ReconfigVM_Task", ref, { spec: { deviceChange } });
      return machine;
    });
    if (power === "on" && current?.power === "off") await powerOnAfterFailure(ref, stored, context);
  } catch (error) {
    const disks = detached.length > 0 ? `, and it may lack ${fileNames(detached)}` : "";
    report.warn(`VM ${JSON.stringify(stored.name)} could not be put back as it was`, `It may be off${disks}. ${error}`);
  }
}
