import type { Tables } from "../table.ts";

async function poolHints(bench, type) {
  const parent_resource_pool_id = bench.placement.resource_pool_id;
  const shares = (kind) => ({
    [`${kind}_shares`]: { with: { [`${kind}_share_level`]: "custom" } },
  });
  return {
    parent_resource_pool_id: await bench.pair("resource_pool", (name) => ({ name, parent_resource_pool_id })),
    ...shares("cpu"),
    ...shares("memory"),
    ...(await bench.labels(type)),
  };
}

const KEYS = ["11111-BBBBB-CCCCC-DDDDD-EEEEE", "22222-BBBBB-CCCCC-DDDDD-EEEEE"];
const connectionSpec = (element) => new RegExp(`<hostName>.*?(<${element}>.*?<|$)`, "s");

export const compute: Tables = {
  resource_pool: async (bench) => ({
    look: bench.object,
    hints: {
      ...(await poolHints(bench, "ResourcePool")),
      scale_descendants_shares: ["scaleCpuAndMemoryShares", "disabled"],
    },
  }),
  vapp_container: async (bench) => ({
    look: bench.object,
    hints: { ...(await poolHints(bench, "VirtualApp")), parent_folder_id: await bench.folders("vm", "id") },
  }),
  async vapp_entity(bench) {
    const parent_resource_pool_id = bench.placement.resource_pool_id;
    const vApps = await bench.pair("vapp_container", (name) => ({ name, parent_resource_pool_id }));
    const membersOf = async (id) => (await bench.vms({ resource_pool_id: id })).map(({ moid }) => moid);
    const members = [await membersOf(vApps[0]), await membersOf(vApps[1])];
    const { tags, custom_attributes } = await bench.labels("VirtualApp");
    return {
      remembers: true,
      async look({ container_id, target_id }) {
        const { entityConfig } = (await bench.sandbox.object(container_id)).vAppConfig;
        return entityConfig.find(({ key, startDelay }) => key.value === target_id && startDelay !== undefined);
      },
      hints: {
        container_id: { values: vApps, along: (id) => ({ target_id: members[vApps.indexOf(id)][0] }) },
        target_id: members[0],
        tags: { ...tags, warns: /tags has no effect/ },
        custom_attributes: { ...custom_attributes, warns: /custom_attributes has no effect/ },
      },
    };
  },
  async host(bench) {
    const { other, content, datacenter } = bench;
    for (const license_key of KEYS) await bench.make("license", { license_key });
    const { licenseAssignmentManager } = await bench.sandbox.object(content.licenseManager.value);
    const licenses = { type: licenseAssignmentManager.type, value: licenseAssignmentManager.value };
    const paths = ["parent", "runtime", "config.lockdownMode", "config.service", "config.dateTimeInfo"];
    const clusters = await bench.clusters();
    const datacenters = await bench.datacenters();
    const ancestor = async (id) => {
      const { parent } = await bench.sandbox.object(id);
      return parent.type === "Datacenter" ? parent.value : ancestor(parent.value);
    };
    return {
      look: ({ id }) => other.read("HostSystem", id, paths),
      base: { datacenter },
      hints: {
        hostname: { request: /<hostName>.*?</ },
        username: { request: connectionSpec("userName") },
        password: { request: connectionSpec("password") },
        thumbprint: { request: connectionSpec("sslThumbprint"), values: ["AA:01", "AA:02"] },
        force: {
          steers: (it, config) => it.reach(config).then(() => bench.lastSent(connectionSpec("force"))),
        },
        datacenter: { values: datacenters, look: ({ id }) => ancestor(id), stays: "A host must be somewhere." },
        cluster: clusters,
        connected: { alone: true },
        cluster_managed: {
          async steers(it, config) {
            await it.reach(config);
            const host = [{ type: "HostSystem", value: it.state().id }];
            await other.unguarded.vim.task(
              "MoveInto_Task",
              { type: "ClusterComputeResource", value: clusters[0] },
              { host },
            );
            await it.plan(config, { refresh: true });
            await it.apply();
            return it.state().cluster;
          },
        },
        license: { values: KEYS, look: ({ id }) => other.call("QueryAssignedLicenses", licenses, { entityId: id }) },
        services: [{ ntpd: [{ policy: "on" }] }, { ntpd: [{ policy: "automatic" }] }],
        "services.ntpd": { values: [{ policy: "on" }, { policy: "automatic" }], stays: "The service is left alone." },
        ...(await bench.labels("HostSystem")),
      },
    };
  },
};
