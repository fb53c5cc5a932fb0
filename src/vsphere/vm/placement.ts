import type { DatastoreCapability } from "../generated/vim.ts";
import { type Client, type MoRef, moRef } from "../index.ts";
import { datacenterOf, unescapeName } from "../inventory.ts";

export interface Datastore {
  ref: MoRef;
  name: string;
  /** The datastore cluster that it belongs to. */
  pod?: string | undefined;
}

export interface Pool {
  ref: MoRef;
  /** The cluster or standalone host. */
  owner: MoRef;
  datacenter: MoRef;
}

export function datastoreById(vc: Client, id: string): Promise<Datastore | undefined> {
  return vc.layout(`datastore:${id}`, async () => {
    const found = await vc.read("Datastore", id, ["name", "parent"]);
    const pod = found?.parent?.type === "StoragePod" ? found.parent.value : undefined;
    return found && { ref: moRef("Datastore", id), name: unescapeName(found.name ?? ""), pod };
  });
}

interface DatastoreTraits {
  /** Such as "VMFS", "NFS41" or "vsan". */
  type: string;
  url: string | undefined;
  capability: DatastoreCapability | undefined;
}

export function traitsOf(vc: Client, id: string): Promise<DatastoreTraits | undefined> {
  return vc.layout(`traits:${id}`, async () => {
    const paths = ["summary.type", "summary.url", "capability"] as const;
    const found = await vc.read("Datastore", id, paths, { tolerateForbidden: true });
    return found && { type: found["summary.type"] ?? "", url: found["summary.url"], capability: found.capability };
  });
}

/** Why the datastore takes no notice of the format that a disk asks for, if it takes none. */
export async function whyFormatIsFixed(vc: Client, id: string): Promise<string | undefined> {
  const { type = "", capability } = (await traitsOf(vc, id)) ?? {};
  if (type.startsWith("vsan")) return "On vSAN, the space that the storage policy reserves decides the format.";
  const isThinOnly = type.startsWith("NFS") && capability?.perFileThinProvisioningSupported === false;
  return isThinOnly ? "Its NFS datastore holds only thin disks." : undefined;
}

export function poolById(vc: Client, id: string): Promise<Pool | undefined> {
  return vc.layout(`pool:${id}`, async () => {
    const plain = /^(resgroup-\d|ha-root-pool|pool\d)/.test(id);
    for (const type of plain ? (["ResourcePool"] as const) : (["VirtualApp", "ResourcePool"] as const)) {
      const owner = (await vc.read(type, id, ["owner"]))?.owner;
      if (owner) return { ref: moRef(type, id), owner, datacenter: (await datacenterOf(vc, owner)).ref };
    }
    return undefined;
  });
}

export function computeResourceOf(
  vc: Client,
  { owner }: Pool,
): Promise<{ hosts: MoRef[]; browser: MoRef | undefined }> {
  return vc.layout(`compute resource:${owner.value}`, async () => {
    const found = await vc.read(owner.type as "ComputeResource", owner.value, ["host", "environmentBrowser"]);
    return { hosts: found?.host ?? [], browser: found?.environmentBrowser };
  });
}

export function membersOfPod(vc: Client, id: string): Promise<MoRef[] | undefined> {
  return vc.layout(`pod:${id}`, async () => {
    const pod = await vc.read("StoragePod", id, ["childEntity"]);
    return pod && (pod.childEntity ?? []);
  });
}

/** A template is in no pool. This is the one at the root of its host's cluster. */
export async function rootPoolOf(vc: Client, { host }: { host: MoRef | undefined }): Promise<MoRef | undefined> {
  const owner = host && (await vc.read("HostSystem", host.value, ["parent"]))?.parent;
  return owner && (await vc.read(owner.type as "ComputeResource", owner.value, ["resourcePool"]))?.resourcePool;
}
