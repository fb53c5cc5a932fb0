/** What VMFS and NAS datastores share. */
import { bool, int, string } from "../../schema/attributes.ts";
import type { State, Write } from "../../schema/definition.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Observed, Values } from "../../schema/fields.ts";
import { type Client, isFault, type MoRef, moRef, type Properties } from "../../vsphere/index.ts";
import { datacenterOf, unescapeName } from "../../vsphere/inventory.ts";
import { retry } from "../../vsphere/net/retry.ts";
import type { Change, Context } from "../define.ts";
import type { Effect } from "../gate/gate.ts";
import { labelFields, readLabels, writeLabels } from "../inventory/tags-and-attributes.ts";
import { notBlank } from "../shared/checks.ts";
import { findFolder, relativeFolderPath, sameFolderPath } from "../shared/folders.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { findNamed, moveIntoFolder, rename, sameName } from "../shared/placement.ts";
import { unlessGone } from "../shared/removal.ts";

export const datastoreFields = {
  name: string({ doc: "Its name.", required: true, check: notBlank, same: sameName }),
  folder: string({
    doc: "The path of its folder, below the datacenter's datastore folder.",
    privileges: ["Datastore.Move"],
    same: sameFolderPath,
    conflicts: ["datastore_cluster_id"],
  }),
  datastore_cluster_id: string({ doc: "The datastore cluster that it belongs to.", privileges: ["Datastore.Move"] }),
  accessible: bool({ doc: "Whether any host can reach it.", computed: true }),
  capacity: int({ doc: "Its size, in MB.", computed: true }),
  free_space: int({ doc: "Unused space, in MB.", computed: true }),
  uncommitted_space: int({ doc: "What its thin disks may still grow by, in MB.", computed: true }),
  maintenance_mode: string({ doc: "`normal`, `enteringMaintenance` or `inMaintenance`.", computed: true }),
  multiple_host_access: bool({ doc: "Whether more than one host has it.", computed: true }),
  url: string({ doc: "Its unique locator.", computed: true }),
  ...labelFields,
};

type Fields = typeof datastoreFields;

export const DATASTORE_PROPERTIES = ["name", "parent", "summary", "info", "host", "customValue"] as const;

const megabytes = (bytes = 0): number => Math.floor(bytes / 1e6);

export async function observeDatastore(
  vc: Client,
  it: State<Fields>,
  { name, parent, summary, customValue }: Properties<"Datastore", (typeof DATASTORE_PROPERTIES)[number]>,
): Promise<Observed<Fields>> {
  const isClustered = parent?.type === "StoragePod";
  return {
    name: name && unescapeName(name),
    folder: parent && !isClustered ? await relativeFolderPath(vc, parent, it.folder) : "",
    datastore_cluster_id: isClustered ? parent.value : "",
    accessible: summary?.accessible,
    capacity: megabytes(summary?.capacity),
    free_space: megabytes(summary?.freeSpace),
    uncommitted_space: megabytes(summary?.uncommitted),
    maintenance_mode: summary?.maintenanceMode ?? "",
    multiple_host_access: summary?.multipleHostAccess ?? false,
    url: summary?.url,
    ...(await readLabels(vc, moRef("Datastore", it.id), it, customValue)),
  };
}

/** The folder or datastore cluster that is to hold a datastore. `neighbour` is anything in the same datacenter. */
export async function containerFor(vc: Client, it: Values<Fields>, neighbour: MoRef): Promise<MoRef> {
  if (it.datastore_cluster_id) {
    await blaming("datastore_cluster_id", propertiesOf(vc, "StoragePod", it.datastore_cluster_id, ["name"]));
    return moRef("StoragePod", it.datastore_cluster_id);
  }
  return blaming("folder", findFolder(vc, (await datacenterOf(vc, neighbour)).ref, "datastore", it.folder ?? ""));
}

function moves(it: Values<Fields>, prior: State<Fields> | null): boolean {
  const staysInCluster = (it.datastore_cluster_id ?? "") === (prior?.datastore_cluster_id ?? "");
  return !staysInCluster || !sameFolderPath(it.folder ?? "", prior?.folder ?? "");
}

export function datastoreEffects({ prior, planned }: Change<Fields>): Effect[] {
  if (!planned) return [{ harm: "delete", target: prior?.id }];
  return prior && moves(planned, prior) ? [{ harm: "move", target: prior.id }] : [];
}

/** Brings the name, place and labels up to date. A new datastore has no `prior`. */
export async function arrangeDatastore(
  it: State<Fields>,
  prior: State<Fields> | null,
  context: Context & Pick<Write<Fields>, "config">,
): Promise<void> {
  const ref = moRef("Datastore", it.id);
  if (prior && !sameName(it.name, prior.name)) await rename(ref, it.name, context);
  if (moves(it, prior)) await moveIntoFolder(ref, await containerFor(context.vc, it, ref), context);
  await writeLabels(ref, it, prior, context);
}

export async function datastoreSystemOf(vc: Client, hostId: string): Promise<MoRef> {
  const host = await propertiesOf(vc, "HostSystem", hostId, ["configManager.datastoreSystem"]);
  const system = host["configManager.datastoreSystem"];
  if (!system) throw new Error(`The host ${hostId} cannot manage datastores. Check that it is connected.`);
  return system;
}

/** The id of the host's datastore with this name. */
export async function datastoreOn(vc: Client, hostId: string, name: string): Promise<string | undefined> {
  const { datastore } = await propertiesOf(vc, "HostSystem", hostId, ["datastore"]);
  return (await findNamed(vc, name, datastore))?.value;
}

/** Unmounts a NAS datastore from one host, and erases a VMFS datastore for all. */
export async function removeDatastore(id: string, hostId: string, { vc, gate, signal }: Context): Promise<void> {
  const system = await datastoreSystemOf(vc, hostId);
  const remove = (): Promise<unknown> =>
    gate.call("RemoveDatastore", system, { datastore: moRef("Datastore", id) }, { repeatable: true });
  // A host holds a datastore for some seconds after its last use.
  await unlessGone(retry(remove, { attempts: 6, when: (error) => isFault(error, "ResourceInUse"), signal }));
}
