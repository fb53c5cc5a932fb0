/** Folder paths as configurations write them: relative to a datacenter's root folder of one kind. */
import type { Client, MoRef } from "../../vsphere/index.ts";
import { ancestorsOf, escapeName, findByPath, NotFoundError, pathOf, unescapeName } from "../../vsphere/inventory.ts";

export type FolderKind = "vm" | "host" | "datastore" | "network";

/** The names along a path, escaped as the server has them. A slash within a name is written `%2f`. */
export function folderNames(path: string): string[] {
  const steps = path.normalize().split("/");
  return steps.filter((step) => step !== "" && step !== ".").map((step) => escapeName(unescapeName(step)));
}

/** The one spelling of a path: no outer slashes, and no escapes but those that it needs. */
export function normaliseFolderPath(path: string): string {
  return folderNames(path)
    .join("/")
    .replace(/%5c|%25(?!25|2f|5c)/gi, unescapeName);
}

export function sameFolderPath(a: string, b: string): boolean {
  return normaliseFolderPath(a) === normaliseFolderPath(b);
}

/** The absolute path of a datacenter's folder, whether or not it exists. */
export async function absoluteFolderPath(
  vc: Client,
  datacenter: MoRef,
  kind: FolderKind,
  path: string,
): Promise<string> {
  return [await pathOf(vc, datacenter), kind, ...folderNames(path)].join("/");
}

/** The folder at an absolute path, if there is one. */
export async function folderAt(vc: Client, absolutePath: string): Promise<MoRef | undefined> {
  const found = await findByPath(vc, folderNames(absolutePath).join("/"));
  return found?.type === "Folder" ? found : undefined;
}

export async function requireFolderAt(vc: Client, absolutePath: string): Promise<MoRef> {
  const found = await folderAt(vc, absolutePath);
  if (found) return found;
  throw new NotFoundError(`There is no folder at /${normaliseFolderPath(absolutePath)}; a vsphere_folder can make it.`);
}

/** An empty path is the datacenter's root folder of that kind. */
export async function findFolder(
  vc: Client,
  datacenter: MoRef,
  kind: FolderKind,
  relativePath: string,
): Promise<MoRef> {
  return vc.layout(`folder:${datacenter.value}/${kind}/${relativePath}`, async () =>
    requireFolderAt(vc, await absoluteFolderPath(vc, datacenter, kind, relativePath)),
  );
}

/** Where a folder is. One that is outside every datacenter has the kind "datacenter", and a path from the top. */
export async function placeOf(vc: Client, folder: MoRef): Promise<{ datacenter?: MoRef; kind: string; path: string }> {
  const chain = await ancestorsOf(vc, folder);
  const depth = chain.findIndex(({ ref }) => ref.type === "Datacenter");
  const [datacenter, root] = depth < 0 ? [] : chain.slice(depth);
  const names = chain.slice(datacenter ? depth + 2 : 0).map(({ name }) => name);
  return { datacenter: datacenter?.ref, kind: root?.name ?? "datacenter", path: normaliseFolderPath(names.join("/")) };
}

export async function relativeFolderPath(vc: Client, folder: MoRef): Promise<string> {
  return vc.layout(`path of ${folder.value}`, async () => (await placeOf(vc, folder)).path);
}
