import { afterAll, beforeAll, expect, test } from "vitest";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_2", "/DC0/datastore/DC0_POD0");
  await sandbox.govc("pool.create", "/DC0/host/DC0_C0/Resources/web", "/DC0/host/DC0_H0/Resources/web");
  await sandbox.govc("fields.add", "-type", "VirtualMachine", "owner");
  await sandbox.govc("tags.category.create", "-d", "Stages", "-t", "Folder", "stage");
  await sandbox.govc("tags.create", "-d", "Live", "-c", "stage", "prod");
  // Networks that share the name of the standard one.
  for (const path of ["Virtual Private Clouds/blue", "NSX Managed Folders/shop/blue"]) {
    const folders = path.split("/").map((_, depth, names) => `/DC0/network/${names.slice(0, depth + 1).join("/")}`);
    for (const folder of folders) await sandbox.govc("folder.create", folder);
    const name = `switch${folders.length}`;
    await sandbox.govc("dvs.create", "-folder", folders.at(-1), name);
    await sandbox.govc("dvs.portgroup.add", "-dvs", name, "VM Network");
  }
});
afterAll(() => sandbox.stop());

const DC = 'datacenter_id = "datacenter-1"';
const moid = async (path) => JSON.parse(await sandbox.govc("collect", "-json", "-o", path, "name")).self.value;
const lookups = (bodies) =>
  Object.entries(bodies)
    .map(([address, body]) => `data "vsphere_${address.replace(".", '" "')}" {\n${body}\n}\n`)
    .join("");

test("every lookup finds what the server has", async () => {
  const vpcNetwork = await moid("/DC0/network/Virtual Private Clouds/blue/VM Network");
  const projectNetwork = await moid("/DC0/network/NSX Managed Folders/shop/blue/VM Network");
  const { uuid } = await sandbox.object(await moid("/DC0/network/Virtual Private Clouds/blue/switch2"));
  const rootPool = await moid("/DC0/host/DC0_C0/Resources");
  const [{ id: tagId }] = JSON.parse(await sandbox.govc("tags.ls", "-json"));
  const [{ id: categoryId }] = JSON.parse(await sandbox.govc("tags.category.ls", "-json"));
  const cluster = { id: await moid("/DC0/host/DC0_C0"), resource_pool_id: rootPool };
  const category = { id: categoryId, name: "stage", description: "Stages", associable_types: ["Folder"] };
  const tag = { id: tagId, name: "prod", description: "Live", category_id: categoryId };
  const cases = {
    "datacenter.only": ["", { id: "datacenter-1", virtual_machines: (await sandbox.vms()).sort() }],
    "compute_cluster.name": [`name = "DC0_C0"\n${DC}`, cluster],
    "compute_cluster.path": ['name = "/DC0/host/DC0_C0"', cluster],
    "host.clustered": [
      `name = "DC0_C0_H1"\n${DC}`,
      { id: await moid("/DC0/host/DC0_C0/DC0_C0_H1"), resource_pool_id: rootPool },
    ],
    "resource_pool.root": [`name = "DC0_C0/Resources"\n${DC}`, { id: rootPool }],
    "resource_pool.child": [
      `name = "web"\nparent_resource_pool_id = "${rootPool}"`,
      { id: await moid("/DC0/host/DC0_C0/Resources/web") },
    ],
    "datastore.wildcard": [
      `name = "Local*_1"\n${DC}`,
      { id: await moid("/DC0/datastore/LocalDS_1"), stats: { capacity: "4398046511104", free: "4398046511104" } },
    ],
    "datastore_cluster.pod": [`name = "DC0_POD0"\n${DC}`, { datastores: ["LocalDS_2"] }],
    "storage_policy.vsan": ['name = "vSAN Default Storage Policy"', { id: "aa6d5a82-1c88-45da-85d3-3d74b91a5bad" }],
    "folder.vm": ['path = "/DC0/vm"', { id: await moid("/DC0/vm") }],
    "network.standard": [
      `name = "VM Network"\n${DC}\nfilter { network_type = "Network" }`,
      { id: await moid("/DC0/network/VM Network"), type: "Network" },
    ],
    "network.on_switch": [
      `name = "VM Network"\n${DC}\ndistributed_virtual_switch_uuid = "${uuid}"`,
      { id: vpcNetwork, type: "DistributedVirtualPortgroup" },
    ],
    "network.vpc": [`name = "VM Network"\n${DC}\nvpc_id = "blue"`, { id: vpcNetwork }],
    "network.project": [`name = "VM Network"\n${DC}\nvpc_id = "blue"\nvpc_project_id = "shop"`, { id: projectNetwork }],
    "custom_attribute.owner": ['name = "owner"', { id: "0", managed_object_type: "VirtualMachine" }],
    "tag_category.name": ['name = "stage"', category],
    "tag_category.id": [`id = "${categoryId}"`, category],
    "tag.name": [`name = "prod"\ncategory_id = "${categoryId}"`, tag],
    "tag.id": [`id = "${tagId}"`, tag],
  };
  const tf = await workspace(sandbox, { prelude: false });
  await tf.apply(lookups(Object.fromEntries(Object.entries(cases).map(([address, [body]]) => [address, body]))));
  for (const [address, [, expected]] of Object.entries(cases)) {
    expect(tf.state(`data.vsphere_${address}`), address).toMatchObject(expected);
  }
});

test("an ambiguous name lists the candidates, and a missing one suggests near matches", async () => {
  const cases = {
    "network.ambiguous": [`name = "VM Network"\n${DC}`, /\/DC0\/network\/VM Network.*filter/s],
    "network.other_vpc": [`name = "VM Network"\n${DC}\nvpc_id = "green"`, /Virtual Private Clouds\/blue/],
    "resource_pool.ambiguous": [`name = "web"\n${DC}`, /DC0_H0\/Resources\/web/],
    "host.several": [DC, /DC0_C0_H1/],
    "datastore.misspelt": [`name = "LocalDS0"\n${DC}`, /LocalDS_0/],
    "compute_cluster.bad_datacenter": [
      'name = "DC0_C0"\ndatacenter_id = "datacenter-99"',
      /No datacenter has the id "datacenter-99"/,
    ],
    "tag_category.misspelt": ['name = "Stage"', /"stage"/],
    "custom_attribute.misspelt": ['name = "ownr"', /"owner"/],
    "storage_policy.misspelt": ['name = "vSAN Defualt Storage Policy"', /vSAN Default Storage Policy/],
  };
  const tf = await workspace(sandbox, { prelude: false });
  const bodies = Object.fromEntries(Object.entries(cases).map(([address, [body]]) => [address, body]));
  const { diagnostics } = await tf.plan(lookups(bodies));
  for (const [address, [, message]] of Object.entries(cases)) {
    const details = diagnostics.filter((found) => found.address === `data.vsphere_${address}`).map((it) => it.detail);
    expect(details, address).toEqual([expect.stringMatching(message)]);
  }
});

test("a network lookup waits for the network to appear", async () => {
  const tf = await workspace(sandbox, { prelude: false });
  await sandbox.resetRequests();
  const applying = tf.apply(
    lookups({ "network.late": `name = "late"\n${DC}\nretry_timeout = 60\nretry_interval = 50` }),
  );
  const reads = async () => (await sandbox.requests()).filter(({ method }) => method === "RetrievePropertiesEx").length;
  await expect.poll(reads, { timeout: 30_000, interval: 200 }).toBeGreaterThan(10);
  await sandbox.govc("dvs.portgroup.add", "-dvs", "DVS0", "late");
  await applying;
  expect(tf.state("data.vsphere_network.late").id).toBe(await moid("/DC0/network/late"));
});

test("on standalone ESXi the only datacenter, host and pool need no name, and labels are refused", async () => {
  const esx = await startSandbox({ esx: true });
  try {
    const tf = await workspace(esx, { prelude: false });
    const host = "datacenter_id = data.vsphere_datacenter.it.id";
    await tf.apply(lookups({ "datacenter.it": "", "host.it": host, "resource_pool.it": "" }));
    expect(tf.state("data.vsphere_datacenter.it").id).toBe("ha-datacenter");
    expect(tf.state("data.vsphere_host.it")).toMatchObject({ id: "ha-host", resource_pool_id: "ha-root-pool" });
    expect(tf.state("data.vsphere_resource_pool.it").id).toBe("ha-root-pool");
    const { errors } = await tf.plan('resource "vsphere_custom_attribute" "a" { name = "a" }');
    expect(errors).toEqual([expect.stringContaining("vCenter")]);
  } finally {
    await esx.stop();
  }
});
