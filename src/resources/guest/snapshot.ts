import { blaming } from "../../schema/diagnostics.ts";
import { moRef } from "../../vsphere/index.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import { repeatOnVm } from "../../vsphere/vm/busy.ts";
import { type Context, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { jsonImport } from "../shared/import-id.ts";
import { lookUp, pickNamed } from "../shared/lookup.ts";
import { privileges } from "../shared/privileges.ts";
import { unlessGone } from "../shared/removal.ts";
import { inTurn } from "../shared/turns.ts";
import { uuidOfVm, vmByUuid } from "../shared/vm/ids.ts";
import { flatten, snapshotsOf } from "../shared/vm/snapshots.ts";
import { fields } from "./snapshot-fields.ts";
import { announceDeletion, nameDescendants, planSnapshot } from "./snapshot-plan.ts";
import { idOf, snapshotWithId, takeSnapshotOnce } from "./snapshot-tree.ts";

export const snapshot = resource({
  type: "vsphere_virtual_machine_snapshot",
  doc: "A snapshot of a VM. Destroying it deletes the snapshot and does not revert the VM.",
  privileges: privileges("VirtualMachine.State", "CreateSnapshot RemoveSnapshot"),
  privilegesIf: { "its name or description is edited": ["VirtualMachine.State.RenameSnapshot"] },
  fields,
  plan: planSnapshot,
  planDestroy: (prior, context) => announceDeletion(prior, "Its resource is destroyed.", context),
  async read({ id, virtual_machine_uuid, remove_children }, context) {
    const found = await snapshotWithId(context.vc, virtual_machine_uuid, id);
    // No plan hook learns of -replace while it still has the notes.
    if (found && remove_children) nameDescendants(found, context);
    return found && { description: found.description };
  },
  async create({ virtual_machine_uuid, snapshot_name: name, description, memory, quiesce }, { vc, signal }) {
    const vm = await blaming("virtual_machine_uuid", vmByUuid(vc, virtual_machine_uuid));
    return takeSnapshotOnce(vc, vm, { name, description, memory, quiesce }, { signal, unique: true });
  },
  async update({ id, description }, prior, { vc }) {
    if (description === prior.description) return;
    await vc.call("RenameSnapshot", moRef("VirtualMachineSnapshot", id), { description }, { repeatable: true });
  },
  effects({ prior, planned }, { notes }) {
    return planned ? [] : each("delete", [prior?.id, ...((notes.descendants as string[] | undefined) ?? [])]);
  },
  async delete({ id, virtual_machine_uuid, remove_children, consolidate }, { vc, gate, notes, signal }) {
    const vm = (await snapshotWithId(vc, virtual_machine_uuid, id))?.vm;
    if (!vm) return;
    await inTurn(vc, vm.value, () =>
      repeatOnVm(vc, vm, async () => {
        const found = (await snapshotsOf(vc, vm)).find((it) => idOf(it) === id);
        if (!found) return;
        const children = flatten(remove_children ? found.childSnapshotList : []);
        if (children.length > 0 && !notes.descendants)
          throw new Error("remove_children would delete snapshots that no plan named. Untaint it, and use -replace.");
        await gate.admit(children.map((child) => ({ harm: "delete", target: idOf(child) })));
        const request = { removeChildren: remove_children ?? false, consolidate };
        await unlessGone(gate.task("RemoveSnapshot_Task", found.snapshot, request, { signal }));
      }),
    );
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
      const found =
        all.find(({ id }) => id === keys.snapshot_name) ?? pickNamed("snapshot", unescapeName(keys.snapshot_name), all);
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
