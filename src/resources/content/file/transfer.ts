/** Putting a file on a datastore, and moving and deleting it. A .vmdk stands for the whole disk, data included. */

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Bytes } from "../../../ovf/index.ts";
import { messageOf } from "../../../vsphere/errors.ts";
import { type Client, type MoRef, moRef, OutcomeUnknownError } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { repeatWrite } from "../../../vsphere/repeat.ts";
import { hasNamespaces } from "../../../vsphere/vm/datastore-paths.ts";
import type { Context } from "../../define.ts";
import { unlessGone } from "../../shared/removal.ts";
import { type DatastoreFile, makeDirectoryOf } from "../../storage/datastore-files.ts";
import { diskManager } from "../../storage/disks/files.ts";
import { scratchPrefix } from "../scratch.ts";
import { upload } from "../upload.ts";
import { beside, entriesBeside, exists, isDisk } from "./place.ts";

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

/** When the reply is lost, the two places tell whether the file moved. */
export async function moveFile(from: DatastoreFile, to: DatastoreFile, context: Context): Promise<void> {
  const { vc } = context;
  await relocateFile("Move", from, to, context).catch(async (error: unknown) => {
    if (!(error instanceof OutcomeUnknownError) || (await exists(vc, from)) || !(await exists(vc, to))) throw error;
  });
}

export async function deleteFile({ vc, gate }: Context, { path, name, datacenter }: DatastoreFile): Promise<void> {
  const args = { name, datacenter };
  if (isDisk(path)) await unlessGone(gate.task("DeleteVirtualDisk_Task", await diskManager(vc), args));
  else await unlessGone(gate.task("DeleteDatastoreFile_Task", await fileManager(vc), args));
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

/** A disk's is a directory, which stands at the top so that it makes none of the destination's. */
function scratchFor(to: DatastoreFile, suffix: string): DatastoreFile {
  return beside(to, posix.join(isDisk(to.path) ? "" : posix.dirname(to.path), scratchPrefix(to.path) + suffix));
}

function removeScratch(scratch: DatastoreFile, context: Context): Promise<void> {
  return repeatWrite(() => deleteFile(context, scratch)).catch((error: unknown) =>
    context.report.warn(`Could not remove ${scratch.name}`, `${messageOf(error)}\n\nIt held an upload. Delete it.`),
  );
}

/**
 * A PUT overwrites, so it goes to a scratch name, and a move puts the file in place. With `asDisk` the disk manager
 * moves it, which is what turns an uploaded disk into the datastore's own format.
 */
export async function uploadFile(bytes: Bytes, to: DatastoreFile, asDisk: boolean, context: Context): Promise<void> {
  const scratch = scratchFor(to, randomUUID());
  const inside = asDisk ? posix.basename(to.path) : "content";
  const staged = isDisk(to.path) ? beside(to, `${scratch.path}/${inside}`) : scratch;
  context.gate.made(scratch.name, staged.name);
  let isMoved = false;
  try {
    if (staged !== scratch) await makeDirectoryOf(context.vc, staged);
    await put(bytes, staged, context);
    await moveFile(staged, to, context);
    isMoved = true;
  } finally {
    if (!isMoved || staged !== scratch) await removeScratch(scratch, context);
  }
}

/** What other uploads to this destination have left, if they can no longer finish. */
export async function leftoversFor(vc: Client, to: DatastoreFile): Promise<DatastoreFile[]> {
  const prefix = scratchPrefix(to.path);
  const scratch = scratchFor(to, "");
  // A pattern may be tried on a namespace's id in place of its name.
  const listsIds = !scratch.path.includes("/") && (await hasNamespaces(vc, to.datastore.value));
  const entries = (await entriesBeside(vc, scratch, listsIds ? "*" : `${prefix}*`)) ?? [];
  const names = new Set(entries.map(({ path, friendlyName }) => (listsIds && friendlyName) || path));
  const suffixes = [...names].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  return suffixes.length > 0 && (await exists(vc, to)) ? suffixes.map((suffix) => scratchFor(to, suffix)) : [];
}

export async function removeLeftovers(to: DatastoreFile, context: Context): Promise<void> {
  try {
    for (const scratch of await leftoversFor(context.vc, to)) await removeScratch(scratch, context);
  } catch (error) {
    context.report.warn(`Could not look for unfinished uploads of ${to.name}`, messageOf(error));
  }
}
