// Disks, attachments and files on vSAN, which reports a top-level directory by its UUID, and on thin-only NFS.
import { expect, test } from "vitest";
import { converge, expectSettled } from "../../support/lab.ts";
import { CONVERT, useSite } from "./site.ts";

const site = useSite();
const files = () => site.sandbox.files("vsan");
const refusal = (driver, wanted) => converge(driver, wanted).then(() => "applied", String);

async function newVm(name) {
  await converge(site.driver(), site.vm(name));
  return site.lab.inspect(name);
}

/** A vsphere_virtual_disk that a stopped VM has attached. */
async function heldDisk(name) {
  const [driver, path] = [site.driver("virtual_disk"), `${name}-volumes/data.vmdk`];
  await converge(driver, site.disk(path));
  const vm = await newVm(name);
  await site.lab.addDisk(vm, 1, `[vsan] ${path}`);
  return { driver, path, vm, reported: (await site.disksOf(name))[1].reported.replace("[vsan] ", "") };
}

test("a disk that a stopped VM holds is not deleted, as a disk or as a file", async () => {
  const { driver, path } = await heldDisk("holder");
  expect(await refusal(driver, null)).toContain('is attached to "holder"');
  const file = site.driver("file");
  const importId = JSON.stringify({ datacenter: "DC0", datastore: "vsan", path });
  await converge(file, { datacenter: "DC0", datastore: "vsan", destination_file: path, source_file: "" }, { importId });
  expect(await refusal(file, null)).toContain('is attached to "holder"');
  expect(await files()).toContain(path);
});

test("a disk is neither deleted nor grown while its directory cannot be translated, and plans go on", async () => {
  const { driver, path } = await heldDisk("doubted");
  await site.sandbox.forbid({ method: CONVERT });
  await expectSettled(driver, site.disk(path));
  for (const wanted of [null, site.disk(path, { size: 2 })])
    expect(await refusal(driver, wanted)).toMatch(/does not say whether .* has attached/);
  expect([await files(), (await site.disksOf("doubted"))[1].size]).toEqual([expect.arrayContaining([path]), 1]);
});

test("a namesake in another directory holds nothing back", async () => {
  await heldDisk("unrelated");
  const driver = site.driver("virtual_disk");
  await converge(driver, site.disk("free/deep/../data.vmdk"));
  await converge(driver, null);
  expect(await files()).not.toContain("free/data.vmdk");
});

test("a disk grows through its running VM, and never under a snapshot", async () => {
  const { driver, path, vm } = await heldDisk("grower");
  await site.lab.other.task("PowerOnVM_Task", site.lab.ref(vm));
  await converge(driver, site.disk(path, { size: 2 }));
  expect((await site.disksOf("grower"))[1].size).toBe(2);
  await site.sandbox.govc("snapshot.create", "-vm", "grower", "before");
  expect(await refusal(driver, site.disk(path, { size: 3 }))).toContain("would corrupt the snapshots");
});

test("another spelling replaces no disk and moves no file", async () => {
  const { driver, path, reported } = await heldDisk("spelled");
  await expectSettled(driver, site.disk(reported));
  const [file, directory] = [site.driver("file"), reported.split("/")[0]];
  const it = (top) => ({ datastore: "vsan", source_file: import.meta.filename, destination_file: `${top}/a.txt` });
  await converge(file, it(directory));
  await expectSettled(file, it(path.split("/")[0]));

  const byId = site.driver("virtual_disk");
  await converge(byId, site.disk(`${directory}/b.vmdk`));
  expect((await byId.plan(site.disk("unmade/b.vmdk"))).action).toBe("replace");
  await site.sandbox.forbid({ method: CONVERT });
  expect((await driver.plan(site.disk(reported))).errors.join()).toContain("does not say whether");
});

test.for(["answers", "refuses"])("an attachment is made once and undone, when the server %s", async (how) => {
  const [vm, path] = [await newVm(`attached-${how}`), `lent-${how}/data.vmdk`];
  await site.makeDisk(path);
  if (how === "refuses") await site.sandbox.forbid({ method: CONVERT });
  const driver = site.driver("virtual_disk_attachment");
  const it = { virtual_machine_uuid: vm.uuid, datastore_id: site.vsan, path };
  await site.sandbox.inject({ method: "ReconfigVM_Task", action: { drop: "reply" } });
  await converge(driver, it);
  expect((await site.disksOf(vm.name)).slice(1).map(({ file }) => file)).toEqual([`[vsan] ${path}`]);
  expect(await driver.plan(it)).toEqual({ action: "no-op", errors: [], warnings: [] });
  await converge(driver, null);
  expect([await site.disksOf(vm.name), await files()]).toMatchObject([[{ unit: 0 }], expect.arrayContaining([path])]);
});

test("an attachment is imported by either spelling, and takes no file in the VM's directory", async () => {
  const { path, reported, vm } = await heldDisk("imported");
  const it = { virtual_machine_uuid: vm.uuid, datastore_id: site.vsan, path };
  for (const spelling of [path, reported]) {
    const importId = JSON.stringify({ virtual_machine_uuid: vm.uuid, file: `[vsan] ${spelling}` });
    const plan = await site.driver("virtual_disk_attachment").plan(it, { importId });
    expect(plan).toMatchObject({ action: "no-op", errors: [] });
  }
  await site.lab.makeDisk("imported/inside.vmdk", "vsan");
  await site.lab.reconfigure(vm, { name: "renamed" });
  const inside = { ...it, path: "imported/inside.vmdk" };
  expect(await refusal(site.driver("virtual_disk_attachment"), inside)).toContain("lies in the VM's directory");
});

test("a file and a disk are uploaded into new directories, and a killed upload's namespace is cleared", async () => {
  const upload = (destination_file) =>
    converge(site.driver("file"), {
      ...{ datastore: "vsan", source_file: import.meta.filename, destination_file, create_directories: true },
    });
  await upload("uploads/a/b/notes.txt");
  await site.sandbox.inject({ method: "DeleteDatastoreFile_Task", action: { fault: "NoPermission" }, times: 2 });
  await site.sandbox.inject({ method: "MoveDatastoreFile_Task", action: { fault: "NoPermission" } });
  await expect(upload("uploads/seed.vmdk")).rejects.toThrow();
  expect((await files()).join()).toContain("holdfast-upload-");
  await upload("uploads/seed.vmdk");
  expect((await files()).filter((file) => /upload/.test(file))).toEqual(["uploads/a/b/notes.txt", "uploads/seed.vmdk"]);
});

test("the plan refuses a disk or a file at the root", async () => {
  const file = { datastore: "vsan", source_file: import.meta.filename, destination_file: "top.txt" };
  for (const plan of [
    await site.driver("virtual_disk").plan(site.disk("top.vmdk")),
    await site.driver("file").plan(file),
  ])
    expect(plan.errors.join()).toContain("holds no file at its root");
});

test.for(["vsan", "nfs", "LocalDS_0"])(
  "a thin disk on %s is imported and kept, whatever its type",
  async (datastore) => {
    const name = await site.lab.makeDisk("found/data.vmdk", datastore);
    const importId = JSON.stringify({ virtual_disk_path: `/DC0/${name}` });
    const it = (more) => ({ datacenter: "DC0", datastore, vmdk_path: "found/data.vmdk", size: 1, ...more });
    const driver = site.driver("virtual_disk");
    await site.sandbox.resetRequests();
    const plan = await converge(driver, it({ type: "lazy" }), { importId });
    expect(plan).toMatchObject({
      action: "update",
      warnings: [expect.stringContaining("type does not change the disk")],
    });
    await converge(driver, it({ size: 2 }));
    await expectSettled(driver, it({ size: 2 }));
    expect(await site.sent(/VirtualDisk_Task/)).toEqual(["ExtendVirtualDisk_Task"]);
  },
);

test("where the storage decides the format, another type keeps a disk that was not imported", async () => {
  const driver = site.driver("virtual_disk");
  await converge(driver, site.disk("typed/data.vmdk"));
  const { uuid } = driver.state();
  await converge(driver, site.disk("typed/data.vmdk", { type: "eagerZeroedThick" }));
  expect([driver.state().uuid, (await driver.plan(null)).errors]).toEqual([uuid, []]);
});
