/** Where a file and its source are, and which file is there. */
import { posix } from "node:path";
import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { FileInfo } from "../../../vsphere/generated/vim.ts";
import { type Client, Fault, isFault } from "../../../vsphere/index.ts";
import { NotFoundError } from "../../../vsphere/inventory.ts";
import { type DatastoreFile, fileOn, locateFile } from "../../storage/datastore-files.ts";
import { diskManager } from "../../storage/disks/files.ts";
import type { File } from "./fields.ts";

export type Place = Pick<File, "datacenter" | "datastore" | "destination_file"> & { datastore_id?: string | null };

export interface CopySource {
  datacenter: string | null;
  datastore: string;
  path: string;
}

export function isDisk(path: string): boolean {
  return path.endsWith(".vmdk");
}

/** Another path on the same datastore. */
export function beside(base: DatastoreFile, path: string): DatastoreFile {
  return { ...base, path, directory: `${base.root} ${posix.parse(path).dir}`.trimEnd(), name: `${base.root} ${path}` };
}

/** By the datastore's id, since names change. The names serve older state, and a datastore that was added anew. */
export async function locate(vc: Client, it: Place): Promise<DatastoreFile> {
  const found = it.datastore_id ? await fileOn(vc, it.datastore_id, it.destination_file) : undefined;
  return found ?? locateFile(vc, it, it.destination_file);
}

export function isUnknownName(error: unknown): error is ArgumentError {
  return error instanceof ArgumentError && error.cause instanceof NotFoundError;
}

/** Undefined for an upload. */
export function copySourceOf(it: Omit<File, "datastore_id" | "fingerprint">): CopySource | undefined {
  if (!it.source_datastore && !it.source_datacenter) return undefined;
  const datacenter = it.source_datacenter || it.datacenter;
  return { datacenter, datastore: it.source_datastore || it.datastore, path: it.source_file };
}

export function locateSource(vc: Client, source: CopySource): Promise<DatastoreFile> {
  return locateFile(vc, source, source.path).catch((error: unknown) => {
    if (!(error instanceof ArgumentError && error.cause instanceof Error)) throw error;
    throw new ArgumentError(`source_${error.path[0]}`, error.cause.message, { cause: error.cause });
  });
}

export async function requireSource(vc: Client, source: CopySource): Promise<DatastoreFile> {
  const from = await locateSource(vc, source);
  if (!(await exists(vc, from))) throw new ArgumentError("source_file", `${from.name} does not exist.`);
  return from;
}

/** What matches in the file's directory, or undefined if there is no such directory. */
export async function entriesBeside(vc: Client, file: DatastoreFile, pattern: string): Promise<FileInfo[] | undefined> {
  const searchSpec = {
    details: { fileType: false, fileSize: true, modification: true, fileOwner: false },
    matchPattern: [pattern],
  };
  try {
    const found = await vc.task("SearchDatastore_Task", file.browser, { datastorePath: file.directory, searchSpec });
    return found?.file ?? [];
  } catch (error) {
    if (isFault(error, "FileNotFound")) return undefined;
    throw error;
  }
}

export async function entryOf(vc: Client, file: DatastoreFile): Promise<FileInfo | undefined> {
  const base = posix.basename(file.path);
  // The browser has no way to escape a wildcard.
  const entries = await entriesBeside(vc, file, base.replace(/[*?[\]\\]/g, "*"));
  return entries?.find(({ path }) => path.normalize() === base.normalize());
}

export async function exists(vc: Client, file: DatastoreFile): Promise<boolean> {
  return (await entryOf(vc, file)) !== undefined;
}

/** Undefined if there is no such file. A disk changes while a VM uses it, so only its UUID counts. */
export async function fingerprintOf(vc: Client, file: DatastoreFile): Promise<string | undefined> {
  const entry = await entryOf(vc, file);
  if (!entry) return undefined;
  if (!isDisk(file.path))
    return `${entry.fileSize ?? 0} bytes, changed ${JSON.stringify(entry.modification)}`.replaceAll('"', "");
  const args = { name: file.name, datacenter: file.datacenter };
  return vc.call("QueryVirtualDiskUuid", await diskManager(vc), args).then(
    (uuid) => uuid ?? "",
    (error: unknown) => {
      // The disk may be locked or of a foreign format, and the role may be read-only.
      if (error instanceof Fault) return "";
      throw error;
    },
  );
}
