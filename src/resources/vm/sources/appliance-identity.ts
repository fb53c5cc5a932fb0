/** Whether two ways to write an appliance name the same one. */

import type { ObjectValue } from "../../../schema/value.ts";
import { compareSources, hasNewContent } from "../../content/source-identity.ts";
import type { Context } from "../../define.ts";
import type { VmPlanning } from "../fields.ts";

const ADDRESS = ["local_ovf_path", "remote_ovf_url"];

/** Returns the arguments whose edit, if any, still names what the VM was made from. Warns of a file that was rebuilt. */
export async function compareAppliance(
  wanted: ObjectValue,
  stored: ObjectValue,
  { notes, policy, report, name }: VmPlanning,
  context: Context,
): Promise<string[]> {
  const option = (wanted.deployment_option ?? "") as string;
  const respelled = notes.deploymentOptions?.includes(option) ? ["deployment_option"] : [];
  const [source, before] = [wanted, stored].map((it) => it.remote_ovf_url || it.local_ovf_path);
  if (typeof source !== "string" || typeof before !== "string" || policy.on_source_change === "keep") return respelled;
  const origin = { source, isAppliance: true };
  const path = ["ovf_deploy", 0, wanted.remote_ovf_url ? "remote_ovf_url" : "local_ovf_path"];
  const rebuild = "To rebuild the VM from it, change replace_trigger.";
  if (source === before) {
    if (await hasNewContent(origin, context)) {
      const detail = `${source} has changed since the VM was made. ${rebuild} on_source_change = "keep" ends this warning.`;
      report.warn(`${name} runs an older build of its appliance`, detail, path);
    }
    return respelled;
  }
  const verdict = await compareSources(before, origin, context);
  if (verdict === "in doubt")
    report.warn(`${name} keeps its image`, `Nothing shows whether ${source} differs from ${before}. ${rebuild}`, path);
  return verdict === "different" ? respelled : [...respelled, ...ADDRESS];
}
