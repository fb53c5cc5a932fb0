import { string } from "../../../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../../../schema/diagnostics.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { Client } from "../../../../vsphere/index.ts";
import { part } from "../../part.ts";

/** The CPU feature masks of a mode. No masks turn EVC off. */
async function findEvcMasks(vc: Client, mode: string | null): Promise<vim.HostFeatureMask[]> {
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

const evcFields = {
  evc_mode: string({
    doc: "Per-VM Enhanced vMotion Compatibility mode, such as `intel-broadwell`.",
    nullable: true,
    requires: "ApplyEvcModeVM_Task",
    requiresFor: (mode) => mode !== "" && "vCenter",
    change: "restart",
  }),
};

export const evc = part({
  topic: "CPU",
  fields: evcFields,
  async lookUp({ wanted, prior }, vc) {
    return {
      evcMasks:
        (wanted.evc_mode || "") === (prior?.evc_mode || "") ? undefined : await findEvcMasks(vc, wanted.evc_mode),
    };
  },
  /** The mode costs a request of its own, so only an import asks. */
  async observe({ ref }, _, { vc, isBaseline }) {
    const runtime = isBaseline ? (await vc.read("VirtualMachine", ref.value, ["runtime"]))?.runtime : undefined;
    return runtime?.featureMask?.length ? { evc_mode: runtime.minRequiredEVCModeKey ?? null } : {};
  },
  after({ found: { evcMasks: mask }, prior }, { vm: { ref, power }, calls }) {
    // An import's first plan asks for no restart when the VM already has the mode.
    if (!mask || (power !== "off" && prior?.imported)) return;
    const args = { mask, completeMasks: true };
    calls.push({ does: "apply EVC", send: ({ vc, signal }) => vc.task("ApplyEvcModeVM_Task", ref, args, { signal }) });
  },
});
