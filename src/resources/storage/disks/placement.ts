/** A disk of no VM in a datastore cluster. Storage DRS places only VMs and their disks, so it cannot be asked. */
import { ArgumentError } from "../../../schema/diagnostics.ts";
import { type Client, type MoRef, sameRef } from "../../../vsphere/index.ts";
import { datastoreById, membersOfPod } from "../../../vsphere/vm/placement.ts";
import { emptiestMember } from "../datastore-clusters/members.ts";
import { type DatastoreFile, locateFile } from "../datastore-files.ts";
import { statDisk } from "./files.ts";

async function membersOf(vc: Client, podId: string): Promise<MoRef[]> {
  const members = await membersOfPod(vc, podId);
  if (members) return members;
  const remedy = "Take the id from a vsphere_datastore_cluster data source.";
  throw new ArgumentError(
    "datastore_cluster_id",
    `no datastore cluster has the id ${JSON.stringify(podId)}. ${remedy}`,
  );
}

/** The name of a datastore. A member that has the file already comes first, so that no second disk is made beside it. */
export async function chooseMember(
  vc: Client,
  podId: string,
  datacenter: string | null,
  path: string,
): Promise<string> {
  for (const { value } of await membersOf(vc, podId)) {
    const accessible = (await vc.read("Datastore", value, ["summary"]))?.summary?.accessible;
    const datastore = accessible && (await datastoreById(vc, value))?.name;
    if (datastore && (await statDisk(vc, await locateFile(vc, { datacenter, datastore }, path)))) return datastore;
  }
  return (await emptiestMember(vc, podId)).name;
}

export async function refuseOutsider(vc: Client, podId: string, file: DatastoreFile): Promise<void> {
  if ((await membersOf(vc, podId)).some((member) => sameRef(member, file.datastore))) return;
  throw new ArgumentError(
    "datastore_cluster_id",
    `${file.name} is outside ${podId}, and a disk is never moved. Keep its datastore, or plan with -replace for an empty disk there.`,
  );
}
