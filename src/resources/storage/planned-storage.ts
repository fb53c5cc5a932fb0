/** What this run's plans have decided about datastores and disk files, for the plans that depend on them. */
import { isKnown, type Unknown } from "../../schema/value.ts";
import { type Client, onePer } from "../../vsphere/index.ts";
import { compareFiles, mayBeAliases } from "../../vsphere/vm/datastore-paths.ts";
import { sameName } from "../shared/placement.ts";
import { plainPath } from "./datastore-files.ts";

/** `stored` has been refreshed and not planned, which is all that shows of a tainted disk. */
type DiskFate = "stored" | "stays" | "goes" | "made" | "remade";

const newNames = onePer((_: Client) => new Map<string, string | Unknown>());
const joinedClusters = onePer((_: Client) => new Set<string>());
const diskFates = onePer((_: Client) => new Map<string, DiskFate>());

export function willRenameDatastore(vc: Client, id: string, name: string | Unknown): void {
  newNames(vc).set(id, name);
}

/** The id of the datastore that this run gives the name. */
export function datastoreRenamedTo(vc: Client, name: string): string | undefined {
  return [...newNames(vc)].find(([, planned]) => isKnown(planned) && sameName(planned, name))?.[0];
}

/** Whether this run takes the datastore's present name away. */
export function losesName(vc: Client, id: string): boolean {
  return typeof newNames(vc).get(id) === "string";
}

export function willJoinCluster(vc: Client, podId: string): void {
  joinedClusters(vc).add(podId);
}

/** Whether this run adds a datastore to the datastore cluster. */
export function joinsCluster(vc: Client, podId: string): boolean {
  return joinedClusters(vc).has(podId);
}

export async function fateOfDisk(vc: Client, datastoreId: string, path: string): Promise<DiskFate | undefined> {
  const [fates, prefix, wanted] = [diskFates(vc), `${datastoreId} `, plainPath(path)];
  if (fates.has(prefix + wanted)) return fates.get(prefix + wanted);
  for (const [key, fate] of fates) {
    const noted = key.startsWith(prefix) ? key.slice(prefix.length) : "";
    if (mayBeAliases(noted, wanted) && (await compareFiles(vc, datastoreId, noted, wanted)) === "same") return fate;
  }
  return undefined;
}

export function noteDiskFate(vc: Client, datastoreId: string, path: string, fate: DiskFate): void {
  diskFates(vc).set(`${datastoreId} ${plainPath(path)}`, fate);
}
