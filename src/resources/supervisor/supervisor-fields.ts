import { block, int, oneOf, string, stringList } from "../../schema/attributes.ts";
import type { Block } from "../../schema/fields.ts";
import { fieldsOf } from "../../schema/mapping.ts";
import { notBlank } from "../shared/checks.ts";
import { dnsLabel, ipv4 } from "./checks.ts";
import { type ClusterInfo, SIZES } from "./clusters.ts";
import { vmServiceFields } from "./namespaces.ts";

interface Spec extends ClusterInfo {
  master_DNS: string[];
  worker_DNS: string[];
  master_DNS_search_domains: string[];
  master_NTP_servers: string[];
}

const field = fieldsOf<ClusterInfo, Spec>();
const FIXED = "A change is refused, since only a new Supervisor could have another.";
const REQUIRED = { required: true } as const;
const ID = { required: true, check: notBlank } as const;

export const cidrFields = {
  address: string({ doc: "The network's address.", required: true, check: ipv4 }),
  prefix: int({ doc: "The length of its prefix.", required: true, min: 0, max: 32 }),
};

function growingCidrs(doc: string): Block<typeof cidrFields> {
  return block({
    doc: `${doc} More can be added; removing one is refused.`,
    change: "add only",
    min: 1,
    fields: cidrFields,
  });
}

/** What vSphere cannot change. Replacing a Supervisor deletes its workloads, so that is never planned unasked. */
export const fixedFields = {
  cluster: string({ doc: `The id of the cluster to enable. ${FIXED}`, change: "refused", ...ID }),
  dvs_uuid: string({ doc: `The UUID of the cluster's distributed switch. ${FIXED}`, change: "refused", ...ID }),
  edge_cluster: string({ doc: `The id of the NSX Edge cluster. ${FIXED}`, change: "refused", ...ID }),
  service_cidr: block({
    doc: `Addresses for Kubernetes services. ${FIXED}`,
    change: "refused",
    min: 1,
    max: 1,
    fields: cidrFields,
  }),
  management_network: block({
    doc: `The network of the control plane's VMs. ${FIXED}`,
    change: "refused",
    min: 1,
    max: 1,
    fields: {
      network: string({ doc: "The id of the port group.", ...ID }),
      starting_address: string({ doc: "The first of their addresses.", required: true, check: ipv4 }),
      address_count: int({ doc: "How many addresses they may take.", required: true, min: 1 }),
      subnet_mask: string({ doc: "The network's mask.", required: true, check: ipv4 }),
      gateway: string({ doc: "The network's gateway.", required: true, check: ipv4 }),
    },
  }),
};

export const rangeFields = {
  pod_cidr: growingCidrs("Addresses for pods."),
  ingress_cidr: growingCidrs("Addresses for ingresses and load balancers."),
  egress_cidr: growingCidrs("Addresses for traffic that leaves the Supervisor."),
};

export const settingFields = {
  sizing_hint: oneOf(SIZES, { doc: "The size of the control plane's VMs.", ...REQUIRED, api: field("size_hint") }),
  storage_policy: string({
    doc: "The id of the policy for the control plane, ephemeral disks and images.",
    ...ID,
    api: field("master_storage_policy"),
  }),
  content_library: string({
    doc: "The id of the library of Kubernetes releases.",
    ...ID,
    api: field("default_kubernetes_service_content_library"),
  }),
  main_dns: stringList({
    doc: "The control plane's DNS servers.",
    ...REQUIRED,
    api: field("master_dns", "master_DNS"),
  }),
  worker_dns: stringList({ doc: "The workers' DNS servers.", ...REQUIRED, api: field("worker_dns", "worker_DNS") }),
  search_domains: stringList({
    doc: "The control plane's DNS search domains.",
    ...REQUIRED,
    api: field("master_dns_search_domains", "master_DNS_search_domains"),
  }),
  main_ntp: stringList({
    doc: "The control plane's NTP servers.",
    ...REQUIRED,
    api: field("master_ntp_servers", "master_NTP_servers"),
  }),
  worker_ntp: stringList({ doc: "The workloads' NTP servers.", ...REQUIRED, api: field("workload_ntp_servers") }),
};

export const fields = {
  ...fixedFields,
  ...rangeFields,
  ...settingFields,
  namespace: block({
    doc: "A namespace. Dropping the block deletes it, unless it uses memory or storage. Other namespaces are left alone.",
    privileges: ["Namespaces.Configure"],
    nesting: "set",
    fields: { name: string({ doc: "Its name.", required: true, check: dnsLabel }), ...vmServiceFields },
  }),
};
