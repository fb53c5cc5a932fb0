import type { VirtualMachineSnapshotTree as Snapshot } from "../../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";

export function flatten(trees: Snapshot[] = []): Snapshot[] {
  return trees.flatMap((tree) => [tree, ...flatten(tree.childSnapshotList)]);
}

export async function snapshotsOf(vc: Client, vm: MoRef): Promise<Snapshot[]> {
  return flatten((await vc.read("VirtualMachine", vm.value, ["snapshot"]))?.snapshot?.rootSnapshotList);
}
