import { ArgumentError, type Path, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, type MoRef, moRef } from "../../../vsphere/index.ts";
import { findLibraryImages, type Image } from "../devices/library-iso.ts";
import { findPciBackings, type PciBacking } from "../devices/pci.ts";
import { findLuns, type Luns } from "../disks/raw.ts";
import type { Vm } from "../fields.ts";
import { type Network, networkById } from "../nics/networks.ts";
import { findEvcMasks } from "../settings/evc.ts";
import { computeResourceOf, type Datastore, datastoreById, membersOfPod, type Pool, poolById } from "./lookups.ts";
import { checkPolicies } from "./policy.ts";

/** The objects that a VM's ids name. Looking them all up first is what keeps a bad id from half-changing a VM. */
export interface Targets {
  pool: Pool | undefined;
  host: MoRef | undefined;
  /** Where the VM's files go, when they are being placed or moved. */
  home: Datastore | undefined;
  /** Where Storage DRS puts new disks. */
  newDisks?: Datastore | undefined;
  podMembers: ReadonlySet<string>;
  datastores: ReadonlyMap<string, Datastore>;
  networks: ReadonlyMap<string, Network>;
  /** The library images to mount, by item id. */
  images: ReadonlyMap<string, Image>;
  luns: Luns;
  /** The host devices to add. */
  pci: PciBacking[];
  /** Set when the EVC mode changes. */
  evcMasks: vim.HostFeatureMask[] | undefined;
}

type Reference = [Path, string | null];

function missing(path: Path, what: string, id: string): ArgumentError {
  const source = `vsphere_${what.replaceAll(" ", "_")}`;
  return new ArgumentError(
    path,
    `no ${what} has the id ${JSON.stringify(id)}. Take the id from a ${source} data source.`,
  );
}

/** An id that the prior state holds too may have lost its object; that matters only once something needs it. */
async function findAll<T>(
  what: string,
  wanted: Reference[],
  stored: Reference[],
  find: (id: string) => Promise<T | undefined>,
): Promise<Map<string, T>> {
  const found = new Map<string, T>();
  const results = await Promise.all(wanted.map(([, id]) => (id ? find(id) : undefined)));
  for (const [index, [path, id]] of wanted.entries()) {
    const result = results[index];
    if (id && result) found.set(id, result);
    else if (id && !stored.some(([, storedId]) => storedId === id)) throw missing(path, what, id);
  }
  return found;
}

function datastoreReferences(vm: Vm | null): Reference[] {
  if (!vm) return [];
  const devices = (["disk", "cdrom", "serial_port"] as const).flatMap((block) =>
    vm[block].map((device, index): Reference => [[block, index, "datastore_id"], device.datastore_id]),
  );
  return [[["datastore_id"], vm.datastore_id], ...devices];
}

function networkReferences(vm: Vm | null): Reference[] {
  return (vm?.network_interface ?? []).map((nic, index) => [
    ["network_interface", index, "network_id"],
    nic.network_id,
  ]);
}

/** During planning, `wanted` holds null for each id that is not known yet. */
export async function findTargets(vc: Client, wanted: Vm, prior: Vm | null): Promise<Targets> {
  const podId = wanted.datastore_cluster_id;
  const [compute, datastores, networks, members, evcMasks, images] = await Promise.all([
    findCompute(vc, wanted, prior),
    findAll("datastore", datastoreReferences(wanted), datastoreReferences(prior), (id) => datastoreById(vc, id)),
    findAll("network", networkReferences(wanted), networkReferences(prior), (id) => networkById(vc, id)),
    podId ? membersOfPod(vc, podId) : [],
    (wanted.evc_mode || "") === (prior?.evc_mode || "") ? undefined : findEvcMasks(vc, wanted.evc_mode),
    findLibraryImages(vc, wanted, prior),
    checkPolicies(vc, wanted, prior),
  ]);
  if (!members) throw missing(["datastore_cluster_id"], "datastore cluster", podId ?? "");

  const home = wanted.datastore_id === prior?.datastore_id ? undefined : datastores.get(wanted.datastore_id ?? "");
  const luns = await findLuns(vc, wanted, prior, compute.pool, compute.host);
  return {
    ...compute,
    luns,
    home,
    podMembers: new Set(members.map(({ value }) => value)),
    datastores,
    networks,
    evcMasks,
    images,
  };
}

async function findCompute(vc: Client, wanted: Vm, prior: Vm | null): Promise<Pick<Targets, "pool" | "host" | "pci">> {
  const { resource_pool_id: poolId, host_system_id: hostId, datacenter_id: datacenterId } = wanted;
  const pool = poolId ? await poolById(vc, poolId) : undefined;
  if (poolId && !pool) throw missing(["resource_pool_id"], "resource pool", poolId);
  if (pool && datacenterId && datacenterId !== pool.datacenter.value) {
    throw new ArgumentError(
      "datacenter_id",
      `the resource pool is in ${pool.datacenter.value}, not ${datacenterId}. Correct or remove it.`,
    );
  }
  const host = hostId ? moRef("HostSystem", hostId) : undefined;
  const added = (wanted.pci_device_id ?? []).filter((id) => !prior?.pci_device_id?.includes(id));
  const settled = hostId === prior?.host_system_id && poolId === prior.resource_pool_id && added.length === 0;
  if (!pool || !host || settled) return { pool, host, pci: [] };

  const { hosts, browser } = await computeResourceOf(vc, pool);
  if (!hosts.some(({ value }) => value === hostId)) {
    const choices = quoteAll(hosts.map(({ value }) => value));
    throw new ArgumentError(
      "host_system_id",
      `${JSON.stringify(hostId)} is not a host of the resource pool. Its hosts are ${choices}.`,
    );
  }
  return { pool, host, pci: browser && added.length > 0 ? await findPciBackings(vc, browser, host, added) : [] };
}
