import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, isFault } from "../../../vsphere/index.ts";
import type { VmPolicies } from "../../../vsphere/policies.ts";
import { listPolicies, policiesOf } from "../../../vsphere/policies.ts";
import { referencesTo } from "./place.ts";

export function profileOf(policyId: string | null | undefined): vim.VirtualMachineDefinedProfileSpec[] | undefined {
  return policyId ? [{ _type: "VirtualMachineDefinedProfileSpec", profileId: policyId }] : undefined;
}

/** Undefined when the user may not read policies, which only matters to those who set one. */
export function readPolicies(vc: Client, vmId: string, diskKeys: number[]): Promise<VmPolicies | undefined> {
  return policiesOf(vc, vmId, diskKeys).catch((error: unknown) => {
    if (isFault(error, "SecurityError")) return undefined;
    throw error;
  });
}

/** For the VM, and for each block that has a policy of its own. */
export async function checkPolicies(vc: Client, wanted: object, prior: object | null): Promise<void> {
  const stored = referencesTo("storage_policy_id", prior).map(([, id]) => id);
  for (const [path, id] of referencesTo("storage_policy_id", wanted)) {
    if (!id || stored.includes(id)) continue;
    const policies = await listPolicies(vc);
    if (policies.some((policy) => policy.id === id)) continue;
    const names = quoteAll(policies.map(({ name }) => name));
    throw new ArgumentError(
      path,
      `no storage policy has the id ${JSON.stringify(id)}. Look one up with vsphere_storage_policy: ${names}.`,
    );
  }
}
