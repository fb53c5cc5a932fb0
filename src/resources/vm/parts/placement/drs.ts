import { ArgumentError, quoteAll } from "../../../../schema/diagnostics.ts";
import { isKnown } from "../../../../schema/value.ts";
import { isA } from "../../../../vsphere/index.ts";
import { computeResourceOf, poolById } from "../../../../vsphere/vm/placement.ts";
import type { Inquiry } from "../../edit/inquiry.ts";
import type { View } from "../../part.ts";
import type { placementFields } from "./fields.ts";

type PlacementInquiry = Inquiry<View<typeof placementFields, Record<never, never>>>;

/** Only DRS chooses a host for a VM that runs. */
export async function requireHostChooser({ found, planning, context: { vc } }: PlacementInquiry): Promise<void> {
  const { config, planned, prior } = planning;
  const { pool } = found;
  if (prior?.power_state !== "on" || planned.power_state === "off" || !isKnown(planned.power_state)) return;
  if (config.host_system_id || pool?.owner.type !== "ClusterComputeResource") return;
  if (pool.owner.value === (await poolById(vc, prior.resource_pool_id))?.owner.value) return;
  const cluster = (await vc.read("ClusterComputeResource", pool.owner.value, ["configurationEx"]))?.configurationEx;
  if (!isA(cluster, "ClusterConfigInfoEx") || cluster.drsConfig.enabled) return;
  const hosts = quoteAll((await computeResourceOf(vc, pool)).hosts.map(({ value }) => value));
  throw new ArgumentError(
    "resource_pool_id",
    `its cluster has no DRS to choose a host for a running VM. Set host_system_id to one of ${hosts}, or power the VM off first.`,
  );
}
