import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { lifecycle } from "../support/lifecycle.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const CLUSTER = "domain-c33";
const CLUSTER_PATH = "/DC0/host/DC0_C0";
const HOSTS = ["host-42", "host-52", "host-62"];
const list = JSON.stringify;
const ref = (value) => ({ value });

async function lab(options) {
  const sandbox = await startSandbox(options);
  onTestFinished(() => sandbox.stop());
  const idOf = async (type, name) =>
    (await sandbox.govc("find", "-i", "/", "-type", type, "-name", name)).trim().split(":")[1];
  const [datacenter, standalone] = await Promise.all([idOf("d", "DC0"), idOf("h", "DC0_H0")]);
  const configuration = async (id = CLUSTER) => (await sandbox.object(id))?.configurationEx;
  const cluster = (body) =>
    `resource "vsphere_compute_cluster" "c" {\nname = "c"\ndatacenter_id = "${datacenter}"\n${body}\n}\n`;
  return { sandbox, datacenter, standalone, configuration, cluster };
}

async function addVms(sandbox, count) {
  const vms = await Promise.all((await sandbox.addVms(count)).map((name) => sandbox.vm(name)));
  return vms.map((vm) => ({ uuid: vm.config.uuid, moid: vm.self.value, path: `/DC0/vm/${vm.name}` }));
}

test("a cluster, groups, rules, overrides and a depot live a whole life", async () => {
  const { sandbox, datacenter, configuration } = await lab();
  const [a, b, c] = await addVms(sandbox, 3);
  await sandbox.govc("folder.create", "/DC0/host/emea");
  for (const name of ["first", "second"])
    await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", name, "-vm", "vm0000");
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "rack", "-host", "DC0_C0_H0");

  const inCluster = (body) => `compute_cluster_id = "${CLUSTER}"\n${body}`;
  const importing = (keys) => JSON.stringify({ compute_cluster_path: CLUSTER_PATH, ...keys });
  const named = (kind) => ({
    observe: async ({ name }) => (await configuration())[kind]?.find((each) => each.name === name),
    importId: ({ name }) => importing({ name }),
    remove: ({ name }) => sandbox.govc(`cluster.${kind}.remove`, "-cluster", "DC0_C0", "-name", name),
  });
  const override = (kind, key, keys) => ({
    observe: async () => (await configuration())[kind]?.find((each) => each.key.value === key),
    importId: importing(keys),
    remove: () => sandbox.control("removeOverrides", key),
  });
  const vmRule = (name) => ({
    create: inCluster(
      `name = "${name}"\nvirtual_machine_ids = ${list([a.uuid, b.uuid.toUpperCase()])}\nmandatory = true`,
    ),
    created: { enabled: true, mandatory: true, vm: expect.arrayContaining([expect.objectContaining(ref(b.moid))]) },
    edit: inCluster(`name = "${name}2"\nvirtual_machine_ids = ${list([a.uuid, b.uuid, c.uuid])}\nenabled = false`),
    edited: { enabled: false, mandatory: false, vm: { length: 3 } },
    cleared: inCluster(`name = "${name}2"\nvirtual_machine_ids = ${list([c.uuid])}`),
    afterClearing: { enabled: true, vm: [ref(c.moid)] },
    ...named("rule"),
  });
  const depots = (verb, path) =>
    sandbox.govc("session.login", "-r", "-X", verb, `/api/esx/settings/depots/offline${path}`);
  const basics = `datacenter_id = "${datacenter}"\n`;

  await lifecycle(sandbox, {
    "vsphere_compute_cluster.c": {
      create: `${basics}name = "a/b"
        drs_enabled = true
        drs_automation_level = "fullyAutomated"
        drs_migration_threshold = 2
        drs_enable_vm_overrides = false
        drs_enable_predictive_drs = true
        drs_scale_descendants_shares = "scaleCpuAndMemoryShares"
        drs_advanced_options = { A = "1", B = "2" }
        dpm_enabled = true
        dpm_threshold = 4
        evc_mode = "intel-haswell"
        ha_enabled = true
        ha_vm_monitoring = "vmMonitoringOnly"
        ha_datastore_apd_response = "restartConservative"
        ha_vm_restart_additional_delay = 30
        ha_heartbeat_datastore_ids = ["datastore-64"]
        ha_advanced_options = { "das.x" = "true" }
        ha_admission_control_policy = "slotPolicy"
        ha_admission_control_slot_policy_use_explicit_size = true
        ha_admission_control_slot_policy_explicit_cpu = 64
        ha_admission_control_slot_policy_explicit_memory = 512
        proactive_ha_enabled = true
        proactive_ha_provider_ids = ["p1"]`,
      created: {
        name: "a%2fb",
        summary: { currentEVCModeKey: "intel-haswell" },
        configurationEx: {
          drsConfig: {
            enabled: true,
            vmotionRate: 2,
            enableVmBehaviorOverrides: false,
            scaleDescendantsShares: "scaleCpuAndMemoryShares",
            option: [{ key: "A" }, { key: "B" }],
          },
          proactiveDrsConfig: { enabled: true },
          dpmConfigInfo: { enabled: true, defaultDpmBehavior: "manual", hostPowerActionRate: 4 },
          dasConfig: {
            enabled: true,
            vmMonitoring: "vmMonitoringOnly",
            vmComponentProtecting: "enabled",
            heartbeatDatastore: [ref("datastore-64")],
            admissionControlPolicy: { slotPolicy: { cpu: 64, memory: 512 } },
            defaultVmSettings: { vmComponentProtectionSettings: { enableAPDTimeoutForHosts: true } },
          },
          orchestration: { defaultVmReadiness: { postReadyDelay: 30 } },
          infraUpdateHaConfig: { enabled: true, providers: ["p1"] },
        },
      },
      edit: `${basics}name = "prod"
        folder = "/emea/"
        drs_enabled = true
        drs_advanced_options = { B = "3" }
        evc_mode = "intel-skylake"
        ha_enabled = true
        ha_heartbeat_datastore_ids = ["datastore-64"]
        ha_admission_control_policy = "failoverHosts"
        ha_admission_control_failover_host_system_ids = ["${HOSTS[0]}"]`,
      edited: {
        name: "prod",
        summary: { currentEVCModeKey: "intel-skylake" },
        configurationEx: {
          drsConfig: { defaultVmBehavior: "manual", option: [{ key: "B" }] },
          dasConfig: {
            heartbeatDatastore: [ref("datastore-64")],
            admissionControlPolicy: { failoverHosts: [ref(HOSTS[0])] },
          },
          infraUpdateHaConfig: expect.not.objectContaining({ providers: expect.anything() }),
        },
      },
      cleared: `${basics}name = "prod"`,
      afterClearing: {
        summary: expect.not.objectContaining({ currentEVCModeKey: expect.anything() }),
        configurationEx: {
          drsConfig: expect.not.objectContaining({ option: expect.anything() }),
          dasConfig: { enabled: false, admissionControlPolicy: { autoComputePercentages: true } },
        },
      },
      observe: ({ id }) => sandbox.object(id),
      importId: "/DC0/host/prod",
      remove: ({ id }) => sandbox.govc("object.destroy", `ClusterComputeResource:${id}`),
    },
    "vsphere_compute_cluster_host_group.g": {
      create: inCluster(`name = "rack:a"\nhost_system_ids = ${list([HOSTS[0]])}`),
      created: { host: [ref(HOSTS[0])] },
      edit: inCluster(`name = "rack:a"\nhost_system_ids = ${list(HOSTS.slice(1))}`),
      edited: { host: HOSTS.slice(1).map(ref) },
      ...named("group"),
    },
    "vsphere_compute_cluster_vm_group.g": {
      create: inCluster(`name = "web"\nvirtual_machine_ids = ${list([a.uuid])}`),
      created: { vm: [ref(a.moid)] },
      edit: inCluster(`name = "web"\nvirtual_machine_ids = ${list([b.uuid])}`),
      edited: { vm: [ref(b.moid)] },
      cleared: inCluster('name = "web"'),
      afterClearing: expect.not.objectContaining({ vm: expect.anything() }),
      ...named("group"),
    },
    "vsphere_compute_cluster_vm_affinity_rule.r": vmRule("together"),
    "vsphere_compute_cluster_vm_anti_affinity_rule.r": vmRule("apart"),
    "vsphere_compute_cluster_vm_dependency_rule.r": {
      create: inCluster('name = "order"\nvm_group_name = "first"\ndependency_vm_group_name = "second"'),
      created: { vmGroup: "first", dependsOnVmGroup: "second" },
      edit: inCluster('name = "order"\nvm_group_name = "second"\ndependency_vm_group_name = "first"'),
      edited: { vmGroup: "second", dependsOnVmGroup: "first" },
      ...named("rule"),
    },
    "vsphere_compute_cluster_vm_host_rule.r": {
      create: inCluster('name = "pin"\nvm_group_name = "first"\naffinity_host_group_name = "rack"'),
      created: { vmGroupName: "first", affineHostGroupName: "rack" },
      edit: inCluster('name = "pin"\nvm_group_name = "first"\nanti_affinity_host_group_name = "rack"'),
      edited: { antiAffineHostGroupName: "rack" },
      ...named("rule"),
    },
    "vsphere_drs_vm_override.o": {
      create: inCluster(
        `virtual_machine_id = "${a.uuid}"\ndrs_enabled = true\ndrs_automation_level = "fullyAutomated"`,
      ),
      created: { enabled: true, behavior: "fullyAutomated" },
      cleared: inCluster(`virtual_machine_id = "${a.uuid}"`),
      afterClearing: { enabled: false, behavior: "manual" },
      ...override("drsVmConfig", a.moid, { virtual_machine_path: a.path }),
    },
    "vsphere_ha_vm_override.o": {
      create: inCluster(`virtual_machine_id = "${b.uuid}"\nha_host_isolation_response = "shutdown"`),
      created: { dasSettings: { isolationResponse: "shutdown" } },
      edit: inCluster(
        `virtual_machine_id = "${b.uuid}"\nha_vm_monitoring_use_cluster_defaults = false\nha_vm_maximum_resets = 5`,
      ),
      edited: { dasSettings: { vmToolsMonitoringSettings: { clusterSettings: false, maxFailures: 5 } } },
      cleared: inCluster(`virtual_machine_id = "${b.uuid}"`),
      afterClearing: { dasSettings: { isolationResponse: "clusterIsolationResponse", restartPriorityTimeout: -1 } },
      ...override("dasVmConfig", b.moid, { virtual_machine_path: b.path }),
    },
    "vsphere_dpm_host_override.o": {
      create: inCluster(`host_system_id = "${HOSTS[0]}"\ndpm_enabled = true\ndpm_automation_level = "automated"`),
      created: { enabled: true, behavior: "automated" },
      cleared: inCluster(`host_system_id = "${HOSTS[0]}"`),
      afterClearing: { enabled: false, behavior: "manual" },
      ...override("dpmHostConfig", HOSTS[0], { host_path: `${CLUSTER_PATH}/DC0_C0_H0` }),
    },
    "vsphere_offline_software_depot.d": {
      create: 'location = "https://depot.example.com/a.zip"',
      created: { location: "https://depot.example.com/a.zip" },
      observe: async ({ id }) => JSON.parse(await depots("GET", ""))[id],
      importId: ({ id }) => id,
      remove: ({ id }) => depots("DELETE", `/${id}`),
    },
  });

  expect((await configuration()).group.map(({ name }) => name)).toEqual(["first", "second", "rack"]);
  const subsystems = (await sandbox.requests()).filter(
    ({ protocol, method }) => protocol === "vsan" || method.includes("/settings/clusters"),
  );
  expect(subsystems, "vSAN and images are not asked about unless they are used").toEqual([]);
});

test("hosts join and leave, and vSAN follows its configuration", async () => {
  const { sandbox, standalone, configuration, cluster } = await lab();
  const tf = await workspace(sandbox, { prelude: false });
  const [h0, h1, h2] = HOSTS;
  await sandbox.control("addVsanDisks", h0);
  const disk = (n) => `naa.${h0}.${n}`;
  const diskGroup = (cache, ...storage) =>
    `vsan_disk_group {\ncache = "${disk(cache)}"\nstorage = ${list(storage.map(disk))}\n}\n`;
  const diskGroups = async () =>
    (await sandbox.object(`vsanSystem-${h0}`)).config.storageInfo.diskMapping.map(({ ssd, nonSsd }) =>
      [ssd, ...nonSsd].map((each) => each.canonicalName),
    );
  const stretched = (first, second, names = "") => `vsan_stretched_cluster {
    preferred_fault_domain_host_ids = ["${first}"]
    secondary_fault_domain_host_ids = ["${second}"]
    witness_node = "${standalone}"\n${names}\n}\n`;
  const common = (hosts) =>
    `host_system_ids = ${list(hosts)}\nforce_evacuate_on_destroy = true\nvsan_enabled = true\nha_enabled = true\n`;

  await tf.apply(
    cluster(`${common(HOSTS)}${diskGroup(0, 1)}
      vsan_dedup_enabled = true
      vsan_compression_enabled = true
      vsan_performance_enabled = true
      vsan_verbose_mode_enabled = true
      vsan_network_diagnostic_mode_enabled = true
      vsan_unmap_enabled = true
      vsan_dit_encryption_enabled = true
      vsan_dit_rekey_interval = 60
      vsan_fault_domains {
        fault_domain {\nname = "left"\nhost_ids = ["${h0}", "${h2}"]\n}
        fault_domain {\nname = "right"\nhost_ids = ["${h1}"]\n}
      }`),
  );
  const { id } = tf.state("vsphere_compute_cluster.c");
  const domains = async () => (await configuration(id)).vsanHostConfig.map((host) => host.faultDomainInfo.name);
  const vsan = () => sandbox.control("vsanConfig", id);
  expect(await domains()).toEqual(["left", "right", "left"]);
  expect(await diskGroups()).toEqual([[disk(0), disk(1)]]);
  expect((await vsan()).config).toMatchObject({
    enabled: true,
    DataEfficiencyConfig: { DedupEnabled: true, CompressionEnabled: true },
    PerfsvcConfig: { Enabled: true, VerboseMode: true, DiagnosticMode: true },
    UnmapConfig: { Enable: true },
    DataInTransitEncryptionConfig: { Enabled: true, RekeyInterval: 60 },
  });
  await tf.expectSettled();

  const mounts = 'vsan_remote_datastore_ids = ["datastore-64"]\n';
  const { warnings } = await tf.apply(cluster(common([h0, h1]) + diskGroup(0, 2) + stretched(h0, h1) + mounts));
  expect(warnings.join()).toContain('"DC0_C0_H2" will leave the cluster "c"');
  expect(warnings.join()).toContain(`"${disk(1)}" will leave vSAN`);
  expect(await sandbox.object(h2)).toMatchObject({
    parent: { type: "ComputeResource" },
    runtime: { inMaintenanceMode: false },
  });
  expect(await diskGroups()).toEqual([[disk(0), disk(2)]]);
  expect(await domains()).toEqual(["Preferred", "Secondary"]);
  expect((await vsan()).config.DatastoreConfig.RemoteDatastores).toMatchObject([ref("datastore-64")]);

  const swapped = stretched(
    h1,
    h0,
    'preferred_fault_domain_name = "Secondary"\nsecondary_fault_domain_name = "Preferred"',
  );
  await tf.apply(cluster(common([h0, h1]) + diskGroup(3, 1) + swapped));
  expect(await diskGroups()).toEqual([[disk(3), disk(1)]]);
  expect((await vsan()).witnesses).toMatchObject([{ PreferredFdName: "Secondary" }]);

  // A host that someone else adds is not drift, and is not ours to evacuate.
  await sandbox.govc("cluster.mv", "-cluster", "c", "/DC0/host/DC0_C0_H2/DC0_C0_H2");
  await tf.expectSettled();
  const refused = await tf.tryApply(undefined, "-destroy");
  expect(refused.errors.join()).toContain('It still holds "DC0_C0_H2"');
  expect((await sandbox.object(id)).host).toHaveLength(3);

  await sandbox.govc("host.maintenance.enter", "/DC0/host/c/DC0_C0_H2");
  await sandbox.govc("cluster.mv", "-cluster", "DC0_C0", "/DC0/host/c/DC0_C0_H2");
  await tf.destroy();
  expect(await sandbox.object(id)).toBeUndefined();
  expect(await sandbox.object(h0)).toMatchObject({ parent: { type: "ComputeResource" } });
});

test("the examples apply, and images, profiles, shared groups and lost rules are handled", async () => {
  const { sandbox, configuration } = await lab();
  const tf = await workspace(sandbox);
  const ours =
    /^vsphere_(compute_cluster|(drs_vm|ha_vm|dpm_host)_override|configuration_profile|offline_software|host_base_images)/;
  const examples = ["resources", "data-sources"]
    .flatMap((kind) => {
      const directory = new URL(`../../examples/${kind}/`, import.meta.url);
      return readdirSync(directory).flatMap((file) =>
        ours.test(file) ? readFileSync(new URL(file, directory), "utf8") : [],
      );
    })
    .join("\n");
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "frontends", "-vm", "template");
  const component = (key) => `component {\nkey = "${key}"\nversion = "1.0.0"\n}\n`;
  const withComponent = (hcl, key) => hcl.replace("host_image {\n", `$&${component(key)}`);

  const first = await tf.apply(withComponent(examples, "old"));
  expect(first.warnings.join()).toContain('The VM group "frontends" already exists');
  expect(tf.state("data.vsphere_compute_cluster_host_group.rack_a").host_system_ids).toEqual(HOSTS.slice(0, 2));
  expect(tf.state("data.vsphere_configuration_profile.production").configuration).toContain(HOSTS[0]);
  const settings = () => sandbox.control("clusterSettings", tf.state("vsphere_compute_cluster.production").id);
  expect(await settings()).toMatchObject({ Managed: true, Image: { components: { old: { version: "1.0.0" } } } });

  // The rule vanishes between plan and apply, as when its VMs are replaced.
  const edited = withComponent(examples, "new")
    .replace(/reference_host_id = .*/, "configuration = jsonencode({ profile = { esx = {} } })")
    .replace('"spread-frontends"', '"spread-frontends"\nmandatory = true');
  tf.write(edited);
  await tf.run("plan", "-out=tfplan");
  await sandbox.govc("cluster.rule.remove", "-cluster", "DC0_C0", "-name", "spread-frontends");
  await tf.apply(undefined, "tfplan");
  expect((await configuration()).rule.find(({ name }) => name === "spread-frontends").mandatory).toBe(true);
  expect((await settings()).Image.components).toEqual({ new: { version: "1.0.0" } });
  expect((await settings()).Profile).toBe('{"profile":{"esx":{}}}');
  await tf.expectSettled();

  const failed = await tf.tryApply(edited.replace(/esx_version = .*/, 'esx_version = "9"'));
  expect(failed.errors.join()).toContain("Saving the image failed: The base image is not in the depot.");
  expect((await settings()).ImageDraft, "no draft is left to block the next apply").toBeNull();

  const importer = await workspace(sandbox, { prelude: false });
  const profile = "vsphere_configuration_profile.p";
  const imported = await importer.plan(
    `import {\nto = ${profile}\nid = "/DC0/host/production"\nprovider = vsphere\n}`,
    "-generate-config-out=generated.tf",
  );
  expect(imported.changes[profile]?.actions, imported.output).toEqual(["no-op"]);

  await tf.destroy();
  expect((await configuration()).group).toMatchObject([{ name: "frontends", vm: [ref("vm-78")] }]);
});

test("hosts that an import found stay, though the configuration lists fewer", async () => {
  const { sandbox, datacenter, configuration } = await lab();
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "rack", "-host", "DC0_C0_H0", "DC0_C0_H1");
  const tf = await workspace(sandbox, { prelude: false });
  const groupId = JSON.stringify({ compute_cluster_path: CLUSTER_PATH, name: "rack" });
  const { warnings } = await tf.apply(`
    import {\nto = vsphere_compute_cluster.c\nid = "${CLUSTER_PATH}"\n}
    import {\nto = vsphere_compute_cluster_host_group.g\nid = ${list(groupId)}\n}
    resource "vsphere_compute_cluster" "c" {
      name = "DC0_C0"
      datacenter_id = "${datacenter}"
      drs_enabled = true
      host_system_ids = ["${HOSTS[0]}"]
    }
    resource "vsphere_compute_cluster_host_group" "g" {
      name = "rack"
      compute_cluster_id = "${CLUSTER}"
      host_system_ids = ["${HOSTS[0]}"]
    }`);
  expect(warnings.join()).toContain("Some hosts are no longer managed");
  expect(warnings.join()).not.toContain("will leave");
  expect((await sandbox.object(CLUSTER)).host).toHaveLength(3);
  expect((await configuration()).group[0].host).toHaveLength(2);
  await tf.expectSettled();
});

test("mistakes surface at plan time, and an old vCenter gets only what it knows", async () => {
  const { sandbox, cluster } = await lab({ apiVersion: "6.7" });
  const tf = await workspace(sandbox, { prelude: false });
  const each = (...bodies) => bodies.map((body, index) => cluster(body).replace('"c" {', `"c${index}" {`)).join("");

  const invalid = await tf.plan(
    each("vsan_enabled = true\nvsan_dedup_enabled = true", "ha_admission_control_resource_percentage_cpu = 30"),
  );
  expect(invalid.errors.join()).toContain("vsan_compression_enabled must be true");
  expect(invalid.warnings.join()).toContain("ha_admission_control_resource_percentage_cpu has no effect");

  const unsupported = await tf.plan(
    each('evc_mode = "intel-skylak"', "vsan_enabled = true\nvsan_dit_encryption_enabled = true"),
  );
  expect(unsupported.errors.join()).toMatch(/no mode "intel-skylak".*"intel-skylake"/);
  expect(unsupported.errors.join()).toContain("needs vCenter 7.0.1 or later");

  await tf.apply(cluster("vsan_enabled = true\ndrs_enabled = true"));
  const sent = (await sandbox.requests()).map(({ body }) => body).join();
  expect(sent).toContain("VsanClusterReconfig");
  expect(sent).not.toMatch(/dataInTransit|datastoreConfig|scaleDescendantsShares/);
});
