/** The part of a plan that VMFS and NAS datastores share. */

import type { Plan } from "../../schema/definition.ts";
import { isKnown, type Unknown } from "../../schema/value.ts";
import { type MoRef, moRef } from "../../vsphere/index.ts";
import { datacenterOf, unescapeName } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { findLastingFolder, isPlanned, willExist } from "../shared/planned.ts";
import { type datastoreFields, datastoreOn } from "./datastores.ts";
import { Needs, named } from "./needs.ts";
import { losesName, willJoinCluster, willRenameDatastore } from "./planned-storage.ts";

type DatastorePlan = Pick<Plan<typeof datastoreFields>, "planned" | "prior" | "predecessor" | "replace" | "offline">;

export async function checkFolder(
  needs: Needs,
  datacenter: MoRef,
  folder: string | Unknown | null,
  context: Context,
): Promise<MoRef | undefined> {
  if (!isKnown(folder) || (folder && isPlanned("datastore folder", folder, context))) return undefined;
  return needs.find("folder", () => findLastingFolder(context.vc, datacenter, "datastore", folder ?? ""));
}

/**
 * Announces a new name, and checks the place and `newHosts`, which are those that do not have the datastore yet.
 * Gives the means for further checks if the datastore is to be made, and its first host exists.
 */
export async function planDatastore(
  { planned, prior, predecessor, replace, offline }: DatastorePlan,
  newHosts: { argument: string; ids: (string | Unknown)[] },
  context: Context,
): Promise<Needs | undefined> {
  // The plan of its successor follows.
  if (replace.length > 0) return undefined;
  const { vc } = context;
  const { name, folder, datastore_cluster_id: pod } = planned;
  if (name !== prior?.name) willExist("datastore", isKnown(name) ? unescapeName(name) : name, context);
  if (prior && name !== prior.name) willRenameDatastore(vc, prior.id, name);
  const joins = (pod || null) !== (prior?.datastore_cluster_id || null);
  if (joins && isKnown(pod) && pod) willJoinCluster(vc, pod);
  if (offline) return undefined;

  const needs = new Needs(`the datastore${named(name)}`, predecessor !== null, context);
  if (joins) await needs.object("datastore_cluster_id", "StoragePod", pod);
  const [exists] = await Promise.all(newHosts.ids.map((id) => needs.object(newHosts.argument, "HostSystem", id)));
  const host = exists ? String(newHosts.ids[0]) : undefined;
  const neighbour = prior ? moRef("Datastore", prior.id) : host && moRef("HostSystem", host);
  if (neighbour && folder && folder !== prior?.folder)
    await checkFolder(needs, (await datacenterOf(vc, neighbour)).ref, folder, context);
  if (prior || !host) return undefined;
  const namesake = isKnown(name) ? await datastoreOn(vc, host, name) : undefined;
  if (namesake && namesake !== predecessor?.id && !losesName(vc, namesake))
    needs.lack("name", `The host has a datastore of that name already, ${namesake}.`);
  return needs;
}
