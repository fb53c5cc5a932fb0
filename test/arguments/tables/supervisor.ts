import { listPolicies } from "../../../src/vsphere/policies.ts";
import type { Tables } from "../table.ts";

const MANAGEMENT = "/api/vcenter/namespace-management";
const NAMESPACES = "/api/vcenter/namespaces/instances";
const ZONES = "/api/vcenter/consumption-domains/zones";
const ADDRESSES = ["192.0.2.0", "198.51.100.0"];
const each = (values) => values.map((value) => [value]);

async function offers(bench) {
  const storage_backing = [bench.datastores[0]];
  return {
    policies: (await listPolicies(bench.other)).slice(0, 2).map(({ id }) => id),
    libraries: await bench.pair("content_library", (name) => ({ name, storage_backing })),
    classes: await bench.pair("virtual_machine_class", (name) => ({ name, cpus: 2, memory: 2048 })),
  };
}

const least = (bench, name, cluster) => ({
  name,
  cluster,
  control_plane: [{ network: [{ backing: [{ network: bench.networks[0] }] }] }],
  workloads: [{ network: [{ vsphere: [{ dvpg: bench.networks[1] }] }], edge: [{}], kube_api_server_options: [{}] }],
});

export const supervisor: Tables = {
  virtual_machine_class: ({ other }) => ({
    look: ({ name }) => other.rest.get(`${MANAGEMENT}/virtual-machine-classes/${name}`),
    hints: { vgpu_devices: { with: { memory_reservation: 100 } } },
  }),
  zone: async (bench) => ({
    look: ({ name }) =>
      Promise.all([ZONES, `${ZONES}/cluster/${name}/associations`].map((path) => bench.other.rest.get(path))),
    hints: { cluster_ids: each(await bench.clusters()) },
  }),
  async namespace(bench) {
    const { policies, libraries, classes } = await offers(bench);
    const clusters = await bench.clusters();
    return {
      look: ({ name }) => bench.other.rest.get(`${NAMESPACES}/v2/${name}`),
      hints: {
        supervisor: await bench.pair("supervisor_v2", (name, index) => least(bench, name, clusters[index])),
        storage_policies: each(policies),
        vm_service: [{ vm_classes: [classes[0]] }],
        "*.content_libraries": each(libraries),
        "*.vm_classes": each(classes),
      },
    };
  },
  async supervisor(bench) {
    const { policies, libraries, classes } = await offers(bench);
    const clusters = await bench.clusters();
    const get = (path) => bench.other.rest.get(path).catch(() => undefined);
    return {
      look: () => Promise.all(clusters.map((id) => get(`${MANAGEMENT}/clusters/${id}`))),
      hints: {
        cluster: clusters,
        dvs_uuid: await bench.pair("distributed_virtual_switch", (name) => ({ name, datacenter_id: bench.datacenter })),
        storage_policy: policies,
        content_library: libraries,
        "*address *.gateway": ADDRESSES,
        "*.subnet_mask": ["255.255.255.0", "255.255.0.0"],
        "*.prefix": [24, 25],
        "*.address_count": [5, 6],
        "namespace*": { look: () => Promise.all(["name-1", "name-2"].map((name) => get(`${NAMESPACES}/${name}`))) },
        "*.content_libraries": each(libraries),
        "*.vm_classes": each(classes),
      },
    };
  },
  async supervisor_v2(bench) {
    const { policies } = await offers(bench);
    const [clusters, zoned] = [await bench.clusters(), await bench.clusters()];
    const zones = await bench.pair("zone", (name, index) => ({ name, cluster_ids: [zoned[index]] }));
    const { cluster, control_plane, workloads } = least(bench, "", clusters[0]);
    const orElse = (instead) => (value) => (value ? {} : instead);
    const NETWORK = "workloads.network";
    return {
      look: ({ id }) =>
        Promise.all(
          ["summary", "topology"].map((part) => bench.other.rest.get(`${MANAGEMENT}/supervisors/${id}/${part}`)),
        ),
      base: { cluster, control_plane, workloads },
      hints: {
        cluster: { values: clusters, along: orElse({ zones: [zones[0]] }) },
        zones: { values: each(zones), along: orElse({ cluster }) },
        // vCenter gives back next to nothing of what a Supervisor was enabled with.
        "control_plane.* workloads.*": { request: /action=enable_on_compute_cluster (.*)/s },
        "*storage_policy": policies,
        "*.personas": each(["FRONTEND", "WORKLOAD"]),
        "*.resource_naming_strategy": ["FROM_ITEM_ID", "PREFER_ITEM_SOURCE_ID"],
        "*.address": ADDRESSES,
        "*.gateway_address *.gateway": ["192.0.2.1/24", "192.0.2.2/24"],
        [`${NETWORK}.vsphere`]: { along: orElse({ [`${NETWORK}.nsx.dvs`]: "switch" }) },
        [`${NETWORK}.nsx ${NETWORK}.nsx_vpc`]: { along: orElse({ [NETWORK]: workloads[0].network }) },
        timeouts: {
          values: [{ create: "0.001s" }],
          // It is still being configured at the first look.
          steers: (it, config) => it.succeeds(config),
        },
      },
    };
  },
};
