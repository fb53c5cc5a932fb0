/** Clusters, networks, folders and access lose nothing that a plan did not name. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Sandbox, type ServerObject, startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";

const DC = "data.vsphere_datacenter.dc.id";
const CLUSTER = "data.vsphere_compute_cluster.cluster.id";
const HOST = "host-42";

let sandbox: Sandbox;
let vms: { name: string; moid: string; uuid: string }[];

beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.addVms(9);
  vms = await Promise.all(
    Array.from({ length: 9 }, async (_, index) => {
      const vm = await sandbox.vm(`vm000${index}`);
      return { name: vm?.name, moid: vm?.self.value, uuid: vm?.config.uuid };
    }),
  );
});
afterAll(() => sandbox.stop());

function resource(address: string, ...lines: string[]): string {
  const [type, name] = address.split(".");
  return `resource "vsphere_${type}" "${name}" {\n${lines.join("\n")}\n}\n`;
}

const uuids = (...indexes: number[]): string => JSON.stringify(indexes.map((index) => vms[index]?.uuid));
const moids = (...indexes: number[]): unknown[] => indexes.map((index) => vms[index]?.moid).sort();
const idsOf = (refs: { value: string }[] | null | undefined): string[] => (refs ?? []).map(({ value }) => value).sort();
const named = (items: ServerObject[] | undefined, name: string): ServerObject | undefined =>
  items?.find((item) => item.name === name);

async function clusterSettings(): Promise<ServerObject> {
  const [, id = ""] = (await sandbox.govc("ls", "-i", "/DC0/host")).match(/ClusterComputeResource:(\S+)/) ?? [];
  return (await sandbox.object(id))?.configurationEx;
}

async function hostNetwork(): Promise<ServerObject> {
  return (await sandbox.object((await sandbox.object(HOST))?.configManager.networkSystem.value))?.networkInfo;
}

function vmGroup(address: string, name: string, members: string, ...more: string[]): string {
  const lines = [`compute_cluster_id = ${CLUSTER}`, `name = "${name}"`, `virtual_machine_ids = ${members}`, ...more];
  return resource(`compute_cluster_vm_group.${address}`, ...lines);
}

function rule(name: string, members: string): string {
  const lines = [`compute_cluster_id = ${CLUSTER}`, `name = "${name}"`, `virtual_machine_ids = ${members}`];
  return resource(`compute_cluster_vm_affinity_rule.${name}`, ...lines);
}

function adapter(...lines: string[]): string {
  const network = [
    "distributed_switch_port = data.vsphere_distributed_virtual_switch.it.id",
    "distributed_port_group = data.vsphere_network.net[0].id",
  ];
  return `data "vsphere_distributed_virtual_switch" "it" { name = "DVS0" }
    ${resource("vnic.it", `host = "${HOST}"`, ...network, "ipv4 { dhcp = true }", ...lines)}`;
}

test("resources that share a group keep each other's members, and a group that they only joined", async () => {
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "shared", "-vm", "vm0000");
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "empty", "-vm");
  const members = async (name: string): Promise<unknown> => {
    const group = named((await clusterSettings()).group, name);
    return group && idsOf(group.vm);
  };
  const all = [1, 2, 3, 4, 5, 6, 7, 8];
  const config = (shift: number): string =>
    ["shared", "empty", "fresh"]
      .map((name) => vmGroup(name, name, `[element(${uuids(...all)}, count.index + ${shift})]`, "count = 8"))
      .join("");
  const tf = await workspace(sandbox);
  await tf.apply(config(0));
  expect([await members("shared"), await members("fresh")]).toEqual([moids(0, ...all), moids(...all)]);
  // Each VM passes from one resource to the next.
  await tf.apply(config(1));
  expect(await members("shared")).toEqual(moids(0, ...all));
  await tf.destroy();
  expect([await members("shared"), await members("empty"), await members("fresh")]).toEqual([moids(0), [], undefined]);
});

test("a predecessor that is destroyed last leaves what its successor took on", async () => {
  const last = "lifecycle { create_before_destroy = true }";
  const grant =
    'permissions {\nuser_or_group = "VSPHERE.LOCAL\\\\ana"\nis_group = false\nrole_id = "-2"\npropagate = true\n}';
  const tf = await workspace(sandbox);
  await tf.apply(
    vmGroup("it", "kept", uuids(1), last) +
      resource(
        "drs_vm_override.it",
        `compute_cluster_id = ${CLUSTER}`,
        `virtual_machine_id = "${vms[1]?.uuid}"`,
        last,
      ) +
      resource("entity_permissions.it", 'entity_type = "Datacenter"', `entity_id = ${DC}`, grant, last),
  );
  const types = ["compute_cluster_vm_group", "drs_vm_override", "entity_permissions"];
  await tf.apply(undefined, ...types.map((type) => `-replace=vsphere_${type}.it`));
  const { group, drsVmConfig } = await clusterSettings();
  expect(idsOf(named(group, "kept")?.vm)).toEqual(moids(1));
  expect(drsVmConfig.map(({ key }: ServerObject) => key.value)).toEqual(moids(1));
  expect(await sandbox.govc("permissions.ls", "/DC0")).toContain("ana");
});

test("a saved plan strikes no namesake, and no member that came since", async () => {
  const [tf, other] = [await workspace(sandbox), await workspace(sandbox)];
  const standard = (mtu: number): string =>
    resource(
      "host_virtual_switch.it",
      `host_system_id = "${HOST}"`,
      'name = "saved"',
      "network_adapters = []",
      "active_nics = []",
      `mtu = ${mtu}`,
    );
  const portGroup = resource(
    "host_port_group.it",
    `host_system_id = "${HOST}"`,
    'name = "reused"',
    'virtual_switch_name = "vSwitch0"',
  );
  await tf.apply(adapter() + rule("gone", uuids(1, 2)) + rule("edited", uuids(3, 4, 5)) + standard(1500) + portGroup);
  const { id } = tf.state("vsphere_vnic.it");
  await tf.plan(rule("edited", uuids(3, 4)) + standard(9000));

  const [, device] = id.split("_");
  const imports = {
    "vnic.it": id,
    "host_virtual_switch.it": tf.state("vsphere_host_virtual_switch.it").id,
    "compute_cluster_vm_affinity_rule.edited": JSON.stringify({
      compute_cluster_path: "/DC0/host/DC0_C0",
      name: "edited",
    }),
  };
  await sandbox.govc("cluster.rule.remove", "-cluster", "DC0_C0", "-name", "gone");
  const onHost = ["-host", `HostSystem:${HOST}`];
  await sandbox.govc("host.portgroup.remove", ...onHost, "reused");
  await sandbox.govc("host.portgroup.add", ...onHost, "-vswitch", "vSwitch0", "-vlan", "7", "reused");
  await other.apply(
    adapter('mac = "00:50:56:60:00:77"') +
      rule("gone", uuids(6, 7)) +
      rule("edited", uuids(3, 4, 5, 8)) +
      standard(1500).replace("network_adapters = []", 'network_adapters = ["vmnic1"]') +
      Object.entries(imports)
        .map(([to, from]) => `import {\nto = vsphere_${to}\nid = ${JSON.stringify(from)}\n}\n`)
        .join(""),
  );

  const { errors } = await tf.tryApply(undefined, "tfplan");
  expect(errors.sort()).toEqual([
    expect.stringContaining("its vlan_id changed"),
    expect.stringContaining(`${device} has the MAC address 00:50:56:60:00:77`),
    expect.stringContaining(`This would detach ${vms[8]?.uuid}`),
    expect.stringContaining("This would detach vmnic1"),
  ]);
  const [rules, { vnic, vswitch, portgroup }] = [(await clusterSettings()).rule, await hostNetwork()];
  expect([idsOf(named(rules, "gone")?.vm), idsOf(named(rules, "edited")?.vm)]).toEqual([
    moids(6, 7),
    moids(3, 4, 5, 8),
  ]);
  expect(vnic.map((live: ServerObject) => live.device)).toContain(device);
  expect(named(vswitch, "saved")?.spec.bridge.nicDevice).toEqual(["vmnic1"]);
  expect(portgroup.map(({ spec }: ServerObject) => spec.name)).toContain("reused");
  await other.destroy();
});

test("a kill does not double a VMkernel adapter", async () => {
  const tf = await workspace(sandbox);
  const before = (await hostNetwork()).vnic.length;
  tf.write(adapter());
  const held = await sandbox.inject({ method: "AddVirtualNic", action: { hold: "reply" } });
  const run = tf.start("apply", "-auto-approve", "-lock=false");
  await held.reached();
  run.signalGroup("SIGKILL");
  await run.done;
  await held.release();
  expect((await tf.tryApply()).errors).toEqual([expect.stringMatching(/already exists.*import block.*host-42_vmk/)]);
  expect((await hostNetwork()).vnic).toHaveLength(before + 1);
});

test("neither Ctrl-C nor a lost reply costs a new cluster, and a host passes between clusters", async () => {
  const cluster = (name: string, hosts: string[]): string =>
    resource(
      `compute_cluster.${name}`,
      `name = "${name}"`,
      `datacenter_id = ${DC}`,
      "drs_enabled = true",
      "ha_enabled = true",
      `host_system_ids = ${JSON.stringify(hosts)}`,
    );
  const tf = await workspace(sandbox);
  const live = (name: string): Promise<ServerObject | undefined> =>
    sandbox.object(tf.state(`vsphere_compute_cluster.${name}`).id);
  tf.write(cluster("first", ["host-52"]));
  const held = await sandbox.inject({ method: "ReconfigureComputeResource_Task", action: { hold: "task" } });
  const run = tf.start("apply", "-auto-approve");
  await held.reached();
  run.signalGroup("SIGINT");
  expect((await run.done).output).toContain("not fully configured");
  await held.release();
  const { id } = tf.state("vsphere_compute_cluster.first");
  expect((await live("first"))?.configurationEx.dasConfig.enabled).not.toBe(true);

  await tf.apply();
  await sandbox.inject({ method: "ReconfigureComputeResource_Task", action: { drop: "reply" } });
  await tf.apply(cluster("first", []) + cluster("second", ["host-52"]));
  const [first, second] = [await live("first"), await live("second")];
  expect(first).toMatchObject({ self: { value: id }, configurationEx: { dasConfig: { enabled: true } } });
  expect(second?.configurationEx.dasConfig.enabled).toBe(true);
  expect([idsOf(first?.host), idsOf(second?.host)]).toEqual([[], ["host-52"]]);
  await tf.expectSettled();
});

test.each(clis)("under %s, an id that is merely unknown replaces nothing", async (cli) => {
  const tf = await workspace(sandbox, { cli });
  tf.file(
    "inner/main.tf",
    `terraform {
      required_providers {
        vsphere = { source = "vmware/vsphere" }
      }
    }
    data "vsphere_datacenter" "dc" { name = "DC0" }
    data "vsphere_distributed_virtual_switch" "it" { name = "DVS0" }
    ${resource("virtual_disk.it", `datacenter = ${DC}`, 'datastore = "LocalDS_0"', `vmdk_path = "${cli}.vmdk"`, "size = 1", 'type = "thin"')}
    ${resource("folder.it", `datacenter_id = ${DC}`, 'type = "vm"', `path = "${cli}"`)}
    ${resource("compute_cluster.it", `datacenter_id = ${DC}`, `name = "${cli}"`)}
    ${resource("distributed_port_group.it", "distributed_virtual_switch_uuid = data.vsphere_distributed_virtual_switch.it.id", `name = "${cli}"`)}`,
  );
  const config = (description: string): string => `
    ${resource("tag_category.it", `name = "${cli}"`, `description = "${description}"`, 'cardinality = "SINGLE"', "associable_types = []")}
    module "inner" {
      source     = "./inner"
      depends_on = [vsphere_tag_category.it]
    }`;
  tf.write(config("before"));
  expect((await tf.run("get")).code).toBe(0);
  await tf.apply();
  await sandbox.resetRequests();
  await tf.apply(config("after"));
  const methods = (await sandbox.requests()).map(({ method }) => method);
  expect(methods.filter((method) => /^(Destroy_Task|Delete|Create(Folder|Cluster|DV|Virtual))/.test(method))).toEqual(
    [],
  );
  expect(await sandbox.files("LocalDS_0")).toContain(`${cli}.vmdk`);
});

test("a renamed holder or another spelling replaces nothing, and a replaced holder takes its children along", async () => {
  const config = (name: string, vm: unknown): string =>
    resource("datacenter.it", `name = "${name}"`) +
    resource("folder.it", "datacenter_id = vsphere_datacenter.it.moid", 'type = "network"', `path = "${name}"`) +
    resource(
      "distributed_virtual_switch.it",
      "datacenter_id = vsphere_datacenter.it.moid",
      "folder = vsphere_folder.it.path",
      `name = "${name}"`,
    ) +
    resource(
      "distributed_port_group.it",
      "distributed_virtual_switch_uuid = vsphere_distributed_virtual_switch.it.id",
      'name = "child"',
    ) +
    resource("tag_category.it", `name = "${name}"`, 'cardinality = "SINGLE"', "associable_types = []") +
    resource("tag.it", "category_id = vsphere_tag_category.it.id", 'name = "child"') +
    resource(
      "tag_attachment.it",
      "tag_id = vsphere_tag.it.id",
      'entity_type = "VirtualMachine"',
      `entity_id = "${vm}"`,
    );
  const tf = await workspace(sandbox);
  const replaced = async (...flags: string[]): Promise<string[]> =>
    Object.entries<ServerObject>((await tf.plan(undefined, ...flags)).changes)
      .filter(([, { actions }]) => actions.includes("delete"))
      .map(([address]) => address.slice("vsphere_".length, -".it".length))
      .sort();
  await tf.apply(config("old", vms[2]?.uuid));
  await sandbox.resetRequests();
  expect((await tf.apply(config("new", vms[2]?.moid))).warnings).toEqual([]);
  expect((await sandbox.requests()).filter(({ method }) => /^(Destroy_Task|Move)|detach/.test(method))).toEqual([]);
  expect(await sandbox.govc("ls", "/new/network/new")).toContain("child");

  await tf.run("taint", "vsphere_tag_category.it");
  expect(await replaced("-replace=vsphere_datacenter.it")).toEqual([
    "datacenter",
    "distributed_port_group",
    "distributed_virtual_switch",
    "folder",
    "tag",
    "tag_attachment",
    "tag_category",
  ]);
});

test("nothing is replaced by what cannot be made, and what this run makes counts as there", async () => {
  const portGroup = (name: string, virtualSwitch: string): string =>
    resource(
      `host_port_group.${name}`,
      `host_system_id = "${HOST}"`,
      `name = "${name}"`,
      `virtual_switch_name = ${virtualSwitch}`,
    );
  const cluster = (...lines: string[]): string =>
    resource("compute_cluster.it", 'name = "needy"', `datacenter_id = ${DC}`, ...lines);
  const folder = (path: string): string =>
    resource("folder.it", `path = "${path}"`, 'type = "host"', `datacenter_id = ${DC}`);
  const group = (name: string): string =>
    resource("compute_cluster_host_group.it", `compute_cluster_id = ${CLUSTER}`, `name = "${name}"`);
  const labelled = (...lines: string[]): string =>
    resource("folder.labelled", 'path = "labelled"', 'type = "datacenter"', ...lines);
  const tf = await workspace(sandbox);
  await tf.apply(portGroup("it", '"vSwitch0"') + cluster() + folder("site") + group("mine") + labelled());
  await sandbox.govc("cluster.group.create", "-cluster", "DC0_C0", "-name", "theirs", "-host");
  await sandbox.govc("folder.create", "/DC0/host/site/rack");
  const replace = ["-replace=vsphere_compute_cluster.it", "-replace=vsphere_folder.labelled"];

  await sandbox.resetRequests();
  const { errors, warnings } = await tf.tryApply(
    portGroup("it", '"typo"') +
      portGroup("new", '"typo"') +
      cluster('folder = "typo"') +
      folder("site") +
      group("theirs") +
      labelled('custom_attributes = { typo = "x" }') +
      resource("folder.tagged", 'path = "tagged"', 'type = "datacenter"', 'tags = ["backup/gold"]'),
    ...replace,
  );
  expect(errors.sort()).toEqual([
    expect.stringMatching(/^Cannot plan.*No tag has the id "backup\/gold".*data source/),
    expect.stringMatching(/^Cannot replace the cluster "needy".*no folder at \/DC0\/host\/typo/),
    expect.stringMatching(/^Cannot replace the host group "theirs".*already exists/),
    expect.stringMatching(/^Cannot replace the port group "it".*no switch named "typo"/),
    expect.stringMatching(/^Cannot replace the vsphere_folder "labelled".*"typo"/),
  ]);
  expect(warnings).toContainEqual(expect.stringMatching(/port group "new" needs is missing.*no switch named "typo"/));
  expect((await sandbox.requests()).filter(({ method }) => /^(Destroy_Task|Remove|Reconf)/.test(method))).toEqual([]);

  const made = await tf.apply(
    resource(
      "host_virtual_switch.it",
      `host_system_id = "${HOST}"`,
      'name = "made"',
      "network_adapters = []",
      "active_nics = []",
    ) +
      portGroup("it", "vsphere_host_virtual_switch.it.name") +
      folder("renamed") +
      cluster('folder = join("/", [vsphere_folder.it.path, "rack"])') +
      group("mine") +
      labelled(),
    ...replace,
  );
  expect(made.warnings).toEqual([]);
  expect(await sandbox.govc("ls", "/DC0/host/renamed/rack")).toContain("needy");
  const specs = (await hostNetwork()).portgroup.map(({ spec }: ServerObject) => spec);
  expect(named(specs, "it")?.vswitchName).toBe("made");
});
