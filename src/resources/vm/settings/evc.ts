import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Client } from "../../../vsphere/index.ts";

/** The CPU feature masks of a mode. No masks turn EVC off. */
export async function findEvcMasks(vc: Client, mode: string | null): Promise<vim.HostFeatureMask[]> {
  if (!mode) return [];
  const instance = await vc.layout("capability", () => vc.read("ServiceInstance", "ServiceInstance", ["capability"]));
  const modes = instance?.capability?.supportedEVCMode ?? [];
  const found = modes.find(({ key }) => key === mode);
  if (found) return found.featureMask ?? [];
  throw new ArgumentError(
    "evc_mode",
    `${JSON.stringify(mode)} is not a mode of this server. It has ${quoteAll(modes.map(({ key }) => key)) || "none"}.`,
  );
}
