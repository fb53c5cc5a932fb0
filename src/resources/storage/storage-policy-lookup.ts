import { string } from "../../schema/attributes.ts";
import { listPolicies } from "../../vsphere/policies.ts";
import { dataSource } from "../define.ts";
import { pickNamed } from "../shared/lookup.ts";

export const storagePolicyLookup = dataSource({
  type: "vsphere_storage_policy",
  doc: "Finds a storage policy by name.",
  readPrivileges: ["StorageProfile.View"],
  fields: { name: string({ doc: "The policy's name.", required: true }) },
  read: async ({ name }, { vc }) => ({ id: pickNamed("storage policy", name, await listPolicies(vc)).id }),
});
