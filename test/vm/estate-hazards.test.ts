// What a long-lived estate does to a VM, and what its users have reported.
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { Client } from "../../src/vsphere/index.ts";
import { applianceFiles, writeFiles, writeOva } from "../support/appliance.ts";
import { InProcessDriver, startProvider } from "../support/driver.ts";
import { converge, expectSettled, MARK, startLab } from "../support/lab.ts";
import { inspect } from "../support/machines.ts";
import { scratchDirectory } from "../support/processes.ts";
import { customizedClone, disk, nics, smallClone } from "../support/vm-configs.ts";

const lab = await startLab();
const { sandbox } = lab;
const provider = await startProvider(sandbox);
afterEach(() => vi.restoreAllMocks());
afterAll(() => provider.close().then(lab.stop));

await sandbox.govc("library.create", "images");
await sandbox.govc("library.import", "-n", "ovf", "images", writeFiles(scratchDirectory(), applianceFiles()));
await sandbox.govc("library.clone", "-vm", "template", "-ds", "LocalDS_0", "images", "shelf");
const item = async (name) => JSON.parse(await sandbox.govc("library.info", "-json", `/images/${name}`))[0].id;
const [ovfItem, templateItem] = [await item("ovf"), await item("shelf")];
const fromFile = async (spec) => ({
  clone: [],
  disk: [],
  ovf_deploy: [{ local_ovf_path: await writeOva(scratchDirectory(), spec) }],
});

async function made(name, more, shared = provider) {
  const [driver, vm] = [new InProcessDriver(sandbox, shared), smallClone(lab, name, more)];
  const { warnings } = await converge(driver, vm);
  await expectSettled(driver, vm);
  return { driver, vm, warnings, found: await inspect(sandbox, name) };
}

/** Changes what the server is seen to report of each VM's configuration. */
function reporting(change) {
  const { read } = Client.prototype;
  vi.spyOn(Client.prototype, "read").mockImplementation(async function (...args) {
    const found = await read.apply(this, args);
    if (args[0] === "VirtualMachine" && found?.config) change(found.config);
    return found;
  });
}

describe("a guest that is slow to shut down", () => {
  function shortenWait() {
    const { watch } = Client.prototype;
    vi.spyOn(Client.prototype, "watch").mockImplementation(function (type, id, paths, decide, options) {
      return watch.call(this, type, id, paths, decide, paths[0] === "runtime.powerState" ? { timeoutMs: 1 } : options);
    });
  }
  const powerOff = ({ moid }) => lab.other.task("PowerOffVM_Task", lab.ref({ moid }));

  test("has its power cut when the wait ends", async () => {
    const { driver, vm } = await made("forced");
    await sandbox.setGuest("forced", { shutdown: "hang" });
    shortenWait();
    await converge(driver, { ...vm, num_cpus: 2 });
    expect((await sandbox.powerHistory("forced")).slice(-2)).toEqual(["powerOff", "powerOn"]);
  });

  test("is started by the next apply if it goes off after force_power_off = false gave up", async () => {
    const { driver, vm, found } = await made("late", { force_power_off: false });
    await sandbox.setGuest("late", { shutdown: "hang" });
    shortenWait();
    await driver.plan({ ...vm, num_cpus: 2 });
    const { errors, warnings } = await driver.apply();
    expect(errors).toEqual([expect.stringContaining("did not shut down within")]);
    expect(warnings).toContainEqual(expect.stringContaining("may still shut down"));

    await powerOff(found);
    await converge(driver, { ...vm, num_cpus: 2 });
    expect(await lab.inspect("late")).toMatchObject({ power: "poweredOn", cpus: 2 });
  });

  test("is started again when Ctrl-C comes during the wait", async () => {
    const own = await startProvider(sandbox);
    const { driver, vm, found } = await made("halted", {}, own);
    await sandbox.setGuest("halted", { shutdown: "hang" });
    const asked = await sandbox.inject({ method: "ShutdownGuest", action: { hold: "reply" } });
    const waiting = await sandbox.inject({
      method: "CreateFilter",
      bodyIncludes: "powerState",
      action: { hold: "reply" },
    });
    await driver.plan({ ...vm, num_cpus: 2 });
    const applying = driver.apply();
    await asked.reached();
    own.stop();
    await asked.release();
    await Promise.race([waiting.reached(), applying]).finally(waiting.release);
    await powerOff(found);

    expect((await applying).errors).toHaveLength(1);
    expect(await lab.inspect("halted")).toMatchObject({ power: "poweredOn", cpus: 1 });
    await own.close();
  });
});

test("a flag that real servers never report restarts the VM once, not at every apply", async () => {
  reporting(({ tools }) => delete tools.beforeGuestReboot);
  const { driver, vm } = await made("scripted");
  const scripted = { ...vm, run_tools_scripts_before_guest_reboot: true };
  await converge(driver, scripted);
  await expectSettled(driver, scripted);
  expect((await sandbox.vm("scripted")).config.tools.beforeGuestReboot).toBe(true);
});

test("a disk on a further bus leaves the type of someone else's controller alone", async () => {
  const { driver, vm, found } = await made("node", { scsi_type: "lsilogic" });
  const device = { _type: "ParaVirtualSCSIController", key: -1, busNumber: 1, sharedBus: "noSharing" };
  await lab.reconfigure(found, { deviceChange: [{ operation: "add", device }] });
  await converge(driver, { ...vm, scsi_type: null, disk: [disk(0, 1), disk(15, 1)] });
  const { devices, layout } = await inspect(sandbox, "node");
  expect([devices(/ParaVirtual/).length, layout[1]]).toEqual([1, "scsi:1:0 1 thin"]);
  expect(await sandbox.powerHistory("node")).toEqual(["powerOn"]);
});

test("a clone block that a blank VM gains customizes nothing", async () => {
  const { driver, vm } = await made("blank", { clone: [], on_customize_change: "recustomize" });
  await sandbox.resetRequests();
  await converge(driver, { ...vm, clone: customizedClone(lab, "192.0.2.9") });
  expect((await sandbox.requests()).map(({ method }) => method)).not.toContain("CustomizeVM_Task");
});

test("of two resources with one name, the second does not adopt the VM of the first", async () => {
  const [first, second] = [0, 1].map(() => new InProcessDriver(sandbox, provider));
  const vm = smallClone(lab, "twin");
  const starting = await sandbox.inject({ method: "PowerOnVM_Task", action: { hold: "reply" } });
  const making = converge(first, vm);
  await starting.reached();
  await expect(converge(second, vm).finally(starting.release)).rejects.toThrow("Give each its own name");
  await making;
  expect(second.state()).toBeUndefined();
});

describe("a library appliance", () => {
  test("deploys for a user who may not write advanced settings", async () => {
    const action = { fault: "NoPermission" };
    const ban = await sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: MARK, times: 99, action });
    const { found } = await made("humble", { clone: [{ template_uuid: ovfItem }] }).finally(ban.release);
    expect(found.config.annotation ?? "").not.toContain(MARK);
  });

  test("warns of a storage group that it lacks", async () => {
    const clone = [{ template_uuid: ovfItem, ovf_storage_map: { fast: lab.datastores[1] } }];
    const { warnings } = await new InProcessDriver(sandbox, provider).plan(smallClone(lab, "mapped", { clone }));
    expect(warnings).toEqual([expect.stringContaining('has no storage group "fast". It has none.')]);
  });
});

test.for([
  ["a blank VM", async () => ({ clone: [] })],
  ["a clone", async () => ({})],
  ["a library appliance", async () => ({ clone: [{ template_uuid: ovfItem }] })],
  ["a library template", async () => ({ clone: [{ template_uuid: templateItem }] })],
  ["a file", fromFile],
])("the VM from %s keeps a name of any characters", async ([source, settings]) => {
  const name = `${source} 5% a/b\\ & <"ü'> 仮想`;
  const { driver, found } = await made(name, await settings());
  expect([found?.config.uuid, driver.state().name]).toEqual([driver.state().id, name]);
});

describe("reports", () => {
  test("a stored customization specification is applied", async () => {
    await made("specified", {
      clone: [{ template_uuid: lab.template, customization_spec: [{ id: "vcsim-linux-static" }] }],
    });
    expect((await sandbox.vm("specified")).guest.hostName).toBeTruthy();
    const sent = (await sandbox.requests()).findLast(({ method }) => method === "CustomizeVM_Task");
    expect(sent.body).toContain((await lab.inspect("specified")).nics[0].mac);
  });

  test("a host port group's id serves as a network (#554)", async () => {
    const network_id = `tf-HostPortGroup:${lab.hosts[0]}:VM Network`;
    const { found } = await made("grouped", { host_system_id: lab.hosts[0], network_interface: [{ network_id }] });
    expect(found.networks).toEqual(["VM Network"]);
  });

  test("a share level on a cloned disk settles (#1304)", async () => {
    const { found } = await made("shared", { disk: [disk(0, 1, { io_share_level: "high" })] });
    expect(found.disks[0].storageIOAllocation.shares.level).toBe("high");
  });

  test("a disk that someone attached is taken over by its path (#1947)", async () => {
    const { driver, vm, found } = await made("taker");
    await lab.addDisk(await lab.inspect("taker"), 1, await lab.makeDisk("theirs.vmdk"));
    const attached = disk(1, null, { attach: true, path: "theirs.vmdk", datastore_id: lab.datastores[0] });
    const edited = { ...vm, disk: [disk(0, 1), attached] };
    await converge(driver, edited);
    await expectSettled(driver, edited);
    expect((await lab.inspect(found.moid)).disks).toHaveLength(2);
  });

  test("a removal that failed is planned again, and then done (#2297)", async () => {
    const { driver, vm } = await made("shedding", { disk: [disk(0, 1), disk(1, 1)] });
    const edited = { ...vm, disk: [disk(0, 1)] };
    await sandbox.inject({ method: "ReconfigVM_Task", action: { taskFault: "FileLocked" } });
    await expect(converge(driver, edited)).rejects.toThrow("FileLocked");
    expect(driver.state().disk.map(({ label }) => label)).toEqual(["disk0", "disk1"]);
    await converge(driver, edited);
    expect((await lab.inspect("shedding")).disks).toHaveLength(1);
  });

  test("a VM whose template is gone is edited in place (#654)", async () => {
    await sandbox.govc("vm.clone", "-on=false", "-vm", "template", "retired");
    const { driver, vm, found } = await made("heir", {
      clone: [{ template_uuid: (await lab.inspect("retired")).uuid }],
    });
    await sandbox.govc("vm.destroy", "retired");
    await converge(driver, { ...vm, network_interface: nics(lab, 2) });
    expect((await inspect(sandbox, "heir")).macs).toEqual([found.macs[0], expect.any(String)]);
  });

  test("properties size a disk, span lines and come on a disc with no cdrom block (#1708, #713, #489)", async () => {
    const properties = [{ key: "size", type: "int", value: "1" }, { key: "script" }];
    const source = await fromFile({
      transport: "iso",
      properties,
      disks: [{ capacity: 1 }, { capacity: `\${size}`, file: null }],
    });
    const { found } = await made("sized", { ...source, vapp: [{ properties: { size: "3", script: "a\r\n  b\n" } }] });
    expect([found.disks.map(({ size }) => size), found.drives.length]).toEqual([[1, 3], 1]);
  });

  test("dropping the vapp block announces a restart, and restores the defaults", async () => {
    const source = await fromFile({ properties: [{ key: "role", value: "spare" }] });
    const { driver, vm } = await made("reset", { ...source, vapp: [{ properties: { role: "master" } }] });
    const { warnings } = await converge(driver, { ...vm, vapp: [] });
    expect(warnings).toEqual([expect.stringContaining("will restart")]);
    expect((await sandbox.vm("reset")).config.vAppConfig.property).toMatchObject([{ value: "spare" }]);
  });
});

test("reordering an attached disk of a VM without notes is a valid plan, which changes nothing", async () => {
  await lab.makeDisk("reordered.vmdk");
  const attached = disk(1, null, { attach: true, path: "reordered.vmdk", datastore_id: lab.datastores[0] });
  const { driver, vm, found } = await made("reordered", { disk: [attached, disk(0, 1)] });
  driver.editState((instance) => ({ ...instance, private: undefined }));
  const reordered = { ...vm, disk: vm.disk.toReversed() };
  await converge(driver, reordered);
  await expectSettled(driver, reordered);
  expect((await inspect(sandbox, "reordered")).disks).toEqual(found.disks);
});
