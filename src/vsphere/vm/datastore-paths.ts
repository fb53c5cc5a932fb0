/**
 * On vSAN and vVols a top-level directory is an object with an id. Calls take its name or its id, and VMs report the id.
 * So two paths can be one file, and every comparison of a user's path with a VM's goes through here.
 */
import { posix } from "node:path";
import { type Client, Fault, moRef, UnsupportedError } from "../index.ts";
import { datacenterOf } from "../inventory.ts";
import { traitsOf } from "./placement.ts";

export type Likeness = "same" | "different" | "in doubt";

/** How blocks and resources name a file. */
export interface StoredFile {
  datastore_id: string | null;
  path: string | null;
}

const DIRECTORY_ID = /^((rfc4122\.)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|naa\.[0-9a-f]{32})$/i;

/** `top` is empty for a file at the root. */
function split(path: string): { top: string; rest: string } {
  const [, top = "", rest = ""] = /^\/(?:([^/]+)\/)?(.*)$/s.exec(posix.normalize(`/${path}`)) ?? [];
  return { top, rest };
}

export function liesUnderId(path: string): boolean {
  return DIRECTORY_ID.test(split(path).top);
}

/** Whether only the server can tell the two apart: they differ in that one has a name where the other has an id. */
export function mayBeAliases(a: string, b: string): boolean {
  const [one, other] = [split(a), split(b)];
  return Boolean(one.top && other.top) && one.rest === other.rest && liesUnderId(a) !== liesUnderId(b);
}

/** Undefined if the user may not see that. */
export async function hasNamespaces(vc: Client, datastoreId: string): Promise<boolean | undefined> {
  const capability = (await traitsOf(vc, datastoreId))?.capability;
  return capability && capability.topLevelDirectoryCreateSupported === false;
}

/** What VMs call the directory. Undefined if the server does not say, or has no such directory. It needs only System.View. */
function reportedDirectory(vc: Client, datastoreId: string, name: string): Promise<string | undefined> {
  const ask = async (): Promise<string | undefined> => {
    if ((await hasNamespaces(vc, datastoreId)) === false) return name;
    const root = (await traitsOf(vc, datastoreId))?.url;
    const manager = (await vc.about()).content.datastoreNamespaceManager;
    if (!root || !manager) return undefined;
    const { ref: datacenter } = await datacenterOf(vc, moRef("Datastore", datastoreId));
    const namespaceUrl = `${root.replace(/\/$/, "")}/${name}`;
    const id = posix.basename(await vc.call("ConvertNamespacePathToUuidPath", manager, { datacenter, namespaceUrl }));
    return DIRECTORY_ID.test(id) ? id : undefined;
  };
  return vc.shared(`directory:${datastoreId} ${name}`, () =>
    ask().catch((error: unknown) => {
      if (error instanceof Fault || error instanceof UnsupportedError) return undefined;
      throw error;
    }),
  );
}

/** The server's answers about some directories, for code that cannot ask. One that was not asked about is in doubt. */
export class Spellings {
  readonly #directories = new Map<string, string | undefined>();

  static async of(vc: Client, files: readonly StoredFile[]): Promise<Spellings> {
    const spellings = new Spellings();
    const asking = files.map(async ({ datastore_id: id, path }) => {
      const { top } = split(path ?? "");
      if (id && top && !DIRECTORY_ID.test(top))
        spellings.#directories.set(`${id} ${top}`, await reportedDirectory(vc, id, top));
    });
    await Promise.all(asking);
    return spellings;
  }

  #translated(datastoreId: string | null | undefined, path: string): string | undefined {
    const { top, rest } = split(path);
    const directory = !top || DIRECTORY_ID.test(top) ? top : this.#directories.get(`${datastoreId} ${top}`);
    return directory === undefined ? undefined : [directory, rest].join(top ? "/" : "");
  }

  /** The path as VMs report it, as far as that is known. */
  reported(datastoreId: string | null | undefined, path: string): string {
    const translated = this.#translated(datastoreId, path);
    return translated && mayBeAliases(translated, path) ? translated : path.replace(/^\/+/, "");
  }

  compare(datastoreId: string | null | undefined, a: string, b: string): Likeness {
    if (posix.normalize(`/${a}`) === posix.normalize(`/${b}`)) return "same";
    if (!mayBeAliases(a, b)) return "different";
    const [one, other] = [a, b].map((path) => this.#translated(datastoreId, path));
    if (one === undefined || other === undefined) return "in doubt";
    return one === other ? "same" : "different";
  }
}

/** It asks the server only where the paths may be aliases, so it costs nothing on other kinds of datastore. */
export async function compareFiles(vc: Client, datastoreId: string, a: string, b: string): Promise<Likeness> {
  const files = mayBeAliases(a, b) ? [a, b].map((path) => ({ datastore_id: datastoreId, path })) : [];
  return (await Spellings.of(vc, files)).compare(datastoreId, a, b);
}

export async function reportedPath(vc: Client, datastoreId: string, path: string): Promise<string> {
  return (await Spellings.of(vc, [{ datastore_id: datastoreId, path }])).reported(datastoreId, path);
}

/** `file`, with the path of `like` if that is another spelling of its own. */
export async function spelledLike<File extends { datastore_id?: unknown; path?: unknown }>(
  vc: Client,
  file: File,
  like: StoredFile | undefined,
  inDoubt: "same" | "different",
): Promise<File> {
  const { datastore_id: id, path } = file;
  if (typeof id !== "string" || typeof path !== "string" || !like?.path || !mayBeAliases(path, like.path)) return file;
  if (like.datastore_id && like.datastore_id !== id) return file;
  const likeness = await compareFiles(vc, id, path, like.path);
  return (likeness === "in doubt" ? inDoubt : likeness) === "same" ? { ...file, path: like.path } : file;
}

/** Why no file can have this path, if none can. */
export async function rootProblem(vc: Client, datastoreId: string, path: string): Promise<string | undefined> {
  if (split(path).top || !(await hasNamespaces(vc, datastoreId))) return undefined;
  const example = JSON.stringify(`volumes/${split(path).rest}`);
  return `a vSAN or vVol datastore holds no file at its root. Put it in a directory, as in ${example}.`;
}
