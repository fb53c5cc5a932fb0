import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Client } from "../../../vsphere/index.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import { datastoreById, membersOfPod } from "../../../vsphere/vm/placement.ts";

export async function emptiestMember(vc: Client, podId: string): Promise<Datastore> {
  const members = (await membersOfPod(vc, podId)) ?? [];
  const summaries = await Promise.all(members.map(({ value }) => vc.read("Datastore", value, ["summary"])));
  const [best] = summaries
    .flatMap((it) =>
      it?.summary?.accessible && (it.summary.maintenanceMode ?? "normal") === "normal" ? [it.summary] : [],
    )
    .sort((a, b) => b.freeSpace - a.freeSpace);
  const chosen = best?.datastore && (await datastoreById(vc, best.datastore.value));
  if (!chosen)
    throw new ArgumentError(
      "datastore_cluster_id",
      `${podId} has no datastore that is accessible and out of maintenance. Add one.`,
    );
  return chosen;
}
