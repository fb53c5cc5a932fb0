/** Folder paths as configurations write them: relative to a datacenter's root folder of one kind. */
import { type Client, type MoRef, sameRef } from "../../vsphere/index.ts";
import { ancestorsOf, escapeName, findByPath, NotFoundError, pathOf, unescapeName } from "../../vsphere/inventory.ts";

const KINDS = ["vm", "host", "datastore", "network"] as const;
export type FolderKind = (typeof KINDS)[number];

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

/** A root folder is commonly named after its kind, but it can be renamed. */
async function rootFolderOf(vc: Client, { value: id }: MoRef, kind: FolderKind): Promise<MoRef> {
  const roots = await vc.layout(`root folders of ${id}`, () =>
    vc.read("Datacenter", id, ["vmFolder", "hostFolder", "datastoreFolder", "networkFolder"]),
  );
  const root = roots?.[`${kind}Folder`];
  if (root) return root;
  throw new Error(`No datacenter has the id ${JSON.stringify(id)}. Give its moid, such as datacenter-3, not its name.`);
}

/** The absolute path of a datacenter's folder, whether or not it exists. */
export async function absoluteFolderPath(
  vc: Client,
  datacenter: MoRef,
  kind: FolderKind,
  path: string,
): Promise<string> {
  return [await pathOf(vc, await rootFolderOf(vc, datacenter, kind)), ...folderNames(path)].join("/");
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

/** The path from `root` that a written one means. It may be absolute, unless it names a folder as it stands. */
async function pathFrom(vc: Client, root: MoRef, written: string): Promise<string> {
  const names = folderNames(written);
  // The shortest absolute path has a datacenter and its root folder.
  const start = names.length < 2 ? undefined : folderNames(await pathOf(vc, root));
  const isAbsolute =
    start?.every((name, index) => name === names[index]) && !(await folderAt(vc, [...start, ...names].join("/")));
  return normaliseFolderPath(names.slice(isAbsolute ? start?.length : 0).join("/"));
}

export async function meantFolderPath(vc: Client, datacenter: MoRef, kind: FolderKind, path: string): Promise<string> {
  return vc.layout(`meaning of ${datacenter.value}/${kind}/${path}`, async () =>
    pathFrom(vc, await rootFolderOf(vc, datacenter, kind), path),
  );
}

/** An empty path is the datacenter's root folder of that kind. */
export async function findFolder(vc: Client, datacenter: MoRef, kind: FolderKind, path: string): Promise<MoRef> {
  return vc.layout(`folder:${datacenter.value}/${kind}/${path}`, async () => {
    const meant = await meantFolderPath(vc, datacenter, kind, path);
    if (meant === "") return rootFolderOf(vc, datacenter, kind);
    return requireFolderAt(vc, await absoluteFolderPath(vc, datacenter, kind, meant));
  });
}

/** A folder's path from its root folder, or from the top if it is in no datacenter. */
function positionOf(vc: Client, folder: MoRef): Promise<{ datacenter?: MoRef; root?: MoRef; path: string }> {
  return vc.layout(`position of ${folder.value}`, async () => {
    const chain = await ancestorsOf(vc, folder);
    const depth = chain.findIndex(({ ref }) => ref.type === "Datacenter");
    const [datacenter, root] = depth < 0 ? [] : chain.slice(depth);
    const names = chain.slice(datacenter ? depth + 2 : 0).map(({ name }) => name);
    return { datacenter: datacenter?.ref, root: root?.ref, path: normaliseFolderPath(names.join("/")) };
  });
}

/** The path to store for a folder: `stored` if that is its absolute path, and otherwise the relative one. */
export async function relativeFolderPath(vc: Client, folder: MoRef, stored?: string | null): Promise<string> {
  const { root, path } = await positionOf(vc, folder);
  if (!root || !stored || sameFolderPath(stored, path)) return path;
  return (await pathFrom(vc, root, stored)) === path ? stored : path;
}

/** Where a folder is. One that is outside every datacenter has the kind "datacenter". */
export async function placeOf(
  vc: Client,
  folder: MoRef,
  stored?: string | null,
): Promise<{ datacenter?: MoRef; kind: string; path: string }> {
  const { datacenter, root } = await positionOf(vc, folder);
  const roots = datacenter ? await Promise.all(KINDS.map((kind) => rootFolderOf(vc, datacenter, kind))) : [];
  const kind = KINDS[roots.findIndex((it) => sameRef(it, root))] ?? "datacenter";
  return { datacenter, kind, path: await relativeFolderPath(vc, folder, stored) };
}
