// However odd a VM is, the configuration generated from it plans nothing.
import { afterAll, beforeAll, expect, test } from "vitest";
import { InProcessDriver, startProvider } from "../../support/driver.ts";
import { type Sandbox, startSandbox } from "../../support/sandbox.ts";
import { expectEmptyOwnPlan } from "./own-plan.ts";

const TYPE = "vsphere_virtual_machine";

let sandbox: Sandbox;
let provider;
let vm;

beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.govc(..."vm.disk.create -vm template -name template/data -size 2GB".split(" "));
  await sandbox.govc(..."vm.network.add -vm template -net DC0_DVPG1".split(" "));
  await sandbox.govc(..."device.cdrom.add -vm template".split(" "));
  vm = await sandbox.vm("template");
  provider = await startProvider(sandbox);
});
afterAll(() => provider.close().then(sandbox.stop));

function partsOf(config) {
  const devices = config.hardware.device;
  const named = (type) => devices.filter(({ _typeName }) => _typeName === type);
  const [[first, disk], [scsi], [drive]] = ["VirtualDisk", "ParaVirtualSCSIController", "VirtualCdrom"].map(named);
  const [card, otherCard] = devices.filter((device) => device.macAddress);
  return { config, devices, first, disk, scsi, drive, card, otherCard };
}

const placeOf = ({ controllerKey, unitNumber }) => ({ controllerKey, unitNumber });
const file = (_typeName, fileName, more) => ({ _typeName, fileName, ...more });
const custom = { _typeName: "SharesInfo", level: "custom", shares: 0 };

const ODDITIES = {
  "two disks on one slot": ({ first, disk }) => Object.assign(disk, placeOf(first)),
  "a disk on the slot of a drive": ({ drive, disk }) => Object.assign(disk, placeOf(drive)),
  "a disk on its controller's own unit": ({ disk }) => Object.assign(disk, { unitNumber: 7 }),
  "a disk past the last unit": ({ disk }) => Object.assign(disk, { unitNumber: 200 }),
  "a disk on unit -1": ({ disk }) => Object.assign(disk, { unitNumber: -1 }),
  "a disk with no unit": ({ disk }) => delete disk.unitNumber,
  "a disk with no controller": ({ disk }) => delete disk.controllerKey,
  "a disk with no backing": ({ disk }) => delete disk.backing,
  "a disk with no datastore": ({ disk }) => delete disk.backing.datastore,
  "a disk with no mode": ({ disk }) => Object.assign(disk.backing, { diskMode: "" }),
  "a disk whose file is lost": ({ disk }) => Object.assign(disk, { capacityInKB: 0, capacityInBytes: 0 }),
  "a disk of a fraction of a GiB": ({ disk }) => Object.assign(disk, { capacityInKB: 100, capacityInBytes: 102400 }),
  "a disk that is thin and eager": ({ disk }) =>
    Object.assign(disk.backing, { thinProvisioned: true, eagerlyScrub: true }),
  "a sparse disk": ({ disk }) => {
    disk.backing = file("VirtualDiskSeSparseBackingInfo", disk.backing.fileName, { diskMode: "persistent" });
  },
  "a mapped LUN": ({ disk }) => {
    const more = { compatibilityMode: "physicalMode", diskMode: "independent_persistent", lunUuid: "02000" };
    disk.backing = file("VirtualDiskRawDiskMappingVer1BackingInfo", disk.backing.fileName, more);
  },
  "two disks with one label and UUID": ({ first, disk }) => {
    disk.deviceInfo = first.deviceInfo;
    disk.backing.uuid = first.backing.uuid;
  },
  "no labels or UUIDs": ({ devices }) => {
    for (const device of devices) {
      delete device.deviceInfo;
      delete device.backing?.uuid;
    }
  },
  "a disk with no shares": ({ disk }) => {
    disk.storageIOAllocation = { _typeName: "StorageIOAllocationInfo", limit: 0, shares: custom };
  },
  "only a controller on bus 2": ({ scsi }) => Object.assign(scsi, { busNumber: 2 }),
  "controllers of two types on one bus": ({ devices, scsi }) =>
    devices.push({ ...scsi, _typeName: "VirtualBusLogicController", key: 999 }),
  "controllers of two types, one shared": ({ devices, scsi }) =>
    devices.push({
      ...scsi,
      _typeName: "VirtualLsiLogicController",
      key: 999,
      busNumber: 3,
      sharedBus: "physicalSharing",
    }),
  "a controller of no known type": ({ scsi }) => Object.assign(scsi, { _typeName: "VirtualSCSIController" }),
  "a drive with no backing or unit": ({ drive }) => Object.assign(drive, { backing: undefined, unitNumber: undefined }),
  "an image on a datastore that is gone": ({ drive }) =>
    Object.assign(drive, { backing: file("VirtualCdromIsoBackingInfo", "[] /vmfs/volumes/1-2/a.iso") }),
  "an image with no name": ({ drive }) => Object.assign(drive, { backing: file("VirtualCdromIsoBackingInfo", "[]") }),
  "four drives": ({ devices, drive }) => devices.push(...[1, 2, 3].map((n) => ({ ...drive, key: 900 + n }))),
  "a card with no backing": ({ card }) => delete card.backing,
  "a card whose network is gone": ({ card }) => Object.assign(card.backing.port, { portgroupKey: "dvportgroup-999" }),
  "a card with no unit or address": ({ card }) =>
    Object.assign(card, { unitNumber: undefined, macAddress: undefined, addressType: "manual" }),
  "two cards with one unit and address": ({ card, otherCard }) => {
    card.addressType = "manual";
    Object.assign(otherCard, { unitNumber: card.unitNumber, macAddress: card.macAddress, addressType: "manual" });
  },
  "a card of the first vmxnet": ({ card }) => Object.assign(card, { _typeName: "VirtualVmxnet" }),
  "an SR-IOV card with no function": ({ card }) => Object.assign(card, { _typeName: "VirtualSriovEthernetCard" }),
  "eleven cards": ({ devices, card }) => {
    for (let n = 0; n < 9; n++)
      devices.push({ ...card, key: 900 + n, unitNumber: 20 + n, macAddress: `00:50:56:00:00:0${n}` });
  },
  "devices that no block describes": ({ devices }) => {
    const types = "Device Floppy ParallelPort SerialPort HdAudioCard USB PCIPassthrough NVDIMM SCSIPassthrough TPM WDT";
    devices.push(...types.split(" ").map((type, n) => ({ _typeName: `Virtual${type}`, key: 900 + n })));
  },
  "no devices": ({ devices }) => devices.splice(0),
  "cores that do not divide the CPUs": ({ config }) =>
    Object.assign(config.hardware, { numCPU: 3, numCoresPerSocket: 2 }),
  "no CPUs or memory": ({ config }) => Object.assign(config.hardware, { numCPU: 0, numCoresPerSocket: 0, memoryMB: 0 }),
  "a guest and hardware from the future": ({ config }) =>
    Object.assign(config, { guestId: "nextGuest", version: "vmx-40" }),
  "hardware from the past": ({ config }) => Object.assign(config, { version: "vmx-03", guestId: "" }),
  "secure boot on BIOS": ({ config }) => {
    config.bootOptions = { _typeName: "VirtualMachineBootOptions", efiSecureBootEnabled: true, bootRetryDelay: 0 };
    config.flags.vbsEnabled = true;
  },
  "reservations above its limits": ({ config }) => {
    const allocation = { _typeName: "ResourceAllocationInfo", reservation: 9000, limit: 1, shares: custom };
    Object.assign(config, {
      cpuAllocation: allocation,
      memoryAllocation: allocation,
      memoryReservationLockedToMax: true,
    });
  },
  "only what the API requires": ({ config }) => {
    const required = "_typeName changeVersion modified name guestFullName version uuid template guestId files hardware";
    for (const name of Object.keys(config)) if (!required.split(" ").includes(name)) delete config[name];
  },
};

/** The devices that no valid block describes. Every other one must be imported. */
const LEFT_OUT = {
  "two disks on one slot": ["disk"],
  "a disk past the last unit": ["disk"],
  "a disk on unit -1": ["disk"],
  "a disk whose file is lost": ["disk"],
  "two disks with one label and UUID": ["disk"],
  "an image on a datastore that is gone": ["cdrom"],
  "an image with no name": ["cdrom"],
  "two cards with one unit and address": ["network_interface"],
  "an SR-IOV card with no function": ["network_interface"],
  "eleven cards": ["network_interface"],
};

async function makeOdd(oddity) {
  const config = structuredClone(vm.config);
  oddity(partsOf(config));
  const object = { type: "VirtualMachine", value: vm.self.value };
  await sandbox.control("setProperty", { object, name: "config", json: config });
}

test.each(Object.keys(ODDITIES))("a VM with %s plans nothing, and can be edited", async (name) => {
  await makeOdd(ODDITIES[name]);
  const { warnings } = await expectEmptyOwnPlan(provider, TYPE, vm.self.value, { annotation: "edited" });
  expect(warnings).toEqual(
    (LEFT_OUT[name] ?? []).map((block) => expect.stringContaining(`Not importing the ${block}`)),
  );
});

test.each([
  [{ scsi_type: "mixed" }, "scsi_type must be one of"],
  [{ scsi_bus_sharing: "mixed" }, "scsi_bus_sharing must be one of"],
  [{ ide_controller_count: 0 }, "ide_controller_count must be at least 1"],
  [{ hardware_version: 40 }, "hardware_version must be one of"],
  [{ num_cpus: 0 }, "num_cpus must be at least 1"],
  [{ network_interface: [{ network_id: "" }] }, "network_interface[0].network_id cannot be empty"],
  [{ network_interface: [{ network_id: "n", adapter_type: "unknown" }] }, "adapter_type must be one of"],
])("%j is refused for a VM that does not have it", async (odd, problem) => {
  await makeOdd(() => undefined);
  const config = { name: "template", resource_pool_id: vm.resourcePool.value, ...odd };
  for (const importId of [vm.self.value, undefined]) {
    const { errors } = await new InProcessDriver(sandbox, provider).plan(config, { importId });
    expect(errors).toEqual([expect.stringContaining(problem)]);
  }
});
