import { type Client, isA, isFault } from "../index.ts";
import { profileManager } from "../policies.ts";

/** The namespace of the rules that include a policy component, which is a profile of its own. */
const COMPONENTS = "com.vmware.storageprofile.dataservice";
/** "Default encryption properties" has this id on every vCenter. */
const DEFAULT_ENCRYPTION = "ad5a249d-cbc2-43af-9366-694d7664fa52";

/** Whether a storage policy, or a component of one, asks for VM encryption. One that does not exist does not. */
export async function encrypts(vc: Client, policyId: string | null): Promise<boolean> {
  if (!policyId || policyId === DEFAULT_ENCRYPTION) return Boolean(policyId);
  const [profile] = await vc.layout(`policy content:${policyId}`, async () =>
    vc.pbm
      .call("PbmRetrieveContent", await profileManager(vc), { profileIds: [{ uniqueId: policyId }] })
      .catch((error: unknown) => (isFault(error, "InvalidArgument") ? [] : Promise.reject(error))),
  );
  if (!isA(profile, "PbmCapabilityProfile") || !isA(profile.constraints, "PbmCapabilitySubProfileConstraints"))
    return false;
  for (const { id: rule } of profile.constraints.subProfiles.flatMap(({ capability }) => capability)) {
    if (rule.namespace === "vmwarevmcrypt" || (rule.namespace === COMPONENTS && (await encrypts(vc, rule.id))))
      return true;
  }
  return false;
}
