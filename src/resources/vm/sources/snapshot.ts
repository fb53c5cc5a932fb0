import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Client } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";

export const SNAPSHOT_NAME = ["clone", 0, "snapshot_name"];

function flattened(trees: vim.VirtualMachineSnapshotTree[] = []): vim.VirtualMachineSnapshotTree[] {
  return trees.flatMap((tree) => [tree, ...flattened(tree.childSnapshotList)]);
}

/** The source as it was at a snapshot, whose hardware is what a clone of it gets. */
export async function atSnapshot(vc: Client, source: LiveVm, name: string): Promise<LiveVm> {
  const all = flattened((await vc.read("VirtualMachine", source.ref.value, ["snapshot"]))?.snapshot?.rootSnapshotList);
  const [found, ...namesakes] = all.filter((tree) => unescapeName(tree.name) === name);
  const [owner, wanted] = [JSON.stringify(source.config.name), JSON.stringify(name)];
  if (namesakes.length > 0)
    throw new ArgumentError(SNAPSHOT_NAME, `${owner} has several snapshots named ${wanted}. Rename all but one.`);
  const config = found && (await vc.read("VirtualMachineSnapshot", found.snapshot.value, ["config"]))?.config;
  if (config) return { ...source, config, devices: config.hardware.device ?? [], snapshot: found.snapshot };
  const choices = quoteAll(all.map((tree) => unescapeName(tree.name))) || "none";
  throw new ArgumentError(SNAPSHOT_NAME, `${owner} has no snapshot named ${wanted}. It has: ${choices}.`);
}
