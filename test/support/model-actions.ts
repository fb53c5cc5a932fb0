// The model test's moves. Each takes the world and an arbitrary number `n`, and does nothing where it cannot apply,
// so that every sequence is valid and shrinks freely.
import { moRef } from "../../src/vsphere/index.ts";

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

const addForeignDisk = (fileOf) => async (world, n) => {
  const { lab, live } = world;
  const free = FOREIGN_UNITS.filter((unit) => !live.disks.some((disk) => disk.unit === unit));
  if (free.length === 0) return;
  await lab.addDisk(live, pick(free, n), await fileOf(world));
  world.foreignDisks.push((await world.look()).disks.find(({ unit }) => unit === pick(free, n)).uuid);
};

async function detach({ lab, live }, key) {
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
    !world.disks.some(({ attached }) => attached) &&
    relocate(world, { datastore: moRef("Datastore", pick(world.lab.datastores, n)) }),
};
