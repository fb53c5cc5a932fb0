import { expect, test } from "vitest";
import { site } from "./site.ts";

const { sandbox, manage } = await site({ awkward: true, apiVersion: "9.0" });
const { cluster, networks } = await sandbox.ids();
const shared = (await sandbox.object(networks[0])).config.distributedVirtualSwitch.value;
const distributed_virtual_switch_uuid = (await sandbox.object(shared)).uuid;

test("a Supervisor is enabled under the field names of VMware's own SDK", async () => {
  const range = [{ address: "203.0.113.10", count: 8 }];
  const nsx = { edge_cluster: "edge", default_ingress_tls_certificate: "pem", egress_ip_range: range };
  await manage("supervisor_v2").converge({
    name: "main",
    cluster,
    control_plane: [{ network: [{ floating_ip: "192.0.2.5", backing: [{ network: networks[0] }] }] }],
    workloads: [
      {
        network: [{ nsx: [{ dvs: distributed_virtual_switch_uuid }] }],
        edge: [{ nsx: [nsx] }],
        kube_api_server_options: [{}],
      },
    ],
  });
  const { body } = (await sandbox.requests()).find(({ method }) => method.includes("enable_on_compute_cluster"));
  expect(JSON.parse(body)).toMatchObject({
    control_plane: { network: { floating_IP_address: "192.0.2.5" } },
    workloads: {
      edge: { nsx: { edge_cluster_ID: "edge", default_ingress_TLS_certificate: "pem", egress_IP_ranges: range } },
      kube_API_server_options: {},
    },
  });
});
