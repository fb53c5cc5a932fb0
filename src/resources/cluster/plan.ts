import { changedArguments } from "../../schema/compare.ts";
import type { Plan } from "../../schema/definition.ts";
import { blaming, quoteAll } from "../../schema/diagnostics.ts";
import { isEmpty, isKnown, isWhollyKnown } from "../../schema/value.ts";
import { moRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { checkLabels } from "../inventory/tags-and-attributes.ts";
import { findFolder } from "../shared/folders.ts";
import { namesOf } from "../shared/lookup.ts";
import { isImported } from "../shared/members.ts";
import { aFolder, anObject, checkNeeds, free } from "../shared/needs.ts";
import { childNamed } from "../shared/placement.ts";
import { requireRelease, requireVCenter } from "../shared/requirements.ts";
import { hostRef } from "./configuration.ts";
import { checkEvcMode } from "./evc.ts";
import { type Cluster, fields } from "./fields.ts";
import { listedHosts } from "./hosts.ts";
import { planVsan } from "./vsan/index.ts";

type ClusterPlan = Plan<typeof fields>;

/** The first release of vCenter that has each of the newer arguments. */
const RELEASES: Partial<Record<keyof typeof fields, string>> = {
  drs_scale_descendants_shares: "7.0",
  host_image: "7.0",
  vsan_unmap_enabled: "6.7",
  vsan_dit_encryption_enabled: "7.0.1",
  vsan_remote_datastore_ids: "7.0.1",
  vsan_esa_enabled: "8.0",
};

export async function planCluster(plan: ClusterPlan, context: Context): Promise<void> {
  const { config, planned, prior, replace } = plan;
  if (!prior && isKnown(config.vsan_disk_group) && isEmpty(config.vsan_disk_group)) planned.vsan_disk_group = [];
  await requireVCenter("A cluster", context);
  await checkLabels(planned, context);
  await checkNeeds("cluster", plan, context, {
    datacenter_id: anObject("Datacenter"),
    folder: aFolder("host"),
    name: free(async (name, vc, it) => {
      const folder = await findFolder(vc, moRef("Datacenter", it.datacenter_id), "host", it.folder ?? "");
      return (await childNamed(vc, folder, name))?.value;
    }),
    host_system_ids: anObject("HostSystem"),
    ha_heartbeat_datastore_ids: anObject("Datastore"),
    vsan_remote_datastore_ids: anObject("Datastore"),
  });
  if (prior && replace.length === 0) await warnOfLosses(planned, prior, context);
  if (context.offline) return;

  const changed = changedArguments(fields, planned, prior);
  for (const name of changed) {
    const [release, value] = [RELEASES[name], planned[name]];
    if (!release || !isKnown(value) || isEmpty(value) || value === "disabled") continue;
    await blaming(name, requireRelease("This setting", release, context));
  }
  const { evc_mode } = planned;
  if (changed.includes("evc_mode") && isKnown(evc_mode) && evc_mode) await checkEvcMode(context.vc, evc_mode);
}

async function warnOfLosses(planned: ClusterPlan["planned"], prior: Cluster, context: Context): Promise<void> {
  const { vc, report, offline } = context;
  const cluster = `the cluster "${prior.name}"`;
  planVsan(planned, prior, report);
  if (prior.drs_enabled && planned.drs_enabled === false) {
    report.warn(`DRS will be turned off in ${cluster}`, "vCenter then deletes all of the cluster's resource pools.", [
      "drs_enabled",
    ]);
  }
  if (!isEmpty(prior.host_image) && isKnown(planned.host_image) && isEmpty(planned.host_image)) {
    report.warn(`The image of ${cluster} stays`, "vSphere cannot remove one. Terraform only stops managing it.");
  }
  if (offline || isImported(context) || planned.host_managed || !isWhollyKnown(planned.host_system_ids)) return;
  const kept = (planned.host_system_ids ?? []) as string[];
  const leaving = listedHosts(prior).filter((id) => !kept.includes(id));
  if (leaving.length === 0) return;
  const names = quoteAll(await namesOf(vc, leaving.map(hostRef)));
  report.warn(
    `${names} will leave ${cluster}`,
    "Each enters maintenance mode, which waits for its running VMs to move or stop.",
    ["host_system_ids"],
  );
}
