// Replicas, and templates that are registered in several datacenters, share a BIOS UUID.
import { beforeAll, expect, test } from "vitest";
import { UNKNOWN } from "../../../src/schema/value.ts";
import { moRef } from "../../../src/vsphere/index.ts";
import { converge, expectSettled } from "../../support/lab.ts";
import { fillPod } from "../../support/machines.ts";
import { useSite } from "./site.ts";

const site = useSite();
let [cluster, pod, elsewhere] = [];
const values = (refs = []) => refs.map(({ value }) => value).sort();
const onPod = async (name) => site.copy(name, { datastore: moRef("Datastore", site.datastores[1]) });
async function twinOf({ uuid }, made) {
  await site.reconfigure(await made, { uuid });
  return made;
}
const clusterConfiguration = async () => (await site.sandbox.object(cluster)).configurationEx;
const podConfiguration = async () => (await site.sandbox.object(pod)).podStorageDrsEntry.storageDrsConfig;
const named = (list, name) => values(list?.find((it) => it.name === name)?.vm);

beforeAll(async () => {
  [cluster, pod] = [await site.find("/DC0/host/DC0_C0"), await fillPod(site.sandbox)];
  elsewhere = { pool: moRef("ResourcePool", await site.find("/DC0/host/DC0_H0/Resources")) };
});

const LISTS = {
  vsphere_compute_cluster_vm_group: [
    () => ({ compute_cluster_id: cluster }),
    async (name) => named((await clusterConfiguration()).group, name),
  ],
  vsphere_compute_cluster_vm_anti_affinity_rule: [
    () => ({ compute_cluster_id: cluster }),
    async (name) => named((await clusterConfiguration()).rule, name),
  ],
  vsphere_datastore_cluster_vm_anti_affinity_rule: [
    () => ({ datastore_cluster_id: pod }),
    async (name) => named((await podConfiguration()).podConfig.rule, name),
  ],
};

test.for(Object.keys(LISTS))("%s keeps to its VMs", async (type) => {
  const [holder, membersOf] = LISTS[type];
  const name = type.slice(8);
  const [a, b, c] = await Promise.all(["a", "b", "c"].map((it) => onPod(`${name}-${it}`)));
  const listing = (...virtual_machine_ids) => ({ ...holder(), name, virtual_machine_ids });
  await twinOf(a, site.copy(`${name}-far`, elsewhere));
  const driver = await site.settle(listing(a.uuid, b.uuid), site.driver(type));

  const near = await twinOf(b, onPod(`${name}-near`));
  await site.settle(listing(a.uuid, b.uuid, c.uuid), driver);
  expect(await membersOf(name)).toEqual([a.moid, b.moid, c.moid].sort());

  await site.remove(b);
  for (const _ of ["once", "and with the state that the failure left"])
    await expect(converge(driver, listing(a.uuid, b.uuid, c.uuid))).rejects.toThrow(/may be a replica/);
  expect(await membersOf(name)).not.toContain(near.moid);
  await site.settle(listing(a.uuid, near.moid, c.uuid), driver);
  expect(await membersOf(name)).toContain(near.moid);

  await site.remove(c);
  const restored = await twinOf(c, onPod(c.name));
  await site.settle(listing(a.uuid, near.moid, c.uuid), driver);
  await site.settle(listing(a.uuid, c.uuid), driver);
  expect((await membersOf(name)).filter((it) => ![b.moid, c.moid].includes(it))).toEqual(
    [a.moid, restored.moid].sort(),
  );
});

const OVERRIDES = {
  vsphere_drs_vm_override: [
    (level) => ({ compute_cluster_id: cluster, drs_enabled: true, drs_automation_level: level ?? "fullyAutomated" }),
    async () => ((await clusterConfiguration()).drsVmConfig ?? []).map(({ key, behavior }) => [key.value, behavior]),
  ],
  vsphere_storage_drs_vm_override: [
    (level) => ({ datastore_cluster_id: pod, sdrs_automation_level: level ?? "automated" }),
    async () => ((await podConfiguration()).vmConfig ?? []).map(({ vm, behavior }) => [vm.value, behavior]),
  ],
};

test.for(Object.keys(OVERRIDES))("%s keeps to its VM", async (type) => {
  const [settings, entries] = OVERRIDES[type];
  const vm = await onPod(type);
  const override = (level) => ({ ...settings(level), virtual_machine_id: vm.uuid });
  await twinOf(vm, site.copy(`${type}-far`, elsewhere));
  const driver = await site.settle(override(), site.driver(type));
  await twinOf(vm, onPod(`${type}-near`));
  await site.settle(override("manual"), driver);
  expect(await entries()).toEqual([[vm.moid, "manual"]]);
  await converge(driver, null);
  expect(await entries()).toEqual([]);
});

test("a VM that is restored in its place is taken up, and the plan says so until state has it", async () => {
  const vm = site.vm("lost");
  const driver = await site.settle(vm);
  const original = await site.inspect("lost");
  await site.sandbox.govc("vm.clone", "-vm", "lost", "-on=false", "backup");
  await site.remove(original);
  const { moid } = await site.inspect("backup");
  await site.reconfigure({ moid }, { uuid: original.uuid, name: "lost" });
  expect((await converge(driver, vm)).warnings).toEqual([expect.stringMatching(`been restored: .*${moid}`)]);
  expect(driver.state().moid).toBe(moid);
  expect(await driver.plan(vm)).toMatchObject({ action: "no-op", warnings: [] });
});

test("a snapshot of a VM that has a replica is taken by the VM's moid", async () => {
  const vm = await site.copy("db");
  await site.makeReplica(vm, "db-replica");
  const driver = site.driver("vsphere_virtual_machine_snapshot");
  const snapshot = { snapshot_name: "before", description: "d", memory: false, quiesce: false };
  const { errors } = await driver.plan({ ...snapshot, virtual_machine_uuid: vm.uuid });
  expect(errors.join()).toMatch(new RegExp(`/DC0/vm/db \\(${vm.moid}\\).* Give the moid`));
  await site.settle({ ...snapshot, virtual_machine_uuid: vm.moid }, driver);
  const has = async (name) => Boolean((await site.sandbox.vm(name)).snapshot);
  expect([await has("db"), await has("db-replica")]).toEqual([true, false]);
});

test("of templates that share a UUID, the one in the pool's datacenter or with the instance UUID is cloned", async () => {
  const source = await site.copy("golden");
  await site.reconfigure(source, { memoryMB: 2048 });
  await site.sandbox.govc("datacenter.create", "DC1");
  await twinOf(source, site.copy("registered-again"));
  await site.sandbox.govc("object.mv", "/DC0/vm/registered-again", "/DC1/vm");
  const from = (template_uuid, name, more) => site.vm(name, { clone: [{ template_uuid }], ...more });
  const driver = await site.settle(from(source.uuid, "web"));
  expect(await site.inspect("web")).toMatchObject({ memory: 2048 });
  expect(await site.driver().plan(from(source.uuid, "later", { resource_pool_id: UNKNOWN }))).toMatchObject({
    errors: [],
  });

  await site.makeReplica(source, "golden-replica");
  await expectSettled(driver, from(source.uuid, "web"));
  const { instanceUuid } = (await site.sandbox.object(source.moid)).config;
  const { errors } = await site.driver().plan(from(source.uuid, "second"));
  expect(errors.join()).toContain(`${instanceUuid} for /DC0/vm/golden`);
  await site.settle(from(instanceUuid, "second"));
  expect(await site.inspect("second")).toMatchObject({ memory: 2048 });
  expect((await converge(driver, from(instanceUuid, "web"))).action).toBe("update");
});
