import { describe, expect, test } from "vitest";
import { moRef } from "../../src/vsphere/index.ts";
import { useSite } from "../real/sources/site.ts";
import { converge, expectSettled } from "../support/lab.ts";

const site = useSite();
const makeFolder = (path) => site.sandbox.govc("folder.create", path);
const stored = (driver, values) => driver.editState((it) => ({ ...it, attributes: { ...it.attributes, ...values } }));

test("a VM named with %2f is escaped once, whichever spelling state has", async () => {
  const vm = site.vm("web%2f1");
  const driver = await site.settle(vm);
  expect(await site.find("/DC0/vm/web%2f1")).toBe(driver.state().moid);
  for (const name of ["web%2f1", "web/1"]) {
    stored(driver, { name });
    await expectSettled(driver, vm);
  }
});

describe("a VM's folder", () => {
  test("may be absolute, also where state has the relative path", async () => {
    await makeFolder("/DC0/vm/team");
    await makeFolder("/DC0/vm/team/app");
    const vm = site.vm("placed", { folder: "/DC0/vm/team/app" });
    const driver = await site.settle(vm);
    expect(await site.find("/DC0/vm/team/app/placed")).toBe(driver.state().moid);
    stored(driver, { folder: "team/app" });
    await expectSettled(driver, vm);
    await site.settle({ ...vm, annotation: "edited" }, driver);
    await site.settle({ ...vm, folder: "/DC0/vm" }, driver);
    expect(await site.find("/DC0/vm/placed")).toBe(driver.state().moid);
  });

  test("is relative if a folder has that very path", async () => {
    for (const path of ["own", "DC0", "DC0/vm", "DC0/vm/own"]) await makeFolder(`/DC0/vm/${path}`);
    const vm = site.vm("nested", { folder: "/DC0/vm/own" });
    const driver = await site.settle(vm);
    expect(await site.find("/DC0/vm/DC0/vm/own/nested")).toBe(driver.state().moid);
    await site.sandbox.govc("object.mv", "/DC0/vm/DC0/vm/own/nested", "/DC0/vm/own");
    expect((await driver.plan(vm)).changes).toContain("folder");
  });

  test.for(["taem", "/DC0/vm/taem"])("%s, which does not exist, stops a replacement in the plan", async (folder) => {
    const vm = site.vm(`kept-${folder.length}`);
    const { errors } = await (await site.settle(vm)).plan({ ...vm, folder, replace_trigger: "again" });
    expect(errors).toEqual([expect.stringMatching(/Cannot replace .* no folder at \/DC0\/vm\/taem;/)]);
  });
});

test("everything is placed in a datacenter whose root folders have other names", async () => {
  const datacenter_id = await site.find("/DC0");
  for (const type of ["vm", "host", "datastore", "network"]) {
    await site.other.task("Rename_Task", moRef("Folder", await site.find(`/DC0/${type}`)), { newName: `site_${type}` });
    await site.settle({ path: "sub", type, datacenter_id }, site.driver("vsphere_folder"));
  }
  const nas = { host_system_ids: [site.hosts[0]], remote_hosts: ["nas.example.test"], remote_path: "/export" };
  const types = [
    ["vsphere_virtual_machine", "vm", site.vm("")],
    ["vsphere_compute_cluster", "host", { datacenter_id }],
    ["vsphere_datastore_cluster", "datastore", { datacenter_id }],
    ["vsphere_nas_datastore", "datastore", nas],
    ["vsphere_distributed_virtual_switch", "network", { datacenter_id }],
  ];
  for (const [type, root, more] of types) {
    const driver = site.driver(root === "vm" ? undefined : type);
    const sub = `/DC0/site_${root}/sub`;
    for (const [folder, path] of [
      [sub, sub],
      [null, `/DC0/site_${root}`],
      ["sub", sub],
    ]) {
      await site.settle({ ...more, name: type, folder }, driver);
      expect(await site.find(`${path}/${type}`), `${type} in ${folder}`).toBeDefined();
    }
  }
  const vApp = { name: "shop", parent_resource_pool_id: site.placement.resource_pool_id };
  await converge(site.driver("vsphere_vapp_container"), vApp);
  const imported = await site
    .driver()
    .plan(site.vm("vsphere_virtual_machine"), { importId: "sub/vsphere_virtual_machine" });
  expect(imported.errors).toEqual([]);
});
