/** What a host's plan may stop, move, detach or delete. */
import { changedArguments } from "../../schema/compare.ts";
import type { Change, Context } from "../define.ts";
import { type Effect, each } from "../gate/gate.ts";
import { hostFields } from "./host-fields.ts";
import { SERVICE } from "./ntp.ts";

export async function hostEffects({ prior, planned }: Change<typeof hostFields>, { vc }: Context): Promise<Effect[]> {
  const target = prior?.id;
  if (!planned) {
    const parent = target ? (await vc.read("HostSystem", target, ["parent"]))?.parent : undefined;
    return [
      { harm: "detach", target },
      ...each("delete", [parent?.type === "ComputeResource" ? parent.value : target]),
    ];
  }
  // What was stored of a disconnected host's settings says nothing of the host.
  const changed = changedArguments(hostFields, planned, prior?.connected ? prior : null);
  const moves = Boolean(planned.cluster) && planned.cluster !== prior?.cluster;
  const entersMaintenance = moves || (planned.maintenance && changed.includes("maintenance"));
  return [
    ...each("move", moves ? [target] : []),
    ...each("stop", entersMaintenance ? [target] : []),
    ...each("stop", changed.includes("services") ? [SERVICE] : []),
    ...each("detach", prior?.connected && !planned.connected ? [target] : []),
  ];
}
