import { expect, onTestFinished, test } from "vitest";
import { lifecycle, quoted } from "../support/lifecycle.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const ODD = `50% R&D/<"été">`;
const STORED = `50%25 R&D%2f<"été">`;
const POD = "/DC0/datastore/DC0_POD0";

test("pools, storage and guest resources live their whole life", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { govc, object } = sandbox;
  const find = async (type, name) => (await govc("find", "-i", "/", "-type", type, "-name", name)).trim().split(":")[1];
  const hosts = await Promise.all([0, 1, 2].map((n) => find("h", `DC0_C0_H${n}`)));
  const [pod, dc] = [await find("StoragePod", "DC0_POD0"), await find("d", "DC0")];
  const root = (await object(await find("c", "DC0_C0"))).resourcePool.value;

  await govc("pool.create", "/DC0/host/DC0_C0/Resources/other");
  await govc("folder.create", "/emea", "/DC0/vm/apps", "/DC0/datastore/tiers");
  await govc("tags.category.create", "tier");
  for (const tag of ["gold", "slow"]) await govc("tags.create", "-c", "tier", tag);
  for (const disk of ["naa.1", "naa.2"]) await sandbox.control("addSharedDisk", disk);
  const vms = await Promise.all((await sandbox.addVms(3)).map((name) => sandbox.vm(name)));
  const [other, apps, tiers] = [await find("p", "other"), await find("f", "apps"), await find("f", "tiers")];

  const uuids = (...indexes) => JSON.stringify(indexes.map((index) => vms[index].config.uuid));
  const destroy =
    (type) =>
    ({ id, moid }) =>
      govc("object.destroy", `${type}:${moid ?? id}`);
  const drs = async () => (await object(pod)).podStorageDrsEntry.storageDrsConfig;
  const policy = async ({ id }) => {
    const { profile } = JSON.parse(await govc("storage.policy.ls", "-json"));
    return profile.find(({ profileId }) => profileId.uniqueId === id);
  };
  async function datastore({ id }) {
    const found = await object(id);
    return found && { ...found, hosts: found.host.map(({ key }) => key.value).sort() };
  }
  const tagRule = (tag, more = "") => `tag_rules {\ntag_category = "tier"\ntags = ["${tag}"]\n${more}\n}`;
  const nas = (name, ...indexes) => `name = "${name}"
    host_system_ids = ${JSON.stringify(indexes.map((index) => hosts[index]))}
    type = "NFS41"
    remote_hosts = ["192.0.2.1", "192.0.2.2"]
    remote_path = "/export/isos"
    access_mode = "readOnly"`;
  const vmfs = (name, host, disks) =>
    `name = "${name}"\nhost_system_id = "${hosts[host]}"\ndisks = ${JSON.stringify(disks)}`;
  const override = `datastore_cluster_id = "${pod}"\nvirtual_machine_id = "${vms[0].config.uuid}"`;
  const snapshot = (description) => `virtual_machine_uuid = "${vms[0].config.uuid}"
    snapshot_name = "before"
    description = "${description}"
    memory = false
    quiesce = false`;
  const windows = (name, options, more = "") => `name = "${name}"
    type = "Windows"
    spec {
      windows_options {
        computer_name = "win"
        ${options}
      }
      ${more}
    }`;

  await lifecycle(sandbox, {
    "vsphere_datacenter.it": {
      create: 'name = "dublin"',
      created: { name: "dublin" },
      edit: `name = ${quoted(ODD)}\nfolder = "/emea/"`,
      edited: { name: STORED, parent: { value: await find("f", "emea") } },
      cleared: 'name = "cork"',
      afterClearing: { name: "cork", parent: { value: "group-d1" } },
      changesId: true,
      observe: ({ moid }) => object(moid),
      importId: "/cork",
      remove: destroy("Datacenter"),
    },
    "vsphere_resource_pool.it": {
      create: `name = ${quoted(ODD)}\nparent_resource_pool_id = "${root}"\ncpu_limit = 900\nmemory_expandable = false`,
      created: {
        name: STORED,
        config: { cpuAllocation: { limit: 900 }, memoryAllocation: { expandableReservation: false } },
      },
      edit: `name = "apps"
        parent_resource_pool_id = "${other}"
        cpu_share_level = "custom"
        cpu_shares = 300
        memory_reservation = 64
        scale_descendants_shares = "scaleCpuAndMemoryShares"`,
      edited: {
        parent: { value: other },
        config: {
          cpuAllocation: { limit: -1, shares: { level: "custom", shares: 300 } },
          memoryAllocation: { reservation: 64, expandableReservation: true },
          scaleDescendantsShares: "scaleCpuAndMemoryShares",
        },
      },
      cleared: `name = "apps"\nparent_resource_pool_id = "${other}"`,
      afterClearing: {
        config: { cpuAllocation: { shares: { level: "normal" } }, memoryAllocation: { reservation: 0 } },
      },
      observe: ({ id }) => object(id),
      importId: "/DC0/host/DC0_C0/Resources/other/apps",
      remove: destroy("ResourcePool"),
    },
    "vsphere_vapp_container.it": {
      create: `name = "shop"\nparent_resource_pool_id = "${root}"`,
      created: { name: "shop" },
      edit: `name = "store"\nparent_resource_pool_id = "${other}"\nparent_folder_id = "${apps}"\ncpu_limit = 900`,
      edited: {
        name: "store",
        parent: { value: other },
        parentFolder: { value: apps },
        config: { cpuAllocation: { limit: 900 } },
      },
      cleared: `name = "store"\nparent_resource_pool_id = "${other}"`,
      afterClearing: { parentFolder: { value: apps }, config: { cpuAllocation: { limit: -1 } } },
      observe: ({ id }) => object(id),
      importId: "/DC0/host/DC0_C0/Resources/other/store",
      remove: destroy("VirtualApp"),
    },
    "vsphere_vapp_container.nested": {
      create: 'name = "backend"\nparent_resource_pool_id = vsphere_vapp_container.it.id',
      created: { parentVApp: { type: "VirtualApp" } },
      observe: ({ id }) => object(id),
      importId: "/DC0/host/DC0_C0/Resources/other/store/backend",
      remove: destroy("VirtualApp"),
    },
    "vsphere_vapp_entity.nested": {
      create:
        'container_id = vsphere_vapp_container.it.id\ntarget_id = vsphere_vapp_container.nested.id\nstart_order = 2\nstop_action = "none"',
      created: { key: { type: "VirtualApp" }, startOrder: 2, stopAction: "none" },
      cleared: "container_id = vsphere_vapp_container.it.id\ntarget_id = vsphere_vapp_container.nested.id",
      afterClearing: { startOrder: 1, stopAction: "powerOff" },
      observe: async ({ container_id }) => (await object(container_id))?.vAppConfig.entityConfig[0],
      importId: ({ id }) => id,
      remove: () => {}, // It goes with its vApp.
    },
    "vsphere_datastore_cluster.it": {
      create: `name = "gold"
        datacenter_id = "${dc}"
        sdrs_enabled = true
        sdrs_io_latency_threshold = 20
        sdrs_space_balance_automation_level = "automated"
        sdrs_advanced_options = { a = "1", b = "2" }`,
      created: {
        enabled: true,
        automationOverrides: { spaceLoadBalanceAutomationMode: "automated" },
        options: { a: "1", b: "2" },
      },
      edit: `name = "silver"
        datacenter_id = "${dc}"
        folder = "tiers"
        sdrs_io_latency_threshold = 20
        sdrs_io_load_imbalance_threshold = 9
        sdrs_free_space_threshold_mode = "freeSpace"
        sdrs_free_space_threshold = 200
        sdrs_advanced_options = { a = "3" }`,
      edited: {
        name: "silver",
        parent: tiers,
        enabled: false,
        ioLoadBalanceConfig: { ioLatencyThreshold: 20, ioLoadImbalanceThreshold: 9 },
        spaceLoadBalanceConfig: { spaceThresholdMode: "freeSpace", freeSpaceThresholdGB: 200 },
        automationOverrides: expect.not.objectContaining({ spaceLoadBalanceAutomationMode: "automated" }),
        options: { a: "3" },
      },
      cleared: `name = "silver"\ndatacenter_id = "${dc}"`,
      afterClearing: { optionCount: 0, ioLoadBalanceConfig: { ioLatencyThreshold: 15 } },
      async observe({ id }) {
        const found = await object(id);
        if (!found) return undefined;
        const { option = [], ...config } = found.podStorageDrsEntry.storageDrsConfig.podConfig;
        const options = Object.fromEntries(option.map(({ key, value }) => [key, value._value ?? value]));
        return { ...config, name: found.name, parent: found.parent.value, options, optionCount: option.length };
      },
      importId: "/DC0/datastore/silver",
      remove: destroy("StoragePod"),
    },
    "vsphere_nas_datastore.it": {
      create: `${nas("isos", 0, 1)}\nfolder = "tiers"`,
      created: { parent: { value: tiers }, hosts: hosts.slice(0, 2), info: { nas: { remotePath: "/export/isos" } } },
      edit: `${nas("media", 2)}\ndatastore_cluster_id = vsphere_datastore_cluster.it.id`,
      edited: {
        name: "media",
        parent: { type: "StoragePod" },
        hosts: [hosts[2]],
        host: [{ mountInfo: { accessMode: "readOnly" } }],
      },
      cleared: nas("media", 2),
      afterClearing: { parent: { type: "Folder" } },
      observe: datastore,
      importId: ({ id }) => id,
      remove: () => govc("datastore.remove", "-ds", "media", "DC0_C0_H2"),
    },
    "vsphere_vmfs_datastore.it": {
      create: vmfs("san", 0, ["naa.1"]),
      created: { hosts, summary: { capacity: 100e9 } },
      edit: vmfs("san-01", 1, ["naa.1", "naa.2"]),
      edited: { name: "san-01", summary: { capacity: 200e9 } },
      observe: datastore,
      importId: ({ id }) => `${id}:${hosts[1]}`,
      remove: () => govc("datastore.remove", "-ds", "san-01", "DC0_C0_H0"),
    },
    "vsphere_datastore_cluster_vm_anti_affinity_rule.it": {
      create: `datastore_cluster_id = "${pod}"\nname = "apart"\nvirtual_machine_ids = ${uuids(0, 1)}\nmandatory = true\nenabled = false`,
      created: { name: "apart", mandatory: true, enabled: false },
      cleared: `datastore_cluster_id = "${pod}"\nname = "split"\nvirtual_machine_ids = ${uuids(0, 1, 2)}`,
      afterClearing: { name: "split", mandatory: false, enabled: true, vm: { length: 3 } },
      observe: async () => (await drs()).podConfig.rule?.[0],
      importId: JSON.stringify({ datastore_cluster_path: POD, name: "split" }),
      remove: () => sandbox.control("clearStorageDrsEntries", pod),
    },
    "vsphere_storage_drs_vm_override.it": {
      create: `${override}\nsdrs_enabled = false\nsdrs_automation_level = "manual"`,
      created: { enabled: false, behavior: "manual" },
      edit: `${override}\nsdrs_enabled = "1"\nsdrs_intra_vm_affinity = false`,
      edited: { enabled: true, intraVmAffinity: false },
      cleared: override,
      afterClearing: { fields: ["_typeName", "vm"] },
      async observe() {
        const entry = (await drs()).vmConfig?.[0];
        return entry && { ...entry, fields: Object.keys(entry) };
      },
      importId: JSON.stringify({ datastore_cluster_path: POD, virtual_machine_path: "/DC0/vm/vm0000" }),
      remove: () => sandbox.control("clearStorageDrsEntries", pod),
    },
    "vsphere_vm_storage_policy.it": {
      create: `name = "fast"\ndescription = "Gold"\n${tagRule("gold")}`,
      created: { name: "fast", description: "Gold" },
      cleared: `name = "not slow"\n${tagRule("slow", "include_datastores_with_tags = false")}`,
      afterClearing: {
        name: "not slow",
        constraints: {
          subProfiles: [
            {
              capability: [{ constraint: [{ propertyInstance: [{ operator: "NOT", value: { values: ["slow"] } }] }] }],
            },
          ],
        },
      },
      observe: policy,
      importId: "not slow",
      remove: ({ id }) => govc("storage.policy.rm", id),
    },
    "vsphere_virtual_machine_snapshot.it": {
      create: snapshot("first"),
      created: { name: "before", description: "first" },
      edit: snapshot("second"),
      edited: { description: "second" },
      observe: async () => (await sandbox.vm("vm0000")).snapshot?.rootSnapshotList[0],
      importId: JSON.stringify({ virtual_machine_path: "/DC0/vm/vm0000", snapshot_name: "before" }),
      remove: () => govc("snapshot.remove", "-vm", "vm0000", "before"),
    },
    "vsphere_guest_os_customization.it": {
      create: windows("win", 'admin_password = "one"\nworkgroup = "LAB"'),
      created: {
        spec: {
          identity: { identification: { joinWorkgroup: "LAB" }, guiUnattended: { password: { value: btoa("one") } } },
        },
      },
      edit: windows(
        "windows",
        'admin_password = "two"',
        'network_interface {\nipv4_address = "192.0.2.9"\nipv4_netmask = 26\n}\nipv4_gateway = "192.0.2.1"',
      ),
      edited: {
        info: { name: "windows" },
        spec: {
          identity: { guiUnattended: { password: { value: btoa("two") } } },
          nicSettingMap: [{ adapter: { subnetMask: "255.255.255.192", gateway: ["192.0.2.1"] } }],
        },
      },
      cleared: windows("windows", ""),
      afterClearing: {
        spec: { identity: { guiUnattended: expect.not.objectContaining({ password: expect.anything() }) } },
      },
      changesId: true,
      observe: ({ id }) => sandbox.control("customizationSpec", id),
      importId: "windows",
      importBody: windows("windows", ""),
      importIgnores: ["spec"], // An empty plan after the edits shows that it is read.
      remove: ({ id }) => sandbox.control("deleteCustomizationSpec", id),
    },
  });
});

test("on vCenter 9, I/O settings are not sent, and what others added is left alone", async () => {
  const sandbox = await startSandbox({ apiVersion: "9.0" });
  onTestFinished(() => sandbox.stop());
  const shared = (name, host) => `
    data "vsphere_host" "it" {
      name = "${host}"
      datacenter_id = data.vsphere_datacenter.dc.id
    }
    resource "vsphere_nas_datastore" "it" {
      name = "isos"
      host_system_ids = [data.vsphere_host.it.id]
      remote_hosts = ["192.0.2.1"]
      remote_path = "/export/isos"
    }
    resource "vsphere_datastore_cluster" "it" {
      name = "${name}"
      datacenter_id = data.vsphere_datacenter.dc.id
      sdrs_io_latency_threshold = 20
    }`;
  const [ours, theirs] = [await workspace(sandbox), await workspace(sandbox)];
  const { warnings } = await ours.apply(shared("ours", "DC0_C0_H0"));
  expect(warnings.join()).toContain("sdrs_io_latency_threshold has no effect");
  const sent = (await sandbox.requests()).find(({ method }) => method === "ConfigureStorageDrsForPod_Task");
  expect(sent.body).not.toContain("ioLoadBalance");

  await theirs.apply(shared("theirs", "DC0_C0_H1"));
  await ours.expectSettled();
  await ours.destroy();
  const { id, host_system_ids } = theirs.state("vsphere_nas_datastore.it");
  expect((await sandbox.object(id)).host.map(({ key }) => key.value)).toEqual(host_system_ids);
});
