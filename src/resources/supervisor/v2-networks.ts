/** The networks of `vsphere_supervisor_v2`. */
import { bool, int, oneOf, string, stringList } from "../../schema/attributes.ts";
import { addressWithPrefix, ipv4 } from "./checks.ts";
import { cidrFields } from "./supervisor-fields.ts";
import { any, one, optional, sent, some, tagged } from "./v2-request.ts";

export const rangeFields = {
  address: string({ doc: "The first address.", required: true, check: ipv4 }),
  count: int({ doc: "How many addresses.", required: true, min: 1 }),
};

export const serviceFields = {
  dns: optional("Name resolution.", {
    servers: stringList({ doc: "The DNS servers' addresses.", required: true }),
    search_domains: stringList({ doc: "The domains to search.", required: true }),
  }),
  ntp: optional("Time keeping.", { servers: stringList({ doc: "The NTP servers.", required: true }) }),
};

const addressing = {
  network: string({ doc: "A name for the network." }),
  services: optional("The network's services.", serviceFields),
  ip_management: sent(
    { finish: (part) => ({ dhcp_enabled: false, ...part }) },
    optional("How addresses are given out.", {
      dhcp_enabled: bool({ doc: "Whether DHCP gives them out." }),
      gateway_address: string({ doc: "The gateway and prefix, as in `192.0.2.1/24`.", check: addressWithPrefix }),
      ip_assignment: sent(
        { key: "ip_assignments", finish: (part) => ({ ranges: [], ...part }) },
        any("The addresses for one use.", {
          assignee: oneOf(["POD", "NODE", "SERVICE"], { doc: "What gets them." }),
          range: sent("ranges", any("A range of addresses.", rangeFields)),
        }),
      ),
    }),
  ),
};

export const managementNetwork = one("The network that reaches vCenter and the hosts.", {
  ...addressing,
  floating_ip: sent("floating_IP_address", string({ doc: "The address that the leading node takes, with DHCP." })),
  backing: sent(
    {
      finish: ({ network, segments }) =>
        segments
          ? { backing: "NETWORK_SEGMENT", network_segment: { networks: segments } }
          : { backing: "NETWORK", network },
    },
    one("Where it is connected.", {
      network: string({ doc: "The id of one port group.", conflicts: ["segments"] }),
      segments: stringList({ doc: "The ids of port groups that form one layer 2 segment." }),
    }),
  ),
  proxy: optional("How the Supervisor reaches the internet.", {
    settings_source: sent(
      "proxy_settings_source",
      oneOf(["VC_INHERITED", "CLUSTER_CONFIGURED", "NONE"], { doc: "Whose proxy settings apply.", required: true }),
    ),
    http_config: sent("http_proxy_config", string({ doc: "The URL of the proxy for HTTP.", sensitive: true })),
    https_config: sent("https_proxy_config", string({ doc: "The URL of the proxy for HTTPS.", sensitive: true })),
    no_proxy_config: stringList({ doc: "The hosts and networks to reach directly." }),
    tls_root_ca_bundle: string({ doc: "The proxy's root certificates, in PEM." }),
  }),
});

export const workloadNetwork = sent(
  tagged("network_type", { vsphere: "VSPHERE", nsx: "NSXT", nsx_vpc: "NSX_VPC" }),
  one("The workloads' network. It needs one of `vsphere`, `nsx` and `nsx_vpc`.", {
    ...addressing,
    vsphere: {
      ...optional("A distributed port group.", { dvpg: string({ doc: "The port group's id.", required: true }) }),
      conflicts: ["nsx", "nsx_vpc"],
    },
    nsx: {
      ...optional("NSX segments.", {
        dvs: string({ doc: "The UUID of the distributed switch.", required: true }),
        namespace_subnet_prefix: int({ doc: "The prefix of each namespace's subnet.", min: 0, max: 32 }),
      }),
      conflicts: ["nsx_vpc"],
    },
    nsx_vpc: optional("NSX virtual private clouds.", {
      nsx_project: string({ doc: "The path of the NSX project." }),
      vpc_connectivity_profile: string({ doc: "The path of the connectivity profile." }),
      default_private_cidr: sent("default_private_cidrs", some("Addresses for private subnets.", cidrFields)),
    }),
  }),
);
