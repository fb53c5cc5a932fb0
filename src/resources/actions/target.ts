import { string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import type { Client } from "../../vsphere/index.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import { type LiveVm, rereadLiveVm } from "../../vsphere/vm/live-vm.ts";
import { notBlank } from "../shared/checks.ts";
import { vmByBothIds, vmByUuid } from "../shared/vm/ids.ts";

export const targetFields = {
  virtual_machine_uuid: string({ doc: "The VM's UUID.", required: true, check: notBlank }),
  // An action has no state in which to note it.
  virtual_machine_moid: string({
    doc: "The VM's `moid`. With it, a replica that has the same UUID is never taken for the VM.",
    check: notBlank,
  }),
};

/** The VM that an action works on, and what messages call it. */
export async function targetOf(
  vc: Client,
  { virtual_machine_uuid: uuid, virtual_machine_moid: moid }: Values<typeof targetFields>,
): Promise<LiveVm & { label: string }> {
  const ref = moid
    ? await blaming("virtual_machine_moid", vmByBothIds(vc, uuid, moid))
    : await blaming("virtual_machine_uuid", vmByUuid(vc, uuid));
  const machine = await rereadLiveVm(vc, ref);
  return { ...machine, label: `VM ${JSON.stringify(unescapeName(machine.config.name))}` };
}
