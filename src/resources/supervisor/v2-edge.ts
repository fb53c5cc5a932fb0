/** The load balancers of `vsphere_supervisor_v2`. */
import { int, oneOf, string, stringList } from "../../schema/attributes.ts";
import { addressWithPrefix } from "./checks.ts";
import { rangeFields, serviceFields } from "./v2-networks.ts";
import { any, one, optional, sent, some, tagged } from "./v2-request.ts";

export const port = int({ doc: "Its port.", required: true, min: 1, max: 65535 });

export const loginFields = {
  username: string({ doc: "The user to log in as.", required: true }),
  password: string({ doc: "That user's password.", required: true, sensitive: true }),
};

export const caChain = string({ doc: "The certificates that vouch for it, in PEM.", required: true });

const serverFields = { host: string({ doc: "Its address.", required: true }), port };
const controllerFields = { ...loginFields, ca_chain: sent("certificate_authority_chain", caChain) };

const interfaceFields = {
  personas: stringList({ doc: "Its traffic: any of `MANAGEMENT`, `WORKLOAD` and `FRONTEND`.", required: true }),
  network: one("Where it is connected.", {
    network_type: oneOf(["SUPERVISOR_MANAGEMENT", "PRIMARY_WORKLOAD", "DVPG"], {
      doc: "One of the Supervisor's networks, or the port group in `dvpg_network`.",
      required: true,
    }),
    dvpg_network: optional("A port group of its own.", {
      name: string({ doc: "A name for the network.", required: true }),
      network: string({ doc: "The port group's id.", required: true }),
      ipam: oneOf(["STATIC", "DHCP"], { doc: "How it gets addresses.", required: true }),
      ip_config: optional("Its static addresses.", {
        gateway: string({
          doc: "The gateway and prefix, as in `192.0.2.1/24`.",
          required: true,
          check: addressWithPrefix,
        }),
        ip_range: sent("ip_ranges", some("A range of addresses.", rangeFields)),
      }),
    }),
  }),
};

const foundation = optional("The load balancer that comes with vSphere 9.", {
  deployment_target: optional("Its VMs.", {
    availability: oneOf(["ACTIVE_PASSIVE", "SINGLE_NODE"], { doc: "Whether there are two, or one." }),
    deployment_size: oneOf(["SMALL", "MEDIUM", "LARGE", "X_LARGE"], { doc: "Their size." }),
    storage_policy: string({ doc: "The id of their storage policy." }),
    zones: stringList({ doc: "The zones to run them in." }),
  }),
  interface: sent("interfaces", any("A network interface.", interfaceFields)),
  network_services: optional("The services that it uses.", {
    ...serviceFields,
    syslog: optional("Where it sends logs.", {
      endpoint: string({ doc: "The server, as in `tls://logs.example.com:6514`." }),
      ca_cert: sent("certificate_authority_pem", string({ doc: "The certificate that vouches for it, in PEM." })),
    }),
  }),
});

const nsx = optional("NSX's load balancer.", {
  edge_cluster: sent("edge_cluster_ID", string({ doc: "The id of the Edge cluster." })),
  t0_gateway: string({ doc: "The id of the Tier-0 gateway." }),
  routing_mode: oneOf(["ROUTED", "NAT"], { doc: "Whether workloads' addresses are translated." }),
  load_balancer_size: oneOf(["SMALL", "MEDIUM", "LARGE"], { doc: "Its size." }),
  default_ingress_tls_certificate: sent(
    "default_ingress_TLS_certificate",
    string({ doc: "The certificate of ingresses that have none, in PEM." }),
  ),
  egress_ip_range: sent("egress_IP_ranges", any("Addresses for traffic that leaves.", rangeFields)),
});

const nsxAdvanced = sent(
  { finish: ({ host, port: number, ...rest }) => ({ server: { host, port: number }, ...rest }) },
  optional("The controller of an Avi load balancer.", {
    ...serverFields,
    ...controllerFields,
    cloud_name: string({ doc: "The cloud to use." }),
  }),
);

const haproxy = optional("An HAProxy load balancer.", {
  server: sent("servers", some("An endpoint of its Data Plane API.", serverFields)),
  ...controllerFields,
});

export const edge = sent(
  tagged("provider", {
    nsx_advanced: "NSX_ADVANCED",
    nsx: "NSX",
    haproxy: "HAPROXY",
    foundation: "VSPHERE_FOUNDATION",
  }),
  one("How traffic enters and leaves.", {
    id: string({ doc: "A name for the edge." }),
    lb_address_range: sent("load_balancer_address_ranges", any("Addresses for load balancers.", rangeFields)),
    foundation,
    haproxy,
    nsx,
    nsx_advanced: nsxAdvanced,
  }),
);
