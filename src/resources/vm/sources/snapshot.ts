import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { propertiesOf } from "../../shared/lookup.ts";
import { sameName } from "../../shared/placement.ts";
import { snapshotsOf } from "../../shared/vm/snapshots.ts";

export const SNAPSHOT_NAME = ["clone", 0, "snapshot_name"];

/** The source as it was at a snapshot, whose hardware is what a clone of it gets. */
export async function atSnapshot(vc: Client, source: LiveVm, snapshot: MoRef): Promise<LiveVm> {
  const { config = source.config } = await propertiesOf(vc, "VirtualMachineSnapshot", snapshot.value, ["config"]);
  return { ...source, config, devices: config.hardware.device ?? [], snapshot };
}

export async function snapshotNamed(vc: Client, source: LiveVm, name: string): Promise<MoRef> {
  const all = await snapshotsOf(vc, source.ref);
  const [found, ...namesakes] = all.filter((tree) => sameName(tree.name, name));
  const [owner, wanted] = [JSON.stringify(source.config.name), JSON.stringify(name)];
  if (namesakes.length > 0)
    throw new ArgumentError(SNAPSHOT_NAME, `${owner} has several snapshots named ${wanted}. Rename all but one.`);
  if (found) return found.snapshot;
  const choices = quoteAll(all.map((tree) => unescapeName(tree.name))) || "none";
  throw new ArgumentError(SNAPSHOT_NAME, `${owner} has no snapshot named ${wanted}. It has: ${choices}.`);
}
