/** Finds and takes the snapshots of a VM. */
import type { VirtualMachineSnapshotTree as Snapshot } from "../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../vsphere/index.ts";
import { awaitRunningTasks } from "../../vsphere/vm/busy.ts";
import { createOnce } from "../shared/creation.ts";
import { sameName } from "../shared/placement.ts";
import { inTurn } from "../shared/turns.ts";
import { vmsWithUuid } from "../shared/vm/ids.ts";
import { snapshotsOf } from "../shared/vm/snapshots.ts";

export function idOf(tree: Snapshot): string {
  return tree.snapshot.value;
}

/** A replica has the VM's UUID, but never the id of its snapshot. */
export async function snapshotWithId(vc: Client, vmUuid: string, id: string): Promise<Snapshot | undefined> {
  const all = await Promise.all((await vmsWithUuid(vc, vmUuid)).map((vm) => snapshotsOf(vc, vm)));
  return all.flat().find((tree) => idOf(tree) === id);
}

/** Snapshots may share a name. One that shares the description too is what an interrupted create leaves. */
export function isTwinOf(wanted: { name: string; description: string }): (snapshot: Snapshot) => boolean {
  return ({ name, description }) =>
    sameName(name, wanted.name) && description.normalize() === wanted.description.normalize();
}

/** Returns the id of the new snapshot. With `unique`, a twin is an error that says how to import it. */
export function takeSnapshotOnce(
  vc: Client,
  vm: MoRef,
  request: { name: string; description: string; memory: boolean; quiesce: boolean },
  { signal, unique }: { signal: AbortSignal; unique: boolean },
): Promise<string> {
  return inTurn(vc, vm.value, async () => {
    let earlier: Set<string> | undefined;
    return createOnce({
      async find() {
        // A snapshot shows only when its task ends, which with memory takes minutes.
        await awaitRunningTasks(vc, vm);
        const all = await snapshotsOf(vc, vm);
        const isNew = (it: Snapshot): boolean => earlier?.has(idOf(it)) === false && sameName(it.name, request.name);
        const found = all.find(unique && !earlier ? isTwinOf(request) : isNew);
        earlier ??= new Set(all.map(idOf));
        return found && idOf(found);
      },
      create: async () => (await vc.task("CreateSnapshot_Task", vm, request, { signal })).value,
      importId: (id) => JSON.stringify({ virtual_machine_path: vm.value, snapshot_name: id }),
    });
  });
}
