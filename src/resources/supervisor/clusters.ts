/** A Supervisor as its cluster shows it, which works on every release. */
import type { Client } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { refuseIfHolding, unlessGone } from "../shared/removal.ts";
import { at, fetchObject, isRestError, MANAGEMENT, type Progress } from "./service.ts";

export const CLUSTERS = `${MANAGEMENT}/clusters`;
export const SIZES = ["TINY", "SMALL", "MEDIUM", "LARGE"] as const;
export const SUPERVISOR_MINUTES = 180;

export interface Cidr {
  address: string;
  prefix: number;
}

export interface ClusterInfo extends Progress {
  size_hint?: string;
  service_cidr: Cidr;
  master_dns?: string[];
  worker_dns?: string[];
  master_dns_search_domains?: string[];
  master_ntp_servers?: string[];
  workload_ntp_servers?: string[];
  master_storage_policy?: string;
  default_kubernetes_service_content_library?: string;
  master_management_network?: {
    network: string;
    address_range?: { starting_address: string; address_count: number; subnet_mask: string; gateway: string };
  };
  ncp_cluster_network_info?: {
    pod_cidrs: Cidr[];
    ingress_cidrs: Cidr[];
    egress_cidrs: Cidr[];
    cluster_distributed_switch: string;
    nsx_edge_cluster: string;
  };
}

export async function findCluster(vc: Client, id: string): Promise<ClusterInfo | undefined> {
  try {
    return await fetchObject(vc, at(CLUSTERS, id));
  } catch (error) {
    // This is the documented answer for a cluster that has no Supervisor.
    if (isRestError(error, "unsupported")) return undefined;
    throw error;
  }
}

export interface NamespaceSummary {
  namespace: string;
  config_status: string;
  cluster?: string;
  supervisor?: string;
}

/** Where the Supervisor's services run. Empty before vCenter 7.0.3, which has no such list. */
async function serviceNamespaces(vc: Client, cluster: string): Promise<(string | undefined)[]> {
  const path = `${at(CLUSTERS, cluster)}/supervisor-services`;
  const services = (await fetchObject<{ supervisor_service: string }[]>(vc, path)) ?? [];
  const details = services.map((it) =>
    fetchObject<{ service_namespace?: string }>(vc, at(path, it.supervisor_service)),
  );
  return (await Promise.all(details)).map((it) => it?.service_namespace);
}

/** The namespaces of the Supervisor's own services go with it. */
export async function refuseIfHoldingNamespaces(
  vc: Client,
  cluster: string,
  namespaces: NamespaceSummary[],
): Promise<void> {
  const names = namespaces
    .filter((it) => it.config_status !== "REMOVING" && !/^(vmware-system-|svc-.+-domain-c\d+$)/.test(it.namespace))
    .map((it) => it.namespace);
  // Newer services end in random letters, so only the server can tell svc-tkg-x7k2p from a user's svc-shop-stage.
  const ofServices = names.some((name) => name.startsWith("svc-")) ? await serviceNamespaces(vc, cluster) : [];
  refuseIfHolding(names.filter((name) => !ofServices.includes(name)));
}

export async function disable(cluster: string, { gate }: Context): Promise<void> {
  await unlessGone(gate.rest.post(`${at(CLUSTERS, cluster)}?action=disable`));
}
