// The model test's moves. Each takes the world and an arbitrary number `n`, and does nothing where it cannot apply,
// so that every sequence is valid and shrinks freely.
import { moRef } from "../../src/vsphere/index.ts";
import { incumbentSchema } from "../support/incumbent.ts";

const UNITS = [0, 1, 2, 3, 4, 5];
const FOREIGN_UNITS = [8, 9, 10];

const pick = (list, n) => list[n % list.length];
const without = (list, element) => list.filter((other) => other !== element);

/** A slot that a disk left in this step is not free: a new block there would be a rename. */
function freeUnit({ disks, live }, n) {
  const taken = [...disks, ...live.disks].map(({ unit }) => unit);
  const free = UNITS.filter((unit) => !taken.includes(unit));
  return pick(free, n);
}

function addDisk(world, n, more) {
  const unit = freeUnit(world, n);
  const disk = { label: `disk-${++world.serial}`, unit, size: 1, keep: false, ...more };
  if (unit !== undefined) world.disks.splice(n % (world.disks.length + 1), 0, disk);
}

const onDisk = (edit) => (world, n) => edit(pick(world.disks, n), world, n);

/** A rename is known by its slot and a move by its label, so one step does not do both to a disk. */
const reidentifying = (edit) =>
  onDisk((disk, world, n) => {
    if (world.once(disk)) edit(disk, world, n);
  });

/** Cards are known by position or by network, so one step changes the list once. */
const onCards = (edit) => (world, n) => {
  const unused = world.lab.networks.filter((network) => !world.nics.some((nic) => nic.network === network));
  if (world.once("cards")) edit(world, n, pick(unused, n));
};

const set = (valuesOf) => (world, n) => Object.assign(world.settings, valuesOf(n, world));

/** Edits of the configuration. */
export const edits = {
  "set CPUs": set((n) => ({ num_cpus: pick([1, 2, 4], n) })),
  "set memory": set((n) => ({ memory: pick([1024, 2048, 4096], n) })),
  "set hot add": set((n) => ({ cpu_hot_add_enabled: n % 2 === 0, memory_hot_add_enabled: n % 3 === 0 })),
  "set annotation": set((n) => ({ annotation: `note <${n}> & more` })),
  "set extra_config": set((n) => ({
    extra_config: { [`guestinfo.key${n % 2}`]: `${n}` },
    extra_config_reboot_required: n % 3 === 0,
  })),
  "rename the VM": set((_, world) => ({ name: `${world.id}-${++world.serial}` })),
  "move to a datastore": set((n, { lab }) => ({ datastore_id: pick(lab.datastores, n) })),
  "add a disk": (world, n) => addDisk(world, n, { keep: n % 2 === 0 }),
  "attach a disk": async (world, n) => {
    if (freeUnit(world, n) !== undefined) addDisk(world, n, { attached: await world.makeDisk() });
  },
  // On vSAN a directory goes by its name or its UUID.
  "respell the attached disks": ({ disks, live }) => {
    for (const disk of disks.filter(({ attached }) => attached))
      disk.spelling = disk.spelling ? undefined : live.disks.find(({ file }) => file === disk.attached)?.reported;
  },
  "grow a disk": onDisk((disk) => {
    if (!disk.attached) disk.size++;
  }),
  "toggle keep_on_remove": onDisk((disk) => {
    disk.keep = !disk.keep;
  }),
  "remove a disk": onDisk((disk, world) => {
    if (disk.unit !== 0 && disk.uuid) world.disks = without(world.disks, disk);
  }),
  "relabel a disk": reidentifying((disk, world) => {
    disk.label = `disk-${++world.serial}`;
  }),
  "move a disk": reidentifying((disk, world, n) => {
    if (disk.unit !== 0) disk.unit = freeUnit(world, n) ?? disk.unit;
  }),
  "reorder the disks": (world) => world.disks.reverse(),
  "add a card": onCards(({ nics }, n, network) => network && nics.splice(n % (nics.length + 1), 0, { network })),
  "remove a card": onCards(({ nics }, n) => nics.length > 1 && nics.splice(n % nics.length, 1)),
  "change a card's network": onCards(({ nics }, n, network) => network && Object.assign(pick(nics, n), { network })),
};

const addForeignDisk = (fileOf, busOf) => async (world, n) => {
  const { lab, live } = world;
  const free = FOREIGN_UNITS.filter((unit) => !live.disks.some((disk) => disk.unit === unit));
  if (free.length === 0) return;
  await lab.addDisk(live, pick(free, n), await fileOf(world), busOf?.(world));
  world.foreignDisks.push((await world.look()).disks.find(({ unit }) => unit === pick(free, n)).uuid);
};

export async function detach({ lab, live }, key) {
  const { config } = await lab.other.read("VirtualMachine", live.moid, ["config"]);
  const device = config.hardware.device.find((candidate) => candidate.key === key);
  await lab.reconfigure(live, { deviceChange: [{ operation: "remove", device }] });
}

const relocate = ({ lab, live }, spec) => lab.other.task("RelocateVM_Task", lab.ref(live), { spec });

/** What someone else does to the VM between two applies. */
export const outsideChanges = {
  "toggle the power": ({ lab, live }) =>
    lab.other.task(live.power === "poweredOn" ? "PowerOffVM_Task" : "PowerOnVM_Task", lab.ref(live)),
  "attach a volume": addForeignDisk((world) => world.makeDisk()),
  "add a disk in the VM's directory": addForeignDisk(() => undefined),
  "add a disk on a new controller": addForeignDisk(
    () => undefined,
    (world) => (world.buses < 3 ? ++world.buses : undefined),
  ),
  "make a replica": async (world) => {
    world.replicas.push(await world.lab.makeReplica(world.live, `${world.id}-replica-${++world.serial}`));
  },
  "detach a volume": async (world) => {
    const disk = world.live.disks.find(({ uuid }) => uuid === world.foreignDisks[0]);
    if (!disk) return;
    await detach(world, disk.key);
    world.foreignDisks.shift();
    world.looseFiles.push(disk.file);
  },
  "add a foreign card": async (world) => {
    // On the slot of a declared card that was just removed, it would be that card.
    if (world.nics.some(({ mac }) => !mac) || world.foreignMacs.length > 1) return;
    const backing = { _type: "VirtualEthernetCardNetworkBackingInfo", deviceName: "VM Network" };
    const device = { _type: "VirtualVmxnet3", key: -1, backing, addressType: "generated" };
    await world.lab.reconfigure(world.live, { deviceChange: [{ operation: "add", device }] });
    world.foreignMacs = (await world.look()).nics.filter(({ network }) => !network).map(({ mac }) => mac);
  },
  "remove a declared card": async (world, n) => {
    const nic = pick(world.nics, n);
    if (!world.once("cards")) return;
    await detach(world, world.live.nics.find(({ mac }) => mac === nic.mac).key);
    nic.mac = undefined;
  },
  "resize while off": ({ lab, live }) => live.power === "poweredOff" && lab.reconfigure(live, { numCPUs: 8 }),
  "write a key": ({ lab, live, foreignKeys }, n) => {
    foreignKeys["backup.last"] = `${n}`;
    return lab.reconfigure(live, { extraConfig: [{ key: "backup.last", value: `${n}` }] });
  },
  rename: (world) => world.lab.reconfigure(world.live, { name: `${world.id}-${++world.serial}` }),
  "migrate to a host": (world, n) => relocate(world, { host: moRef("HostSystem", pick(world.lab.hosts, n)) }),
  // Moving an attached file would break the path that the configuration gives for it.
  "migrate to a datastore": (world, n) =>
    ![...world.disks, ...world.applied].some(({ attached }) => attached) &&
    relocate(world, { datastore: moRef("Datastore", pick(world.lab.datastores, n)) }),
};

/** What someone else does between a plan and its apply. */
export const lateChanges = {
  ...outsideChanges,
  "put another disk in place of one that is to go": async (world) => {
    const leaving = world.applied.find(({ uuid, size }) => size === 1 && !world.disks.some((it) => it.uuid === uuid));
    const disk = world.live.disks.find(({ uuid }) => uuid === leaving?.uuid);
    if (!disk) return;
    await detach(world, disk.key);
    world.applied = without(world.applied, leaving);
    world.looseFiles.push(disk.file);
    await world.lab.addDisk(world.live, disk.unit, await world.makeDisk());
    world.foreignDisks.push((await world.look()).disks.find(({ unit }) => unit === disk.unit).uuid);
  },
};

/** Only what the incumbent's schema has. */
function incumbentValues({ attributes = {}, block_types: blocks = {} }, values) {
  const own = Object.keys(attributes).map((name) => [name, values[name]]);
  const nested = Object.entries(blocks).map(([name, { block }]) => [
    name,
    values[name]?.map((element) => incumbentValues(block, element)),
  ]);
  return Object.fromEntries([...own, ...nested]);
}

function editState(world, edit) {
  world.inDoubt = true;
  world.driver.editState(edit);
}

/** What happens to the state of a VM that is as its configuration says. */
export const stateChanges = {
  "lose the private state": (world) => editState(world, (instance) => ({ ...instance, private: undefined })),
  "take the incumbent's state": (world) =>
    editState(world, (instance) => ({
      ...instance,
      attributes: incumbentValues(incumbentSchema.resource_schemas.vsphere_virtual_machine.block, instance.attributes),
      private: btoa('{"schema_version":"3"}'),
    })),
  import: async (world) => {
    editState(world, () => undefined);
    // An import knows cards by position, so it may swap their networks.
    for (const nic of world.nics) nic.mac = undefined;
    await world.converge({ importId: world.live.moid });
  },
  ignore_changes: async (world, n) => {
    const { config, live } = world;
    const unwanted = {
      power_state: live.power === "poweredOn" ? "off" : "on",
      memory: 512,
      disk: config.disk.filter(({ unit_number }) => unit_number === 0),
      network_interface: config.network_interface.slice(1),
    };
    const name = pick(Object.keys(unwanted), n);
    world.settings.annotation = `ignoring ${name} ${++world.serial}`;
    await world.converge({ ignore: [name], overrides: { [name]: unwanted[name] } });
  },
};
