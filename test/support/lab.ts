// A sandbox with the ids that a VM's configuration needs, a second login for outside changes, and the server's view.
import { Client, moRef } from "../../src/vsphere/index.ts";
import { withNamedPaths } from "./machines.ts";
import { startSandbox } from "./sandbox.ts";

export const MARK = "holdfast.unfinished";

export async function startLab({ leaseSeconds, ...options } = {}) {
  const sandbox = await startSandbox(options);
  const { server, user, password } = sandbox;
  // The import of a killed run holds its VM until its lease runs out.
  if (leaseSeconds) await sandbox.control("setLeaseTimeout", leaseSeconds);
  const other = new Client({ server, user, password, allowUnverifiedSsl: true });
  const { content } = await other.about();
  const find = (inventoryPath) => other.call("FindByInventoryPath", content.searchIndex, { inventoryPath });
  const ids = (paths) => Promise.all(paths.map(async (path) => (await find(`/DC0/${path}`)).value));
  const datacenter = await find("/DC0");
  const vmFolder = await find("/DC0/vm");
  const [pool] = await ids(["host/DC0_C0/Resources"]);
  const ref = (vm) => moRef("VirtualMachine", vm.moid);
  const reconfigure = (vm, spec) => other.task("ReconfigVM_Task", ref(vm), { spec });
  const datastores = await ids([0, 1].map((n) => `datastore/LocalDS_${n}`));

  return {
    sandbox,
    other,
    ref,
    reconfigure,
    datastores,
    networks: await ids([0, 1, 2].map((n) => `network/DC0_DVPG${n}`)),
    hosts: await ids([0, 1, 2].map((n) => `host/DC0_C0/DC0_C0_H${n}`)),
    template: (await sandbox.vm("template")).config.uuid,
    placement: { resource_pool_id: pool, datastore_id: datastores[0] },

    /** The VM as the server has it, read without Holdfast's client. */
    async inspect(nameOrMoid) {
      const vm = await (/^vm-\d+$/.test(nameOrMoid) ? sandbox.object(nameOrMoid) : sandbox.vm(nameOrMoid));
      return vm && summarize(await withNamedPaths(sandbox, vm));
    },

    async moids() {
      const { childEntity } = await sandbox.object(vmFolder.value);
      return childEntity.map(({ value }) => value);
    },

    /** Every disk file, as "[datastore] path". */
    async diskFiles() {
      const on = async (name) => (await sandbox.files(name)).map((path) => `[${name}] ${path}`);
      return [...(await on("LocalDS_0")), ...(await on("LocalDS_1"))].filter((file) => /(?<!-flat)\.vmdk$/.test(file));
    },

    /** Makes a disk of 1 GiB that belongs to no VM. vSAN has no files at its root, so there it goes into `volumes`. */
    async makeDisk(path, datastore = "LocalDS_0") {
      const spec = {
        _type: "FileBackedVirtualDiskSpec",
        diskType: "thin",
        adapterType: "lsiLogic",
        capacityKb: 2 ** 20,
      };
      const isVsan = (await sandbox.object((await find(`/DC0/datastore/${datastore}`)).value)).summary.type === "vsan";
      const name = `[${datastore}] ${isVsan && !path.includes("/") ? "volumes/" : ""}${path}`;
      const directory = { name: name.replace(/\/[^/]*$/, ""), datacenter, createParentDirectories: true };
      if (name.includes("/")) await other.call("MakeDirectory", content.fileManager, directory);
      await other.task("CreateVirtualDisk_Task", content.virtualDiskManager, { name, datacenter, spec });
      return name;
    },

    deleteDisk: (name) => other.task("DeleteVirtualDisk_Task", content.virtualDiskManager, { name, datacenter }),

    /** Attaches an existing file, or with none makes a disk in the VM's directory. With `busNumber`, on a new controller. */
    addDisk(vm, unitNumber, file, busNumber) {
      const fileName = file ?? `[${vm.datastore}]`;
      const backing = {
        _type: "VirtualDiskFlatVer2BackingInfo",
        fileName,
        diskMode: "persistent",
        thinProvisioned: true,
      };
      const controller = { _type: "ParaVirtualSCSIController", key: -2, busNumber, sharedBus: "noSharing" };
      const controllerKey = busNumber ? controller.key : vm.disks[0].controllerKey;
      const device = { _type: "VirtualDisk", key: -1, controllerKey, unitNumber, backing, capacityInKB: 2 ** 20 };
      return reconfigure(vm, {
        deviceChange: [
          ...(busNumber ? [{ operation: "add", device: controller }] : []),
          { operation: "add", fileOperation: file ? undefined : "create", device },
        ],
      });
    },

    /** Makes a VM with the BIOS UUID of `vm`, as replication does, and resolves to its moid. */
    async makeReplica(vm, name) {
      const config = { name, uuid: vm.uuid, guestId: "otherGuest", files: { vmPathName: "[LocalDS_0]" } };
      const args = { config, pool: moRef("ResourcePool", pool) };
      return (await other.task("CreateVM_Task", vmFolder, args)).value;
    },

    async makeTag(name) {
      const post = (kind, create_spec) => other.rest.post(`/rest/com/vmware/cis/tagging/${kind}`, { create_spec });
      const category_id = await post("category", {
        name,
        description: "",
        cardinality: "MULTIPLE",
        associable_types: [],
      });
      return post("tag", { name, description: "", category_id });
    },

    async tagsOf({ moid }) {
      const path = "/rest/com/vmware/cis/tagging/tag-association?~action=list-attached-tags";
      return (await other.rest.post(path, { object_id: { type: "VirtualMachine", id: moid } })) ?? [];
    },

    async remove(vm) {
      if (vm.power === "poweredOn") await other.task("PowerOffVM_Task", ref(vm));
      await other.task("Destroy_Task", ref(vm));
    },

    async stop() {
      await other.close();
      await sandbox.stop();
    },
  };
}

function summarize({ self, config, runtime, guest }) {
  const devices = config.hardware.device.toSorted((a, b) => (a.unitNumber ?? 0) - (b.unitNumber ?? 0));
  const options = (config.extraConfig ?? []).map(({ key, value }) => [key, value?._value ?? value]);
  return {
    moid: self.value,
    name: config.name,
    uuid: config.uuid,
    power: runtime.powerState,
    host: runtime.host.value,
    address: guest.ipAddress,
    cpus: config.hardware.numCPU,
    memory: config.hardware.memoryMB,
    annotation: config.annotation ?? "",
    extraConfig: Object.fromEntries(options),
    datastore: /^\[(.*?)]/.exec(config.files.vmPathName)[1],
    disks: devices
      .filter(({ _typeName }) => _typeName === "VirtualDisk")
      .map(({ key, controllerKey, unitNumber: unit, capacityInKB, backing: { uuid, fileName: file, reported } }) => {
        return { key, controllerKey, unit, size: capacityInKB / 2 ** 20, uuid, file, reported: reported ?? file };
      }),
    nics: devices
      .filter(({ macAddress }) => macAddress)
      .map(({ key, macAddress: mac, backing }) => ({ key, mac, network: backing.port?.portgroupKey })),
  };
}

/** Plans and applies, and throws on any error. Resolves to the plan. */
export async function converge(driver, vm, options) {
  const plan = await driver.plan(vm, options);
  const { errors } = plan.errors.length > 0 ? plan : await driver.apply();
  if (errors.length > 0) throw new Error(errors.join("\n"));
  return plan;
}

export async function expectSettled(driver, vm) {
  const { action, changes = [], errors, warnings } = await driver.plan(vm);
  if (action === "no-op" && errors.length === 0) return;
  throw new Error([`The next plan is not empty: ${action} ${changes}`, ...errors, ...warnings].join("\n"));
}
