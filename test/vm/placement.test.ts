import { expect } from "vitest";
import { block, clone, DATASTORE, disk, moidOf, nic, OTHER_DATASTORES, POOL, stories } from "../support/machines.ts";

const SHARED = `
resource "vsphere_vapp_container" "bundle" {
  name                    = "bundle"
  parent_resource_pool_id = local.cluster
}
resource "vsphere_tag_category" "role" {
  name             = "role"
  cardinality      = "SINGLE"
  associable_types = ["VirtualMachine"]
}
resource "vsphere_tag" "role" {
  for_each    = toset(["web", "db"])
  name        = each.key
  category_id = vsphere_tag_category.role.id
}
resource "vsphere_custom_attribute" "owner" {
  name                = "owner"
  managed_object_type = "VirtualMachine"
}
resource "vsphere_folder" "apps" {
  path          = "apps"
  type          = "vm"
  datacenter_id = local.sandbox.datacenter
}`;
const labelled = (role, owner) => [
  `tags = [vsphere_tag.role["${role}"].id]`,
  `custom_attributes = { (vsphere_custom_attribute.owner.id) = "${owner}" }`,
];
const hasLabels =
  (tags, values) =>
  ({ observed, customValue }) =>
    expect([observed, (customValue ?? []).map((it) => it.value).filter(Boolean)]).toEqual([tags, values]);
const tagsOf = async (sandbox) =>
  (await sandbox.govc("tags.attached.ls", "-r", "/DC0/vm/labelled")).split("\n").filter(Boolean);
const isAt =
  (expected) =>
  ({ resourcePool, runtime, ids }) =>
    expect({ pool: resourcePool.value, host: runtime.host.value }).toMatchObject(
      Object.fromEntries(Object.entries(expected).map(([what, name]) => [what, ids[name]])),
    );

const liesOn =
  (datastore) =>
  ({ config, disks }) =>
    expect([config.files.vmPathName, disks[0].fileName]).toEqual([0, 1].map(() => expect.stringContaining(datastore)));
const empty = (...names) => names.map((name) => `${name} = ""`);
const asModulesWrite = (...placement) => [
  ...placement,
  ...empty("host_system_id", "folder", "storage_policy_id", "annotation", "firmware", "scsi_type"),
  clone(),
  nic("local.standard", ...empty("mac_address")),
  disk("boot", 0, 1, ...empty("datastore_id", "path", "storage_policy_id")),
];

async function setup(sandbox) {
  await sandbox.govc("folder.create", "-pod", "/DC0/datastore/second");
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_1", "/DC0/datastore/DC0_POD0");
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_2", "/DC0/datastore/second");
  await sandbox.govc("pool.create", "/DC0/host/DC0_C0/Resources/child");
  const paths = {
    root: "/DC0/vm",
    pod1: "/DC0/datastore/DC0_POD0",
    pod2: "/DC0/datastore/second",
    cluster: "/DC0/host/DC0_C0/Resources",
    child: "/DC0/host/DC0_C0/Resources/child",
    h0: "/DC0/host/DC0_C0/DC0_C0_H0",
    h1: "/DC0/host/DC0_C0/DC0_C0_H1",
    alone: "/DC0/host/DC0_H0/Resources",
    alone_host: "/DC0/host/DC0_H0/DC0_H0",
    standard: "/DC0/network/VM Network",
  };
  const ids = Object.entries(paths).map(async ([name, path]) => [name, await moidOf(sandbox, path)]);
  return Object.fromEntries(await Promise.all(ids));
}

stories(
  "placement and labels",
  { setup, shared: `${SHARED}\n${OTHER_DATASTORES}` },
  {
    foldered: [
      {
        vm: [clone(), "folder = vsphere_folder.apps.path"],
        check: ({ parent, ids }) => expect(parent.value).not.toBe(ids.root),
      },
      {
        it: "moves to the root folder",
        vm: [clone()],
        check: ({ parent, ids }) => expect(parent.value).toBe(ids.root),
      },
      {
        it: "is left whole by a folder that does not exist",
        vm: [clone(), 'folder = "aps"', "memory = 2048"],
        warns: [/needs is missing: There is no folder at \/DC0\/vm\/aps/],
        restarts: /memory/,
        power: [],
        fails: /folder: .*aps/,
        check: ({ config, previous }) => expect(config).toEqual(previous.config),
      },
    ],
    hosted: [
      { vm: [clone(), "host_system_id = local.h0"], check: isAt({ host: "h0" }) },
      { it: "moves to another host", vm: [clone(), "host_system_id = local.h1"], check: isAt({ host: "h1" }) },
      { it: "moves to another pool", vm: [clone(), "resource_pool_id = local.child"], check: isAt({ pool: "child" }) },
    ],
    far: [
      { vm: [nic(0), disk("boot", 0, 1)] },
      {
        it: "changes cluster, datastore and network in one migration",
        vm: [
          "resource_pool_id = local.alone",
          "datastore_id = data.vsphere_datastore.ds1.id",
          nic("local.standard"),
          disk("boot", 0, 1),
        ],
        check(seen) {
          isAt({ pool: "alone", host: "alone_host" })(seen);
          expect(seen.sent("RelocateVM_Task")).toHaveLength(1);
          expect([seen.networks, seen.macs, seen.disks[0].datastore]).toEqual([
            ["VM Network"],
            seen.previous.macs,
            "LocalDS_1",
          ]);
        },
      },
    ],
    empty_strings: [
      { it: 'reads "" as not set', vm: asModulesWrite(POOL, DATASTORE, 'datastore_cluster_id = ""') },
      {
        it: "still changes cluster and datastore",
        vm: asModulesWrite("resource_pool_id = local.alone", "datastore_id = data.vsphere_datastore.ds1.id"),
        check(seen) {
          isAt({ host: "alone_host" })(seen);
          liesOn("LocalDS_1")(seen);
        },
      },
      {
        it: "and moves to a datastore cluster",
        vm: asModulesWrite("resource_pool_id = local.alone", 'datastore_id = ""', "datastore_cluster_id = local.pod2"),
        check: liesOn("LocalDS_2"),
      },
    ],
    pods: [
      { vm: [clone(), "datastore_cluster_id = local.pod1"], check: liesOn("LocalDS_1") },
      {
        it: "moves to another datastore cluster",
        vm: [clone(), "datastore_cluster_id = local.pod2"],
        check: liesOn("LocalDS_2"),
      },
      { it: "stays there without the argument", vm: [clone(), "datastore_id = null"], check: liesOn("LocalDS_2") },
    ],
    member: [
      {
        it: "is made in a vApp",
        vm: ["resource_pool_id = vsphere_vapp_container.bundle.id", disk("boot", 0, 1)],
        check: ({ resourcePool }) => expect(resourcePool.type).toBe("VirtualApp"),
      },
      {
        it: "leaves it for a folder",
        vm: ["folder = vsphere_folder.apps.path", disk("boot", 0, 1)],
        check: isAt({ pool: "cluster" }),
      },
      {
        it: "joins it again",
        vm: ["resource_pool_id = vsphere_vapp_container.bundle.id", disk("boot", 0, 1)],
        check: ({ resourcePool }) => expect(resourcePool.type).toBe("VirtualApp"),
      },
    ],
    port_group: [
      {
        it: "takes a vsphere_host_port_group's id as a network",
        vm: [nic('format("tf-HostPortGroup:%s:VM Network", local.h0)')],
        check: ({ networks }) => expect(networks).toEqual(["VM Network"]),
      },
    ],
    labelled: [
      { vm: labelled("web", "ann"), observe: tagsOf, check: hasLabels(["web"], ["ann"]) },
      {
        it: "swaps a tag of a single-valued category",
        vm: labelled("db", "bo"),
        observe: tagsOf,
        check: hasLabels(["db"], ["bo"]),
      },
      { it: "drops its labels", vm: [], observe: tagsOf, check: hasLabels([], []) },
    ],
  },
);

const HOST = `
data "vsphere_datacenter" "dc" {}
data "vsphere_host" "host" { datacenter_id = data.vsphere_datacenter.dc.id }
${block('data "vsphere_datastore" "ds"', 'name = "LocalDS_0"', "datacenter_id = data.vsphere_datacenter.dc.id")}
${block('data "vsphere_network" "net"', "count = 1", 'name = "VM Network"', "datacenter_id = data.vsphere_datacenter.dc.id")}
locals { sandbox = { datastore = data.vsphere_datastore.ds.id, networks = data.vsphere_network.net[*].id } }`;
const onHost = ["resource_pool_id = data.vsphere_host.host.resource_pool_id", nic(0)];

stories(
  "standalone ESXi",
  { server: { esx: true }, prelude: false, shared: HOST },
  {
    edge: [
      { vm: [...onHost, disk("boot", 0, 1)] },
      {
        it: "gains a card, and converts and grows a disk",
        vm: [...onHost, nic(0), disk("boot", 0, 2, "eagerly_scrub = true")],
        restarts: /eagerly_scrub/,
        check: ({ layout, networks }) =>
          expect([layout, networks]).toEqual([["scsi:0:0 2 eager"], ["VM Network", "VM Network"]]),
      },
    ],
  },
);
