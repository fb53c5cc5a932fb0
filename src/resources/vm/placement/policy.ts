import { ArgumentError, type Path, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, isFault } from "../../../vsphere/index.ts";
import { listPolicies, policiesOf, type VmPolicies } from "../../../vsphere/policies.ts";
import type { Vm } from "../fields.ts";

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

export async function checkPolicies(vc: Client, wanted: Vm, prior: Vm | null): Promise<void> {
  const idsOf = (vm: Vm): [Path, string | null][] => [
    [["storage_policy_id"], vm.storage_policy_id],
    ...vm.disk.map((disk, index): [Path, string | null] => [
      ["disk", index, "storage_policy_id"],
      disk.storage_policy_id,
    ]),
  ];
  const stored = prior ? idsOf(prior).map(([, id]) => id) : [];
  for (const [path, id] of idsOf(wanted)) {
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
