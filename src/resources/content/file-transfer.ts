/** Putting a file on a datastore, and moving and deleting it. A .vmdk stands for the whole disk, data included. */
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Bytes } from "../../ovf/index.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { pathOf } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { unlessGone } from "../shared/removal.ts";
import { type DatastoreFile, makeDirectoryOf } from "../storage/datastore-files.ts";
import { diskManager } from "../storage/disk-files.ts";
import { upload } from "./upload.ts";

export function isDisk(path: string): boolean {
  return path.endsWith(".vmdk");
}

async function fileManager(vc: Client): Promise<MoRef> {
  return (await vc.about()).content.fileManager ?? moRef("FileManager", "FileManager");
}

/** Never overwrites. */
export async function relocateFile(
  verb: "Copy" | "Move",
  from: DatastoreFile,
  to: DatastoreFile,
  { vc, gate, signal }: Context,
): Promise<void> {
  const source = { sourceName: from.name, sourceDatacenter: from.datacenter, force: false };
  if (isDisk(from.path)) {
    const args = { ...source, destName: to.name, destDatacenter: to.datacenter };
    await gate.task(`${verb}VirtualDisk_Task`, await diskManager(vc), args, { signal });
  } else {
    const args = { ...source, destinationName: to.name, destinationDatacenter: to.datacenter };
    await gate.task(`${verb}DatastoreFile_Task`, await fileManager(vc), args, { signal });
  }
}

async function deleteEntry({ vc, gate }: Context, name: string, datacenter: MoRef): Promise<void> {
  await unlessGone(gate.task("DeleteDatastoreFile_Task", await fileManager(vc), { name, datacenter }));
}

export async function deleteFile(context: Context, { path, name, datacenter }: DatastoreFile): Promise<void> {
  const { vc, gate } = context;
  if (isDisk(path)) await unlessGone(gate.task("DeleteVirtualDisk_Task", await diskManager(vc), { name, datacenter }));
  else await deleteEntry(context, name, datacenter);
}

async function put(bytes: Bytes, to: DatastoreFile, { vc, signal }: Context): Promise<void> {
  const path = to.path.split("/").map(encodeURIComponent).join("/");
  const datacenter = encodeURIComponent(await pathOf(vc, to.datacenter));
  const address = `/folder/${path}?dcPath=${datacenter}&dsName=${encodeURIComponent(to.root.slice(1, -1))}`;
  await upload(bytes, ({ body, headers }) =>
    vc.http(address, {
      method: "PUT",
      headers: { ...headers, "content-type": "application/octet-stream" },
      body,
      signal,
    }),
  );
}

/** To a name that is free. A failed upload leaves nothing behind, unless the server is out of reach. */
export async function uploadFile(bytes: Bytes, to: DatastoreFile, context: Context): Promise<void> {
  context.gate.made(to.name);
  try {
    await put(bytes, to, context);
  } catch (error) {
    await deleteEntry(context, to.name, to.datacenter).catch(() => undefined);
    throw error;
  }
}

/** Moving a disk with the disk manager is what turns an uploaded one into the datastore's own format. */
export async function uploadDisk(bytes: Bytes, to: DatastoreFile, context: Context): Promise<void> {
  const { vc, report } = context;
  const scratch = `holdfast-upload-${randomUUID()}`;
  const path = `${scratch}/${posix.basename(to.path)}`;
  const staged = { ...to, path, directory: `${to.root} ${scratch}`, name: `${to.root} ${path}` };
  context.gate.made(staged.directory, staged.name);
  await makeDirectoryOf(vc, staged);
  try {
    await put(bytes, staged, context);
    await relocateFile("Move", staged, to, context);
  } finally {
    await deleteEntry(context, staged.directory, to.datacenter).catch(() =>
      report.warn(`Could not remove ${staged.directory}`, "It held the upload, and can be deleted."),
    );
  }
}
