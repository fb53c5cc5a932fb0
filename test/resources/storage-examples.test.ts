import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as compute from "../../src/resources/compute/index.ts";
import * as guest from "../../src/resources/guest/index.ts";
import * as inventory from "../../src/resources/inventory/index.ts";
import * as storage from "../../src/resources/storage/index.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const read = (kind, { type }) => readFileSync(new URL(`../../examples/${kind}/${type}.tf`, import.meta.url), "utf8");
const examples = [compute, guest, inventory, storage]
  .flatMap(({ resources, dataSources }) => [
    ...resources.map((it) => read("resources", it)),
    ...dataSources.filter(({ type }) => type !== "vsphere_dynamic").map((it) => read("data-sources", it)),
  ])
  .join("\n");

let sandbox: Sandbox;
let tf: Awaited<ReturnType<typeof workspace>>;
beforeAll(async () => {
  sandbox = await startSandbox();
  tf = await workspace(sandbox);
});
afterAll(() => sandbox.stop());

const idOf = (address) => tf.state(address).id;

// Each test starts from what the one before it left.
test("the examples apply, though the replies to their creations are lost", async () => {
  const methods = ["CreateResourcePool", "CreateVApp", "CreateDatacenter", "CreateStoragePod", "CreateVmfsDatastore"];
  for (const method of [
    ...methods,
    "CreateNasDatastore",
    "PbmCreate",
    "CreateSnapshot_Task",
    "CreateCustomizationSpec",
  ]) {
    await sandbox.inject({ method, action: { drop: "reply" } });
  }
  await tf.apply(examples);
  await tf.expectSettled();
  const [vApp, vm] = [await sandbox.object(idOf("vsphere_vapp_container.shop")), await sandbox.vm("orders-db")];
  expect(vm.parentVApp.value).toBe(vApp.self.value);
  expect(vm.snapshot.rootSnapshotList).toMatchObject([{ name: "before-upgrade" }]);
  expect(vm.snapshot.rootSnapshotList[0].childSnapshotList).toBeUndefined();
  expect(vApp.vAppConfig.entityConfig).toMatchObject([{ key: { value: vm.self.value }, stopAction: "guestShutdown" }]);
  expect((await sandbox.object(idOf("vsphere_resource_pool.batch"))).customValue).toMatchObject([{ value: "4711" }]);
});

test("VMs move into and out of a vApp", async () => {
  const [pool, vApp] = ["vsphere_resource_pool.batch", "vsphere_vapp_container.shop"];
  const swapped = examples.replace(/(resource_pool_id += )(\S+)\.id/g, (line, argument, parent) =>
    [pool, vApp].includes(parent) ? `${argument}${parent === pool ? vApp : pool}.id` : line,
  );
  const { moid } = tf.state("vsphere_virtual_machine.orders_db");
  await tf.apply(swapped);
  await tf.expectSettled();
  expect((await sandbox.object(moid)).resourcePool.value).toBe(idOf(pool));
  expect((await sandbox.vm("ledger-0")).parentVApp.value).toBe(idOf(vApp));
  await tf.apply(examples);
});

test("mistakes surface at plan time", async () => {
  const { errors } = await tf.plan(
    examples
      .replace("[data.vsphere_vmfs_disks.local.disks[0]]", '["naa.9"]')
      .replace(/memory_limit += 65536/, "memory_limit = 1\nmemory_reservation = 2")
      .replace('["filer.example.com"]', '["a", "b"]'),
  );
  for (const text of [
    "A disk cannot leave a datastore",
    "is more than memory_limit",
    "NFS version 3 takes one address",
  ]) {
    expect(errors.join("\n")).toContain(text);
  }
});

test("what holds something foreign is not destroyed", async () => {
  await sandbox.govc("pool.create", "/DC0/host/DC0_C0/Resources/batch/theirs");
  await sandbox.govc("cluster.create", "-dc", "/emea/dublin", "their-cluster");
  await sandbox.govc("datastore.mkdir", "-ds", "scratch", "backups");
  await sandbox.govc("datastore.upload", "-ds", "scratch", import.meta.filename, "backups/their-file");
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_2", "/DC0/datastore/filers");
  const { errors } = await tf.tryApply(examples, "-destroy");
  const held = errors.map((error) => /still holds "(.*?)"/.exec(error)?.[1] ?? error);
  expect(held.sort()).toEqual(["LocalDS_2", "backups/their-file", "their-cluster", "theirs"]);

  await sandbox.govc("pool.destroy", "/DC0/host/DC0_C0/Resources/batch/theirs");
  await sandbox.govc("object.destroy", "/emea/dublin/host/their-cluster");
  await sandbox.govc("datastore.rm", "-ds", "scratch", "backups/their-file");
  await sandbox.govc("object.mv", "/DC0/datastore/filers/LocalDS_2", "/DC0/datastore");
  const ids = ["vsphere_vmfs_datastore.scratch", "vsphere_resource_pool.batch"].map(idOf);
  await tf.destroy();
  for (const id of ids) expect(await sandbox.object(id)).toBeUndefined();
});
