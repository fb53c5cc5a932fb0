/** Tells a stored virtual disk from one that has only its datastore's name, or its path. */
import type { Client } from "../../../vsphere/index.ts";
import { Fault } from "../../../vsphere/index.ts";
import { type DatastoreFile, fileOn, locateFile } from "../datastore-files.ts";
import { diskManager } from "./files.ts";

interface Place {
  datacenter: string | null;
  datastore: string | null;
  datastore_id: string | null;
  vmdk_path: string;
}

/** Names change, so they count only where state has no id, or the datastore was mounted anew under another. */
export async function fileOf(vc: Client, it: Place): Promise<DatastoreFile> {
  const byId = it.datastore_id ? await fileOn(vc, it.datastore_id, it.vmdk_path) : undefined;
  return byId ?? locateFile(vc, { datacenter: it.datacenter, datastore: it.datastore ?? "" }, it.vmdk_path);
}

/** The server spells it as pairs of digits. */
export async function uuidOfDisk(vc: Client, { name, datacenter }: DatastoreFile): Promise<string> {
  const given = await vc.call("QueryVirtualDiskUuid", await diskManager(vc), { name, datacenter });
  const digits = (given ?? "").toLowerCase().replace(/[^0-9a-f]/g, "");
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Asking needs Datastore.FileManagement, which a role that only plans may lack, and a running VM may lock the file. */
export function uuidIfTold(vc: Client, file: DatastoreFile): Promise<string | undefined> {
  return uuidOfDisk(vc, file).catch((error: unknown) => {
    if (error instanceof Fault) return undefined;
    throw error;
  });
}

export function refuseStranger(file: DatastoreFile, stored: string | null, found: string | undefined): void {
  if (!stored || found === undefined || found === stored) return;
  throw new Error(
    `${file.name} is another disk than the one in state: its UUID is ${found}, not ${stored}. It is left as it is. Remove the resource from state, and import the disk if it is yours.`,
  );
}
