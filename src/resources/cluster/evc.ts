import { string } from "../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../schema/diagnostics.ts";
import type { Client } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { clusterRef } from "./configuration.ts";

export const evcField = string({
  doc: "The EVC mode, such as `intel-skylake`, which gives every host the same CPU features.",
});

export async function checkEvcMode(vc: Client, mode: string): Promise<void> {
  const instance = await vc.read("ServiceInstance", "ServiceInstance", ["capability"]);
  const modes = (instance?.capability?.supportedEVCMode ?? []).map(({ key }) => key);
  if (modes.length === 0 || modes.includes(mode)) return;
  throw new ArgumentError("evc_mode", `vCenter has no mode "${mode}". Choose one of ${quoteAll(modes)}.`);
}

export async function writeEvcMode(id: string, mode: string | null, { vc, signal }: Context): Promise<void> {
  const manager = await vc.call("EvcManager", clusterRef(id), {}, { repeatable: true });
  if (!manager) throw new ArgumentError("evc_mode", "The cluster does not support EVC.");
  if (mode) await vc.task("ConfigureEvcMode_Task", manager, { evcModeKey: mode }, { signal });
  else await vc.task("DisableEvcMode_Task", manager, {}, { signal });
}
