/** What a cluster's plan may stop, move, detach or delete. */
import type { Values } from "../../schema/fields.ts";
import type { Change } from "../define.ts";
import { type Effect, each } from "../gate/gate.ts";
import { without } from "../shared/members.ts";
import { deletedOrMoved } from "../shared/placement.ts";
import type { Cluster, fields } from "./fields.ts";
import { listedHosts } from "./hosts.ts";

type Settings = Values<typeof fields>;

/** The cluster once `force_evacuate_on_destroy` has emptied it. */
export function evacuatedForm(it: Cluster): Cluster {
  return {
    ...it,
    host_system_ids: [],
    vsan_fault_domains: [],
    vsan_stretched_cluster: [],
    vsan_remote_datastore_ids: [],
  };
}

export function clusterEffects(change: Change<typeof fields>): Effect[] {
  const { prior, planned } = change;
  const after = planned ?? (prior?.force_evacuate_on_destroy ? evacuatedForm(prior) : null);
  return [
    ...deletedOrMoved(change, prior?.id, "folder"),
    ...(after ? hostEffects(prior, after) : []),
    ...(after && !after.drs_enabled && (prior?.drs_enabled ?? true) ? each("stop", ["DRS"]) : []),
    ...(after && prior ? [...vsanEffects(prior, after), ...imageEffects(prior, after)] : []),
  ];
}

/** A host leaves a cluster, this one or its last, through maintenance mode. */
function hostEffects(prior: Settings | null, planned: Settings): Effect[] {
  const [before, after] = [planned.host_managed ? [] : listedHosts(prior), listedHosts(planned)];
  const moving = [...without(before, after), ...without(after, before)];
  return [...each("stop", moving), ...each("move", moving)];
}

function vsanEffects(prior: Settings, planned: Settings): Effect[] {
  const witnessOf = (it: Settings): string[] => it.vsan_stretched_cluster.map((sites) => sites.witness_node);
  const disks = prior.vsan_disk_group.flatMap(({ cache, storage }) => {
    const kept = planned.vsan_disk_group.find((group) => group.cache === cache);
    return kept ? without(storage, kept.storage) : [cache, ...(storage ?? [])];
  });
  return [
    ...each("stop", prior.vsan_enabled && !planned.vsan_enabled ? ["vSAN"] : []),
    ...each("delete", disks),
    ...each("detach", without(witnessOf(prior), witnessOf(planned))),
    ...each("detach", without(prior.vsan_remote_datastore_ids, planned.vsan_remote_datastore_ids)),
  ];
}

function imageEffects(prior: Settings, planned: Settings): Effect[] {
  const keysOf = (it: Settings): string[] => it.host_image[0]?.component.map(({ key }) => key ?? "") ?? [];
  return each("delete", without(keysOf(prior), keysOf(planned)));
}
