// Fails each request of an apply in turn, for disks and snapshots. See docs/contributing/fault-tests.md for the variables.
import { expect } from "vitest";
import { moRef } from "../../src/vsphere/index.ts";
import { sweepResources } from "./resource-sweep.ts";

const disk = (name, size) => ({
  datacenter: "DC0",
  datastore: "LocalDS_0",
  vmdk_path: `${name}/data.vmdk`,
  size,
  type: "thin",
  create_directories: true,
});
const filesIn = async (lab, name) => (await lab.diskFiles()).filter((file) => file.includes(`] ${name}/`));

async function uuidOfDisk({ other }, name) {
  const { content } = await other.about();
  const datacenter = await other.call("FindByInventoryPath", content.searchIndex, { inventoryPath: "DC0" });
  return other.call("QueryVirtualDiskUuid", content.virtualDiskManager, {
    name: `[LocalDS_0] ${name}/data.vmdk`,
    datacenter,
  });
}

async function newVm(lab, name) {
  const template = await lab.sandbox.vm("template");
  const spec = {
    location: { pool: moRef("ResourcePool", lab.placement.resource_pool_id) },
    powerOn: false,
    template: false,
  };
  const args = { folder: moRef("Folder", template.parent.value), name, spec };
  await lab.other.task("CloneVM_Task", moRef("VirtualMachine", template.self.value), args);
  return lab.inspect(name);
}

async function attachable(lab, name) {
  const [vm, file] = [await newVm(lab, name), await lab.makeDisk(`${name}-data.vmdk`)];
  const it = { virtual_machine_uuid: vm.uuid, datastore_id: lab.datastores[0], path: file.split("] ")[1], slot: "0:3" };
  const expectAt =
    (...units) =>
    async () => {
      const { disks } = await lab.inspect(name);
      const wanted = [[vm.disks[0].unit, vm.disks[0].file], ...units.map((unit) => [unit, file])];
      expect(disks.map(({ unit, file }) => [unit, file])).toEqual(wanted);
      expect(await lab.diskFiles()).toContain(file);
    };
  return { it, expectAt };
}

async function snapshotted(lab, name) {
  const vm = await newVm(lab, name);
  await lab.other.task("CreateSnapshot_Task", lab.ref(vm), {
    name: "theirs",
    description: "",
    memory: false,
    quiesce: false,
  });
  const it = { virtual_machine_uuid: vm.uuid, snapshot_name: "ours", description: "a", memory: false, quiesce: false };
  const flatten = (trees = []) => trees.flatMap((tree) => [tree, ...flatten(tree.childSnapshotList)]);
  const expectOurs = (description) => async (state) => {
    const found = flatten((await lab.sandbox.vm(name)).snapshot?.rootSnapshotList);
    const ours = description ? [{ name: "ours", description, snapshot: { value: state.id } }] : [];
    expect(found).toMatchObject([{ name: "theirs" }, ...ours]);
  };
  return { it, expectOurs };
}

sweepResources({
  vsphere_virtual_disk: {
    create: async ({ lab, name }) => ({
      wanted: disk(name, 1),
      check: async () => expect(await filesIn(lab, name)).toEqual([`[LocalDS_0] ${name}/data.vmdk`]),
    }),
    async grow({ lab, name, apply }) {
      await apply(disk(name, 1));
      const uuid = await uuidOfDisk(lab, name);
      async function check(state) {
        expect([state.size, await uuidOfDisk(lab, name)]).toEqual([2, uuid]);
        expect(await filesIn(lab, name)).toHaveLength(1);
      }
      return { wanted: disk(name, 2), check };
    },
    async destroy({ lab, name, apply }) {
      await apply(disk(name, 1));
      const neighbour = await lab.makeDisk(`${name}/theirs.vmdk`);
      return { wanted: null, check: async () => expect(await filesIn(lab, name)).toEqual([neighbour]) };
    },
  },
  vsphere_virtual_disk_attachment: {
    async create({ lab, name }) {
      const { it, expectAt } = await attachable(lab, name);
      return { wanted: it, check: expectAt(3) };
    },
    async "move to another slot"({ lab, name, apply }) {
      const { it, expectAt } = await attachable(lab, name);
      await apply(it);
      return { wanted: { ...it, slot: "0:4" }, check: expectAt(4) };
    },
    async destroy({ lab, name, apply }) {
      const { it, expectAt } = await attachable(lab, name);
      await apply(it);
      return { wanted: null, check: expectAt() };
    },
  },
  vsphere_virtual_machine_snapshot: {
    async create({ lab, name }) {
      const { it, expectOurs } = await snapshotted(lab, name);
      return { wanted: it, check: expectOurs("a") };
    },
    async describe({ lab, name, apply }) {
      const { it, expectOurs } = await snapshotted(lab, name);
      await apply(it);
      return { wanted: { ...it, description: "b" }, check: expectOurs("b") };
    },
    async destroy({ lab, name, apply }) {
      const { it, expectOurs } = await snapshotted(lab, name);
      await apply(it);
      return { wanted: null, check: expectOurs(undefined) };
    },
  },
});
