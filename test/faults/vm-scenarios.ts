// The applies that the fault sweep disturbs. Each prepares a VM of the given name, and returns the configuration to
// apply (`wanted`), with a `check` of the VM that results or the disk files that must outlive it (`spared`).
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { converge } from "../support/lab.ts";
import { scratchDirectory } from "../support/processes.ts";
import { customizedClone, disk, nics, smallClone } from "../support/vm-configs.ts";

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

export const commonScenarios = {
  async "create a clone"(lab, name) {
    lab.tag ??= await lab.makeTag("swept");
    const attached = await lab.makeDisk(`${name}-data.vmdk`);
    const attachment = { attach: true, path: attached.replace("[LocalDS_0] ", ""), datastore_id: lab.datastores[0] };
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

  "add a disk and a card live": update((lab) => ({ disk: [disk(0, 1), disk(1, 2)], network_interface: nics(lab, 2) }), {
    sizes: [1, 2],
    cards: 2,
    power: ["powerOn"],
  }),

  "grow and add a disk with a restart": update(() => ({ num_cpus: 2, disk: [disk(0, 2), disk(1, 3)] }), {
    sizes: [2, 3],
    cards: 1,
    power: ["powerOn", "shutdown", "powerOn"],
  }),
};

export const awkwardScenarios = {
  async "restart on a named host, with volatile guestinfo and a serial file"(lab, name, driver) {
    const [, host] = lab.hosts;
    const configure = (user_data, more) =>
      smallClone(lab, name, {
        host_system_id: host,
        cloud_init: [{ user_data }],
        serial_port: [{ datastore_id: lab.datastores[1], path: `${name}.log` }],
        ...more,
      });
    await converge(driver, configure("old"));
    await converge(driver, configure("live"));
    async function check(vm) {
      expect(vm).toMatchObject({ host, cpus: 2, extraConfig: { "guestinfo.userdata": btoa("live") } });
      await expectRunning(lab, name, vm, { sizes: [1], cards: 1, power: ["powerOn", "shutdown", "powerOn"] });
    }
    return { wanted: configure("live", { num_cpus: 2 }), check };
  },

  async "start a VM that asks about its serial file"(lab, name, driver) {
    const serial_port = [{ datastore_id: lab.datastores[1], path: `${name}.log` }];
    const configure = (power_state) => smallClone(lab, name, { serial_port, power_state });
    await converge(driver, configure("on"));
    await converge(driver, configure("off"));
    await lab.reconfigure(await lab.inspect(name), {
      extraConfig: [{ key: "answer.msg.serial.file.open", value: "" }],
    });
    async function check() {
      const { summary } = await lab.sandbox.object(lab.datastores[1]);
      expect(readFileSync(join(summary.url, `${name}.log`), "utf8")).toBe("boot\nboot\n");
    }
    return { wanted: configure("on"), check };
  },
};

async function libraryItem(lab, name, ...command) {
  await lab.sandbox.govc("library.create", name);
  await lab.sandbox.govc(...command);
  const [{ id }] = JSON.parse(await lab.sandbox.govc("library.info", "-json", `/${name}/item`));
  return { clone: [{ template_uuid: id }] };
}

async function parentVm(lab, name, ...flags) {
  await lab.sandbox.govc("vm.clone", "-vm", "template", "-c", "1", ...flags, name);
  return (await lab.inspect(name)).uuid;
}

const ova = () => writeOva(scratchDirectory());

/** Each prepares what a VM is made from, and returns the arguments that name it. */
const sources = {
  nothing: () => ({}),
  "a template": (lab) => ({ clone: [{ template_uuid: lab.template }] }),
  "a snapshot, linked": async (lab) => {
    const template_uuid = await parentVm(lab, "base", "-on=false");
    await lab.sandbox.govc("snapshot.create", "-vm", "base", "base");
    return { clone: [{ template_uuid, linked_clone: true }] };
  },
  "a running VM": async (lab) => ({ clone: [{ template_uuid: await parentVm(lab, "parent"), instant_clone: true }] }),
  "an OVA": async () => ({ ovf_deploy: [{ local_ovf_path: await ova() }] }),
  "a library's appliance": async (lab) => libraryItem(lab, "ovf", "library.import", "-n", "item", "ovf", await ova()),
  "a library's template": (lab) => libraryItem(lab, "vmtx", "library.clone", "-vm", "template", "vmtx", "item"),
};

function lifeOf(source) {
  const configure = async (lab, name, more) => {
    lab.sources ??= {};
    lab.sources[source] ??= await sources[source](lab);
    const hardware = { num_cpus: 1, disk: [disk(0, 1), disk(1, 2)], network_interface: nics(lab, 1) };
    return { name, ...lab.placement, ...hardware, ...lab.sources[source], ...more };
  };
  const born = source === "a running VM" ? [] : ["powerOn"];
  const create = async (lab, name) => ({
    wanted: await configure(lab, name),
    check: (vm) => expectRunning(lab, name, vm, { sizes: [1, 2], cards: 1, power: born }),
  });
  const change = async (lab, name, driver) => {
    await converge(driver, await configure(lab, name));
    const before = await lab.inspect(name);
    async function check(vm) {
      expect(vm).toMatchObject({ moid: before.moid, cpus: 2, disks: [before.disks[0]], nics: before.nics });
      expect(await lab.sandbox.powerHistory(name)).toEqual([...born, "shutdown", "powerOn"]);
    }
    return { wanted: await configure(lab, name, { num_cpus: 2, disk: [disk(0, 1)] }), check };
  };
  const destroy = async (lab, name, driver) => {
    await converge(driver, await configure(lab, name, { disk: [disk(0, 1), disk(1, 2, { keep_on_remove: true })] }));
    await lab.addDisk(await lab.inspect(name), 5);
    const [, kept, foreign] = (await lab.inspect(name)).disks;
    return { wanted: null, spared: [kept.file, foreign.file] };
  };
  return Object.entries({ create, update: change, destroy }).map(([verb, scenario]) => [
    `${verb} a VM made from ${source}`,
    Object.assign(scenario, { prepare: (lab) => configure(lab) }),
  ]);
}

export const sourceScenarios = Object.fromEntries(Object.keys(sources).flatMap(lifeOf));
export const scenarios = { ...commonScenarios, ...sourceScenarios, ...awkwardScenarios };
