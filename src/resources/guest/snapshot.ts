import { bool, string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { VirtualMachineSnapshotTree } from "../../vsphere/generated/vim.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import { type Context, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { lookUp, pickNamed } from "../shared/lookup.ts";
import { sameName } from "../shared/placement.ts";
import { unlessGone } from "../shared/removal.ts";
import { findVmByUuid, uuidOfVm, vmByUuid } from "../shared/vm-ids.ts";

const fields = {
  virtual_machine_uuid: string({ doc: "The VM's UUID.", required: true, change: "replace" }),
  snapshot_name: string({
    doc: "Its name. A new name takes a new snapshot; a rename made in vSphere does not.",
    required: true,
    change: "replace",
    check: notBlank,
    same: sameName,
  }),
  description: string({ doc: "What it is for.", required: true }),
  memory: bool({ doc: "Includes the memory of a running VM.", required: true, change: "replace" }),
  quiesce: bool({ doc: "Has VMware Tools flush the guest's file systems first.", required: true, change: "replace" }),
  remove_children: bool({ doc: "Destroying it also deletes the snapshots that descend from it, whoever took them." }),
  consolidate: bool({ doc: "Destroying it also merges disks that are no longer needed.", default: true }),
};

export const snapshot = resource({
  type: "vsphere_virtual_machine_snapshot",
  doc: "A snapshot of a VM. Destroying it deletes the snapshot and does not revert the VM.",
  fields,
  plan({ prior, replace }, { notes, report }) {
    // The server tells what a snapshot holds, not what was asked for, so an import can only guess these two.
    const onlyGuesses = replace.every(([name]) => name === "memory" || name === "quiesce");
    if (!notes.imported || replace.length === 0 || !onlyGuesses) return;
    const detail = "It was imported, so memory and quiesce are only recorded. Use -replace to take a new one.";
    report.warn(`The snapshot "${prior?.snapshot_name}" stays as it is`, detail, replace[0]);
    replace.length = 0;
  },
  async read({ id, virtual_machine_uuid }, { vc }) {
    const found = await snapshotWithId(vc, virtual_machine_uuid, id);
    return found && { description: found.description };
  },
  async create({ virtual_machine_uuid, snapshot_name: name, description, memory, quiesce }, { vc, signal }) {
    const vm = await blaming("virtual_machine_uuid", vmByUuid(vc, virtual_machine_uuid));
    return takeSnapshotOnce(vc, vm, { name, description, memory, quiesce }, signal);
  },
  async update({ id, description }, prior, { vc }) {
    if (description === prior.description) return;
    await vc.call("RenameSnapshot", moRef("VirtualMachineSnapshot", id), { description }, { repeatable: true });
  },
  async delete({ id, virtual_machine_uuid, remove_children, consolidate }, { vc, gate, signal }) {
    const found = await snapshotWithId(vc, virtual_machine_uuid, id);
    const request = { removeChildren: remove_children ?? false, consolidate };
    if (found) await unlessGone(gate.task("RemoveSnapshot_Task", found.snapshot, request, { signal }));
  },
  import: jsonImport(
    { virtual_machine_path: "/dc1/vm/db", snapshot_name: "before-patching" },
    async (keys, { vc, notes }: Context) => {
      const vm = await lookUp(
        vc,
        { what: "VM", types: ["VirtualMachine"], root: "vm" },
        { name: keys.virtual_machine_path },
      );
      const all = (await snapshotsOf(vc, vm)).map((it) => ({ ...it, id: idOf(it), name: unescapeName(it.name) }));
      const found = all.find(({ id }) => id === keys.snapshot_name) ?? pickNamed("snapshot", keys.snapshot_name, all);
      notes.imported = true;
      return {
        id: found.id,
        virtual_machine_uuid: await uuidOfVm(vc, vm),
        snapshot_name: found.name,
        memory: found.state === "poweredOn",
        quiesce: found.quiesced,
      };
    },
  ),
});

/** Returns the id of the new snapshot. */
export async function takeSnapshotOnce(
  vc: Client,
  vm: MoRef,
  request: { name: string; description: string; memory: boolean; quiesce: boolean },
  signal: AbortSignal,
): Promise<string> {
  const earlier = new Set((await snapshotsOf(vc, vm)).map(idOf));
  return createOnce({
    // Snapshots may share a name, so only a new one can be ours.
    find: async () =>
      (await snapshotsOf(vc, vm)).find((it) => !earlier.has(idOf(it)) && sameName(it.name, request.name))?.snapshot
        .value,
    create: async () => (await vc.task("CreateSnapshot_Task", vm, request, { signal })).value,
    importId: (id) => JSON.stringify({ virtual_machine_path: vm.value, snapshot_name: id }),
  });
}

function idOf(tree: VirtualMachineSnapshotTree): string {
  return tree.snapshot.value;
}

export async function snapshotsOf(vc: Client, vm: MoRef): Promise<VirtualMachineSnapshotTree[]> {
  const flatten = (trees: VirtualMachineSnapshotTree[] = []): VirtualMachineSnapshotTree[] =>
    trees.flatMap((tree) => [tree, ...flatten(tree.childSnapshotList)]);
  return flatten((await vc.read("VirtualMachine", vm.value, ["snapshot"]))?.snapshot?.rootSnapshotList);
}

async function snapshotWithId(vc: Client, vmUuid: string, id: string): Promise<VirtualMachineSnapshotTree | undefined> {
  const vm = await findVmByUuid(vc, vmUuid);
  return vm && (await snapshotsOf(vc, vm)).find((tree) => idOf(tree) === id);
}
