import { string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Client } from "../../vsphere/index.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import { notBlank } from "../shared/checks.ts";
import { vmByUuid } from "../shared/vm-ids.ts";
import { type Machine, rereadMachine } from "../vm/machine.ts";

export const targetFields = {
  virtual_machine_uuid: string({ doc: "The VM's UUID.", required: true, check: notBlank }),
};

/** The VM that an action works on, and what messages call it. */
export async function targetOf(
  vc: Client,
  config: { virtual_machine_uuid: string },
): Promise<Machine & { label: string }> {
  const ref = await blaming("virtual_machine_uuid", vmByUuid(vc, config.virtual_machine_uuid));
  const machine = await rereadMachine(vc, ref);
  return { ...machine, label: `VM ${JSON.stringify(unescapeName(machine.config.name))}` };
}
