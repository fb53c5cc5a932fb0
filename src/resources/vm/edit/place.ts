import { isDeepStrictEqual } from "node:util";
import type { Path } from "../../../schema/diagnostics.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, moRef } from "../../../vsphere/index.ts";
import { rootProblem, Spellings, type StoredFile } from "../../../vsphere/vm/datastore-paths.ts";
import type { Datastore, Pool } from "../../../vsphere/vm/placement.ts";
import { computeResourceOf, datastoreById, membersOfPod, poolById } from "../../../vsphere/vm/placement.ts";

/** Where a VM's ids put it. Looking everything up first is what keeps a bad id from half-changing a VM. */
export interface Place {
  pool: Pool | undefined;
  host: MoRef | undefined;
  /** Where the VM's files go, when they are being placed or moved. */
  home: Datastore | undefined;
  /** Where Storage DRS puts new disks. */
  newDisks?: Datastore | undefined;
  podMembers: ReadonlySet<string>;
  /** Those of every `datastore_id`, in any block. */
  datastores: ReadonlyMap<string, Datastore>;
  /** Of the files that blocks newly name. */
  spellings: Spellings;
}

type Placed = Record<
  "resource_pool_id" | "host_system_id" | "datacenter_id" | "datastore_id" | "datastore_cluster_id",
  string | null
>;

type Reference = [Path, string | null];

function missing(path: Path, what: string, id: string): ArgumentError {
  const source = `vsphere_${what.replaceAll(" ", "_")}`;
  return new ArgumentError(
    path,
    `no ${what} has the id ${JSON.stringify(id)}. Take the id from a ${source} data source.`,
  );
}

/** The arguments of that name, on the VM and in its blocks. */
export function referencesTo(name: string, vm: object | null): Reference[] {
  return Object.entries(vm ?? {}).flatMap(([key, value]): Reference[] => {
    if (key === name) return [[[name], value]];
    return Array.isArray(value)
      ? value.flatMap((it, index): Reference[] => (it?.[name] ? [[[key, index, name], it[name]]] : []))
      : [];
  });
}

/** An id that the prior state holds too may have lost its object; that matters only once something needs it. */
export async function findAll<T>(
  what: string,
  wanted: object,
  prior: object | null,
  find: (id: string) => Promise<T | undefined>,
): Promise<Map<string, T>> {
  const [references, stored] = [referencesTo(`${what}_id`, wanted), referencesTo(`${what}_id`, prior)];
  const found = new Map<string, T>();
  const results = await Promise.all(references.map(([, id]) => (id ? find(id) : undefined)));
  for (const [index, [path, id]] of references.entries()) {
    const result = results[index];
    if (id && result) found.set(id, result);
    else if (id && !stored.some(([, storedId]) => storedId === id)) throw missing(path, what, id);
  }
  return found;
}

function filesOf(vm: Placed | null): [Path, StoredFile][] {
  return referencesTo("path", vm).flatMap(([at, path]): [Path, StoredFile][] => {
    const block = (vm as unknown as Record<string, StoredFile[]>)[String(at[0])]?.[Number(at[1])];
    return block ? [[at, { path, datastore_id: block.datastore_id }]] : [];
  });
}

async function spellNewFiles(vc: Client, wanted: Placed, prior: Placed | null): Promise<Spellings> {
  const stored = filesOf(prior).map(([, file]) => file);
  const added = filesOf(wanted).filter(([, file]) => !stored.some((it) => isDeepStrictEqual(it, file)));
  for (const [at, { datastore_id: id, path }] of added) {
    const problem = id && path && (await rootProblem(vc, id, path));
    if (problem) throw new ArgumentError(at, problem);
  }
  return Spellings.of(
    vc,
    added.map(([, file]) => file),
  );
}

export async function findPlace(vc: Client, wanted: Placed, prior: Placed | null): Promise<Place> {
  const podId = wanted.datastore_cluster_id;
  const [compute, datastores, members, spellings] = await Promise.all([
    findCompute(vc, wanted, prior),
    findAll("datastore", wanted, prior, (id) => datastoreById(vc, id)),
    podId ? membersOfPod(vc, podId) : [],
    spellNewFiles(vc, wanted, prior),
  ]);
  if (!members) throw missing(["datastore_cluster_id"], "datastore cluster", podId ?? "");
  const home = wanted.datastore_id === prior?.datastore_id ? undefined : datastores.get(wanted.datastore_id ?? "");
  return { ...compute, home, podMembers: new Set(members.map(({ value }) => value)), datastores, spellings };
}

async function findCompute(vc: Client, wanted: Placed, prior: Placed | null): Promise<Pick<Place, "pool" | "host">> {
  const { resource_pool_id: poolId, host_system_id: hostId, datacenter_id: datacenterId } = wanted;
  const pool = poolId ? await poolById(vc, poolId) : undefined;
  if (poolId && !pool) throw missing(["resource_pool_id"], "resource pool", poolId);
  if (pool && datacenterId && datacenterId !== pool.datacenter.value)
    throw new ArgumentError(
      "datacenter_id",
      `the resource pool is in ${pool.datacenter.value}, not ${datacenterId}. Correct or remove it.`,
    );
  const host = hostId ? moRef("HostSystem", hostId) : undefined;
  if (!pool || !host || (hostId === prior?.host_system_id && poolId === prior.resource_pool_id)) return { pool, host };
  const hosts = (await computeResourceOf(vc, pool)).hosts.map(({ value }) => value);
  if (hosts.includes(host.value)) return { pool, host };
  throw new ArgumentError(
    "host_system_id",
    `${JSON.stringify(hostId)} is not a host of the resource pool. Its hosts are ${quoteAll(hosts)}.`,
  );
}
