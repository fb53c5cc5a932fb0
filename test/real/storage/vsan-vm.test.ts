// A VM's disks, images and serial files on vSAN, which reports a top-level directory by its UUID.
import { expect, test } from "vitest";
import { InProcessDriver, startProvider } from "../../support/driver.ts";
import { converge, expectSettled } from "../../support/lab.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";
import { CONVERT, UUID, useSite } from "./site.ts";

const site = useSite();
const WRITES = /^(Reconfig|Power|Shutdown|Destroy)/;
const withoutNotes = (instance) => ({ ...instance, private: btoa('{"schema_version":"3"}') });
const files = () => site.sandbox.files("vsan");

test.for(["answers", "refuses"])("an attached disk is known by its path, when the server %s", async (how) => {
  const reported = await site.makeDisk(`volumes-${how}/data.vmdk`);
  if (how === "refuses") await site.sandbox.forbid({ method: CONVERT });
  const [driver, vm] = [site.driver(), site.vm(how, [site.attached(`volumes-${how}/data.vmdk`)])];
  await converge(driver, vm);
  expect((await site.disksOf(how))[1].reported).toBe(`[vsan] ${reported}`);
  expect(driver.state().vmx_path).toMatch(UUID);
  await site.sandbox.resetRequests();
  await expectSettled(driver, vm);
  expect(await site.sent(CONVERT)).toEqual([]);
  await converge(driver, null);
  expect((await files()).filter((file) => file.includes(how))).toEqual([
    `volumes-${how}/data-flat.vmdk`,
    `volumes-${how}/data.vmdk`,
  ]);
});

test("another spelling of an attached disk changes nothing, and a namesake is not taken for it", async () => {
  const [reported] = [await site.makeDisk("first/data.vmdk"), await site.makeDisk("second/data.vmdk")];
  const [driver, vm] = [site.driver(), (path) => site.vm("respelled", [site.attached(path)])];
  await converge(driver, vm(reported));
  await expectSettled(driver, vm("first/data.vmdk"));
  expect((await driver.plan(vm("second/data.vmdk"))).errors.join()).toMatch(/second\/data.vmdk is another file than/);

  const imported = site.driver();
  await site.sandbox.resetRequests();
  const { warnings } = await converge(imported, vm("first/data.vmdk"), { importId: driver.state().moid });
  expect([warnings.filter((text) => /No longer managing/.test(text)), await site.sent(WRITES)]).toEqual([[], []]);
  await converge(imported, null);
  expect(await files()).toContain("first/data.vmdk");
});

test.for([{}, { replace_trigger: "again" }])(
  "an own disk that is attached by name keeps its data: %j",
  async (more) => {
    const name = `heir${Object.keys(more).length}`;
    const driver = site.driver();
    await converge(driver, site.vm(name, [{ label: "own", unit_number: 1, size: 2 }]));
    const [, { uuid, file }] = await site.disksOf(name);
    const wanted = site.vm(name, [site.attached(file.replace("[vsan] ", ""))], more);
    expect((await converge(driver, wanted)).effects.join()).not.toContain("delete_disk");
    expect((await site.disksOf(name))[1]).toMatchObject({ uuid, size: 2 });
    await expectSettled(driver, wanted);
  },
);

test("a new disk, and a home, go into the directory that is named", async () => {
  const [directory] = (await site.makeDisk("chosen/other.vmdk")).split("/");
  const disk = { label: "data", unit_number: 1, size: 1, datastore_id: site.vsan, path: "chosen/data.vmdk" };
  const [driver, vm] = [site.driver(), site.vm("placed", [disk], { datastore_path: "chosen" })];
  await converge(driver, vm);
  expect((await site.disksOf("placed"))[1].reported).toBe(`[vsan] ${directory}/data.vmdk`);
  expect(driver.state()).toMatchObject({ vmx_path: `${directory}/placed.vmx`, disk: [{}, { path: disk.path }] });
  expect(await driver.plan(vm)).toMatchObject({ action: "no-op", warnings: [] });
});

test("an image and a serial file are mounted once, whichever spelling state has, and a read-only role sees that", async () => {
  const [directory] = (await site.makeDisk("media/any.vmdk")).split("/");
  await site.sandbox.govc("datastore.upload", "-ds", "vsan", import.meta.filename, "media/tools.iso");
  const vm = (top) =>
    site.vm("mounted", [], {
      ...{ power_state: "on", wait_for_guest_net_timeout: 0 },
      cdrom: [{ datastore_id: site.vsan, path: `${top}/tools.iso` }],
      serial_port: [{ datastore_id: site.vsan, path: `${top}/console.log` }],
    });
  const driver = site.driver();
  await converge(driver, vm("media"));
  const { device } = (await site.sandbox.vm("mounted")).config.hardware;
  expect(device.map((it) => it.backing?.fileName)).toEqual(
    expect.arrayContaining([`[vsan] ${directory}/tools.iso`, `[vsan] ${directory}/console.log`]),
  );
  await expectSettled(driver, vm("media"));
  await expectSettled(driver, vm(directory));

  // As vmware/vsphere stores it.
  driver.editState((instance) => JSON.parse(JSON.stringify(instance).replaceAll("media/", `${directory}/`)));
  await expectSettled(driver, vm("media"));
  const reader = site.sandbox.asUser("reader");
  await reader.grant({ role: "ReadOnly" });
  driver.sandbox = reader;
  await expectSettled(driver, vm("media"));

  driver.sandbox = site.sandbox;
  await site.makeDisk("media2/any.vmdk");
  await site.sandbox.govc("datastore.cp", "-ds", "vsan", "media/tools.iso", "media2/tools.iso");
  expect((await converge(driver, vm("media2"))).changes).toEqual(expect.arrayContaining(["cdrom", "serial_port"]));
  expect(JSON.stringify((await site.sandbox.vm("mounted")).config.hardware)).not.toContain(directory);
  await expectSettled(driver, vm("media2"));
});

test("destroy deletes a declared disk on a second datastore that is vSAN, and keeps a listed volume", async () => {
  const second = { label: "second", unit_number: 1, size: 1, datastore_id: site.vsan };
  const driver = site.driver();
  await converge(driver, site.vm("spread", [second], { datastore_id: site.nfs }));
  await site.lab.addDisk(await site.lab.inspect("spread"), 2, `[vsan] ${await site.makeDisk("lent/spread.vmdk")}`);
  const imported = site.driver();
  await converge(
    imported,
    { name: "spread", resource_pool_id: site.lab.placement.resource_pool_id },
    { importId: driver.state().moid },
  );
  imported.editState(withoutNotes);
  await converge(imported, null);
  expect((await files()).filter((file) => /spread.*(?<!-flat)\.vmdk/.test(file))).toEqual(["lent/spread.vmdk"]);
});

test("a disk that is added on a second vSAN datastore survives a lost reply", async () => {
  const vm = (disks) => site.vm("lossy", disks, { datastore_id: site.nfs });
  const driver = site.driver();
  await converge(driver, vm([]));
  await site.sandbox.inject({ method: "ReconfigVM_Task", action: { drop: "reply" } });
  await converge(driver, vm([{ label: "second", unit_number: 1, size: 1, datastore_id: site.vsan }]));
  expect((await site.disksOf("lossy")).map(({ file }) => file)).toEqual([
    "[nfs] lossy/lossy.vmdk",
    "[vsan] lossy/lossy.vmdk",
  ]);
});

test("what the storage cannot hold or do is refused by the plan", async () => {
  await site.makeDisk("fixed/data.vmdk");
  const [driver, attached] = [site.driver(), site.attached("fixed/data.vmdk")];
  const vm = (disk, more) => site.vm("refused", [attached, ...disk], more);
  await converge(driver, vm([]));
  await site.sandbox.control("addSharedDisk", "naa.1");
  const eager = { label: "root", size: 1, thin_provisioned: false, eagerly_scrub: true };
  const added = { label: "new", unit_number: 2 };
  const mistakes = [
    [vm([{ ...added, size: 1, datastore_id: site.vsan, path: "top.vmdk" }]), /no file at its root/],
    [vm([], { serial_port: [{ datastore_id: site.vsan, path: "top.log" }] }), /no file at its root/],
    [vm([{ ...added, rdm_lun: "naa.1" }]), /mapping file would lie on .* vsan/],
    [vm([], { disk: [eager, attached] }), /Cannot convert .* storage policy/],
  ];
  for (const [wanted, error] of mistakes) expect((await driver.plan(wanted)).errors.join()).toMatch(error);
});

test("an attached disk is never migrated, and one that someone moved blocks no plan", async () => {
  const [plain] = site.lab.datastores;
  const vm = (datastore_id) =>
    site.vm("pinned", [site.attached("pinned/pinned_1.vmdk", { datastore_id })], { datastore_id: site.nfs });
  await site.lab.makeDisk("pinned/pinned_1.vmdk");
  const provider = await startProvider(site.sandbox);
  const driver = new InProcessDriver(site.sandbox, provider);
  await converge(driver, vm(plain));
  await new ResourceDriver(site.sandbox, "vsphere_virtual_disk", provider).plan(site.disk("pinned/pinned_1.vmdk"));
  expect((await driver.plan(vm(site.vsan))).errors.join()).toMatch(/Cannot migrate disk "data".*never moved/);
  await provider.close();

  driver.provider = undefined;
  const spec = { datastore: { type: "Datastore", value: site.nfs } };
  await site.lab.other.task("RelocateVM_Task", site.lab.ref(driver.state()), { spec });
  expect(await driver.plan(vm(plain))).toMatchObject({
    action: "no-op",
    warnings: [expect.stringContaining("is not applied")],
  });
  await site.lab.makeDisk("pinned/pinned_1.vmdk");
  expect((await driver.plan(vm(plain))).errors.join()).toContain("Cannot migrate");
});

test("a mapping file on VMFS is shared by two VMs on vSAN", async () => {
  await site.sandbox.control("addSharedDisk", "naa.2");
  const lun = { label: "lun", unit_number: 1, rdm_lun: "naa.2", datastore_id: site.lab.datastores[0] };
  const [owner, peer] = [site.driver(), site.driver()];
  await converge(owner, site.vm("owner", [lun]));
  const { path } = owner.state().disk[1];
  await converge(peer, site.vm("peer", [{ ...lun, attach: true, path }]));
  await converge(owner, null);
  expect(await site.sandbox.files("LocalDS_0")).toContain(path);
});

test("a disk that moves to NFS may ask to be thin", async () => {
  const vm = (datastore_id, thin_provisioned) =>
    site.vm("thinned", [], { datastore_id, disk: [{ label: "root", size: 1, thin_provisioned }] });
  const driver = site.driver();
  await converge(driver, vm(site.lab.datastores[0], false));
  await converge(driver, vm(site.nfs, true));
  expect((await site.disksOf("thinned"))[0].file).toBe("[nfs] thinned/thinned.vmdk");
});

test("a refresh asks nothing more on other datastores", async () => {
  const path = (await site.lab.makeDisk("plain/data.vmdk")).replace("[LocalDS_0] ", "");
  const datastore_id = site.lab.datastores[0];
  const vm = site.vm("plain", [site.attached(path, { datastore_id })], {
    ...{ datastore_id, serial_port: [{ datastore_id, path: "plain/console.log" }] },
  });
  const driver = site.driver();
  await converge(driver, vm);
  await site.sandbox.resetRequests();
  await expectSettled(driver, vm);
  expect(JSON.stringify(await site.sandbox.requests())).not.toMatch(/ConvertNamespace|>capability</);
});
