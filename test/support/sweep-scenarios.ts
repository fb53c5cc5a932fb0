// The applies that the fault sweep disturbs. Each prepares a VM of the given name, and returns the configuration to
// apply (`wanted`), with a `check` of the VM that results or the disk files that must outlive it (`spared`).
import { expect } from "vitest";
import { converge } from "./lab.ts";
import { customizedClone, disk, nics, smallClone } from "./vm-configs.ts";

async function expectRunning(lab, name, vm, { sizes, cards, power }) {
  expect(vm.disks.map(({ size }) => size)).toEqual(sizes);
  expect(vm.nics.map(({ network }) => network)).toEqual(lab.networks.slice(0, cards));
  expect(await lab.sandbox.powerHistory(name)).toEqual(power);
}

function update(changes, outcome) {
  return async (lab, name, driver) => {
    await converge(driver, smallClone(lab, name));
    const before = await lab.inspect(name);
    const wanted = smallClone(lab, name, changes(lab));
    async function check(vm) {
      expect(vm).toMatchObject({ moid: before.moid, cpus: wanted.num_cpus });
      expect([vm.disks[0].uuid, vm.nics[0].mac]).toEqual([before.disks[0].uuid, before.nics[0].mac]);
      await expectRunning(lab, name, vm, outcome);
    }
    return { wanted, check };
  };
}

export const scenarios = {
  async "create a clone"(lab, name) {
    lab.tag ??= await lab.makeTag("swept");
    const attached = await lab.makeDisk(`${name}-data.vmdk`);
    const attachment = { attach: true, path: `${name}-data.vmdk`, datastore_id: lab.datastores[0] };
    const wanted = smallClone(lab, name, {
      disk: [disk(0, 4), disk(1, 2), disk(2, undefined, attachment)],
      network_interface: nics(lab, 2),
      tags: [lab.tag],
      clone: customizedClone(lab, "192.0.2.21"),
    });
    async function check(vm) {
      await expectRunning(lab, name, vm, { sizes: [4, 2, 1], cards: 2, power: ["powerOn"] });
      expect([vm.disks[2].file, vm.address, await lab.tagsOf(vm)]).toEqual([attached, "192.0.2.21", [lab.tag]]);
    }
    return { wanted, check };
  },

  async "create a blank VM"(lab, name) {
    const wanted = { name, ...lab.placement, disk: [disk(0, 2), disk(1, 3)], network_interface: nics(lab, 1) };
    return { wanted, check: (vm) => expectRunning(lab, name, vm, { sizes: [2, 3], cards: 1, power: ["powerOn"] }) };
  },

  "add a disk and a card live": update((lab) => ({ disk: [disk(0, 1), disk(1, 2)], network_interface: nics(lab, 2) }), {
    sizes: [1, 2],
    cards: 2,
    power: ["powerOn"],
  }),

  "update with a restart": update(() => ({ num_cpus: 2, disk: [disk(0, 2), disk(1, 3)] }), {
    sizes: [2, 3],
    cards: 1,
    power: ["powerOn", "shutdown", "powerOn"],
  }),

  async "destroy with a kept and a foreign disk"(lab, name, driver) {
    await converge(driver, smallClone(lab, name, { disk: [disk(0, 1), disk(1, 2, { keep_on_remove: true })] }));
    await lab.addDisk(await lab.inspect(name), 5);
    const [, kept, foreign] = (await lab.inspect(name)).disks;
    return { wanted: null, spared: [kept.file, foreign.file] };
  },
};
