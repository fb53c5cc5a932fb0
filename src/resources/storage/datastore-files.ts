/** Files on a datastore, for resources that name the datacenter, the datastore and a path. */

import { posix } from "node:path";
import { blaming } from "../../schema/diagnostics.ts";
import type { SomeFileInfo, SomeFileQuery } from "../../vsphere/generated/vim.ts";
import { type Client, isFault, type MoRef, moRef, onePer, type Properties } from "../../vsphere/index.ts";
import { datacenterOf } from "../../vsphere/inventory.ts";
import { compareFiles, hasNamespaces } from "../../vsphere/vm/datastore-paths.ts";
import { findDatacenter } from "../inventory/datacenter.ts";
import { lookUp, propertiesOf } from "../shared/lookup.ts";
import { DATASTORE } from "./datastore-lookup.ts";

export interface DatastoreFile {
  datacenter: MoRef;
  datastore: MoRef;
  browser: MoRef;
  /** `[datastore]`. */
  root: string;
  /** Within the datastore. */
  path: string;
  /** `[datastore] directory`. */
  directory: string;
  /** `[datastore] directory/file`. */
  name: string;
}

/** A path within a datastore. Stored ones may start with a slash, a space or `[datastore]`. */
export function plainPath(path: string): string {
  return posix.normalize(`/${path.replace(/^\[[^\]]+\](?=[ /])/, "").trimStart()}`).slice(1);
}

export async function locateFile(
  vc: Client,
  names: { datacenter: string | null; datastore: string },
  filePath: string,
): Promise<DatastoreFile> {
  const datacenter = await blaming("datacenter", findDatacenter(vc, names.datacenter));
  const search = { name: names.datastore, datacenter_id: datacenter.value };
  const datastore = await blaming("datastore", lookUp(vc, DATASTORE, search));
  return describe(
    datacenter,
    datastore,
    await propertiesOf(vc, "Datastore", datastore.value, ["name", "browser"]),
    filePath,
  );
}

/** By the datastore's id, which no rename changes. Undefined if the datastore is gone. */
export async function fileOn(vc: Client, datastoreId: string, filePath: string): Promise<DatastoreFile | undefined> {
  const datastore = moRef("Datastore", datastoreId);
  const found = await vc.read("Datastore", datastoreId, ["name", "browser"]);
  return found && describe((await datacenterOf(vc, datastore)).ref, datastore, found, filePath);
}

function describe(
  datacenter: MoRef,
  datastore: MoRef,
  { name, browser }: Properties<"Datastore", "name" | "browser">,
  filePath: string,
): DatastoreFile {
  if (!browser) throw new Error(`The datastore ${name} cannot be browsed. Check that a host has it mounted.`);
  const [root, path] = [`[${name}]`, plainPath(filePath)];
  const directory = `${root} ${posix.parse(path).dir}`.trimEnd();
  return { datacenter, datastore, browser, root, path, directory, name: `${root} ${path}` };
}

/** Undefined if the file, or its directory, does not exist. */
export async function statFile(
  vc: Client,
  file: DatastoreFile,
  query: SomeFileQuery,
): Promise<SomeFileInfo | undefined> {
  const base = posix.basename(file.path);
  const searchSpec = {
    query: [query],
    details: { fileType: true, fileSize: true, modification: false, fileOwner: false },
    // The browser has no way to escape a wildcard.
    matchPattern: [base.replace(/[*?[\]\\]/g, "*")],
  };
  try {
    const found = await vc.task("SearchDatastore_Task", file.browser, { datastorePath: file.directory, searchSpec });
    return found?.file?.find(({ path }) => path.normalize() === base.normalize());
  } catch (error) {
    if (isFault(error, "FileNotFound")) return undefined;
    throw error;
  }
}

export async function hasDirectory(vc: Client, { path, browser, directory }: DatastoreFile): Promise<boolean> {
  if (!path.includes("/")) return true;
  const search = { datastorePath: directory, searchSpec: { matchPattern: ["*.vmdk"] } };
  try {
    await vc.task("SearchDatastore_Task", browser, search);
    return true;
  } catch (error) {
    if (isFault(error, "FileNotFound")) return false;
    throw error;
  }
}

/** Whether an edit of a stored file's path leaves it the same file. It throws if that cannot be told. */
export async function isRespelling(vc: Client, datastoreId: string, stored: string, edited: string): Promise<boolean> {
  const likeness = await compareFiles(vc, datastoreId, plainPath(stored), plainPath(edited));
  if (likeness !== "in doubt") return likeness === "same";
  const file = await fileOn(vc, datastoreId, edited);
  if (!file || !(await hasDirectory(vc, file))) return false;
  throw new Error(`The server does not say whether ${edited} is ${stored} by another name. Keep the path as it was.`);
}

/** Requests that make the same directory at once fail, so they take turns. */
const turns = onePer((_: Client) => ({ last: Promise.resolve() }));

export async function makeDirectoryOf(vc: Client, file: DatastoreFile): Promise<void> {
  const [top, ...rest] = file.path.split("/");
  // A namespace is no ordinary parent directory, so it is made by itself.
  if (rest.length > 1 && (await hasNamespaces(vc, file.datastore.value)))
    await makeDirectory(vc, `${file.root} ${top}`, file.datacenter);
  if (rest.length > 0) await makeDirectory(vc, file.directory, file.datacenter);
}

async function makeDirectory(vc: Client, name: string, datacenter: MoRef): Promise<void> {
  const { fileManager = moRef("FileManager", "FileManager") } = (await vc.about()).content;
  const args = { name, datacenter, createParentDirectories: true };
  const making = turns(vc).last.then(() => vc.call("MakeDirectory", fileManager, args, { repeatable: true }));
  turns(vc).last = making.catch(() => undefined);
  await making.catch((error: unknown) => {
    if (!isFault(error, "FileAlreadyExists")) throw error;
  });
}
