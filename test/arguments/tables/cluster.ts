import type { Tables } from "../table.ts";

const ADMISSION = "ha_admission_control";

const IMAGE = { esx_version: "0.0.1" };
const COMPONENT = { key: "driver", version: "1.0.0" };

const furnished = new WeakMap();

/** The table of something that lies in a cluster's configuration, in the list named `list`. */
function inCluster(list, hintsFor, base) {
  return async (bench) => {
    if (!furnished.has(bench)) furnished.set(bench, furnishedClusters(bench));
    const clusters = await furnished.get(bench);
    const [own] = clusters;
    const ids = clusters.map(({ id }) => id);
    const members = (cluster) =>
      Object.fromEntries(
        Object.entries(hintsFor(cluster))
          .filter(([, it]) => Array.isArray(it))
          .map(([path, [first]]) => [path, first]),
      );
    return {
      look: async () => (await bench.objects(ids)).map(({ configurationEx }) => configurationEx[list]),
      remembers: list !== "rule",
      base,
      hints: {
        compute_cluster_id: { values: ids, along: (id) => members(clusters[ids.indexOf(id)]) },
        ...hintsFor(own),
      },
    };
  };
}

/** Two clusters, each with two hosts, two VMs, and three groups of either. */
async function furnishedClusters(bench) {
  const clusters = [];
  for (const id of await bench.clusters({ drs_enabled: true })) {
    const hosts = await bench.newHosts({ cluster: id });
    const { resourcePool } = await bench.sandbox.object(id);
    const share = { name: id, host_system_ids: hosts, remote_hosts: ["nas.example.test"], remote_path: `/${id}` };
    const place = { resource_pool_id: resourcePool.value, datastore_id: (await bench.make("nas_datastore", share)).id };
    const vms = (await bench.vms(place)).map((vm) => vm.id);
    for (const name of ["a", "b", "c"]) {
      await bench.make("compute_cluster_vm_group", { compute_cluster_id: id, name: `vms-${name}` });
      await bench.make("compute_cluster_host_group", { compute_cluster_id: id, name: `hosts-${name}` });
    }
    clusters.push({ id, hosts, vms });
  }
  return clusters;
}

const vmSets = ({ vms }) => ({ virtual_machine_ids: [vms, vms.slice(1)] });
const oneVm = ({ vms }) => ({ virtual_machine_id: vms });
const HOST_GROUPS = ["hosts-a", "hosts-b"];
/** A rule needs one of the two host groups. */
const hostGroup = (other) => ({ values: HOST_GROUPS, along: (name) => (name ? {} : { [other]: "hosts-c" }) });

export const cluster: Tables = {
  async compute_cluster(bench) {
    const { sandbox, datacenter } = bench;
    const [hosts, witnesses] = [[...(await bench.newHosts()), ...(await bench.newHosts())], await bench.newHosts()];
    await sandbox.control("addVsanDisks", hosts[0]);
    const disks = [0, 1, 2, 3].map((n) => `naa.${hosts[0]}.${n}`);
    const each = (ids) => ids.map((id) => [id]);
    const holding = (count) => ({ host_system_ids: hosts.slice(0, count), force_evacuate_on_destroy: true });
    const vsan = ({ id }) => sandbox.control("vsanConfig", id);
    const policy = (name, more = {}) => ({ with: { [`${ADMISSION}_policy`]: name, ...more } });
    return {
      look: bench.object,
      hints: {
        datacenter_id: [datacenter, ...(await bench.datacenters()).slice(1)],
        folder: await bench.folders("host"),
        evc_mode: ["intel-haswell", "intel-skylake"],
        ...(await bench.labels("ClusterComputeResource")),

        "host_image*": { look: async ({ id }) => (await sandbox.control("clusterSettings", id))?.Image },
        host_image: { values: [IMAGE, { ...IMAGE, component: [COMPONENT] }], stays: "vSphere cannot remove an image." },
        // The sandbox's depot has one image.
        "host_image.esx_version": { values: [IMAGE.esx_version, "9"], refuses: /not in the depot/ },
        "host_image.component": [COMPONENT],
        "host_image.component.*": { needed: true },

        host_system_ids: { values: each(hosts.slice(0, 2)), with: holding(1) },
        host_managed: {
          async steers(it, config) {
            await it.reach({ ...config, host_managed: null, ...holding(1) });
            await it.reach({ ...config, force_evacuate_on_destroy: true });
            const destroyed = await it.succeeds(null);
            if (!destroyed) await it.reach({ ...config, host_managed: null, ...holding(1) });
            return destroyed;
          },
        },
        host_cluster_exit_timeout: {
          async steers(it, config) {
            await it.reach({ ...config, ...holding(1) });
            await it.reach(null);
            return bench.lastSent(/EnterMaintenanceMode_Task.*<timeout>(\d+)/s);
          },
        },
        force_evacuate_on_destroy: {
          async steers(it, config) {
            await it.reach({ ...config, host_system_ids: [hosts[0]] });
            const destroyed = await it.succeeds(null);
            if (!destroyed) await it.reach({ ...config, ...holding(1) });
            return destroyed;
          },
        },

        [`${ADMISSION}_policy proactive_ha_*_remediation`]: { alone: true },
        proactive_ha_moderate_remediation: { with: { proactive_ha_severe_remediation: "MaintenanceMode" } },
        "ha_heartbeat_datastore_ids vsan_remote_datastore_ids": each(bench.datastores),
        [`${ADMISSION}_resource_percentage_cpu ${ADMISSION}_resource_percentage_memory`]: {
          with: { [`${ADMISSION}_resource_percentage_auto_compute`]: false },
        },
        [`${ADMISSION}_slot_policy_use_explicit_size`]: policy("slotPolicy"),
        [`${ADMISSION}_slot_policy_explicit_*`]: policy("slotPolicy", {
          [`${ADMISSION}_slot_policy_use_explicit_size`]: true,
        }),
        [`${ADMISSION}_failover_host_system_ids`]: { ...policy("failoverHosts"), values: each(hosts.slice(0, 2)) },

        "vsan_*": { look: vsan, with: { vsan_enabled: true } },
        vsan_esa_enabled: { with: { vsan_unmap_enabled: true } },
        vsan_dedup_enabled: { with: { vsan_compression_enabled: true } },
        "vsan_verbose_mode_enabled vsan_network_diagnostic_mode_enabled": { with: { vsan_performance_enabled: true } },
        vsan_dit_rekey_interval: { with: { vsan_dit_encryption_enabled: true } },
        "vsan_disk_group*": { with: holding(1), look: () => sandbox.object(`vsanSystem-${hosts[0]}`) },
        vsan_disk_group: [0, 2].map((n) => ({ cache: disks[n], storage: [disks[n + 1]] })),
        "vsan_disk_group.cache": { values: [disks[0], disks[2]], needed: true },
        "vsan_disk_group.storage": { values: each([disks[1], disks[3]]), needed: true },
        "vsan_fault_domains* vsan_stretched_cluster*": {
          with: holding(3),
          look: async (state) => [await vsan(state), (await bench.object(state)).configurationEx.vsanHostConfig],
        },
        vsan_fault_domains: [{ fault_domain: [{ name: "left", host_ids: [hosts[0]] }] }],
        "*.host_ids *.preferred_fault_domain_host_ids": each([hosts[0], hosts[2]]),
        "*.secondary_fault_domain_host_ids": each([hosts[1], hosts[2]]),
        "*.witness_node": witnesses,
      },
    };
  },
  compute_cluster_host_group: inCluster("group", ({ hosts }) => ({ host_system_ids: hosts.map((id) => [id]) })),
  compute_cluster_vm_group: inCluster("group", vmSets),
  compute_cluster_vm_affinity_rule: inCluster("rule", vmSets),
  compute_cluster_vm_anti_affinity_rule: inCluster("rule", vmSets),
  compute_cluster_vm_dependency_rule: inCluster("rule", () => ({
    vm_group_name: ["vms-a", "vms-c"],
    dependency_vm_group_name: ["vms-b", "vms-c"],
  })),
  compute_cluster_vm_host_rule: inCluster(
    "rule",
    () => ({
      vm_group_name: ["vms-a", "vms-b"],
      affinity_host_group_name: hostGroup("anti_affinity_host_group_name"),
      anti_affinity_host_group_name: hostGroup("affinity_host_group_name"),
    }),
    { affinity_host_group_name: "hosts-a" },
  ),
  drs_vm_override: inCluster("drsVmConfig", oneVm),
  ha_vm_override: inCluster("dasVmConfig", oneVm, { ha_vm_monitoring_use_cluster_defaults: false }),
  dpm_host_override: inCluster("dpmHostConfig", ({ hosts }) => ({ host_system_id: hosts })),
  async configuration_profile(bench) {
    const clusters = await bench.clusters({ host_image: [IMAGE] });
    const documents = [1, 2].map((n) => JSON.stringify({ profile: { n } }));
    return {
      look: async ({ cluster_id }) => (await bench.sandbox.control("clusterSettings", cluster_id)).Profile,
      base: { configuration: documents[0] },
      hints: {
        // A cluster never loses its profile, so both soon have the same.
        cluster_id: { values: clusters, request: /settings\/clusters\/([\w-]+)/ },
        reference_host_id: { values: bench.hosts.slice(0, 2), stays: "The copied settings remain." },
        configuration: documents,
      },
    };
  },
  offline_software_depot: ({ other }) => ({
    look: async ({ id }) => (await other.rest.get("/api/esx/settings/depots/offline"))[id],
    hints: { location: ["a", "b"].map((name) => `https://depot.example.test/${name}.zip`) },
  }),
};
