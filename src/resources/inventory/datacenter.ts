import { string, stringSet } from "../../schema/attributes.ts";
import type { Client, MoRef } from "../../vsphere/index.ts";
import { dataSource } from "../define.ts";
import { lookUp, nameOrOnly } from "../shared/lookup.ts";

export const datacenterLookup = dataSource({
  type: "vsphere_datacenter",
  doc: "Finds a datacenter.",
  fields: {
    name: string({ doc: "Its name or path. Without it, and always on ESXi, the only datacenter is found." }),
    virtual_machines: stringSet({ doc: "The names of its VMs and templates.", computed: true }),
  },
  async read({ name }, { vc }) {
    const ref = await findDatacenter(vc, name);
    const vms = await vc.list(ref, "VirtualMachine", ["name"], { tolerateForbidden: true });
    return { id: ref.value, virtual_machines: [...new Set(vms.flatMap((vm) => vm.name ?? []))] };
  },
});

export async function findDatacenter(vc: Client, name: string | null): Promise<MoRef> {
  return lookUp(vc, { what: "datacenter", types: ["Datacenter"] }, { name: await nameOrOnly(vc, name) });
}
