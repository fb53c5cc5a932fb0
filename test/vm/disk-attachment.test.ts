import { afterAll, beforeAll, expect, test } from "vitest";
import { block, disk, fillPod, inspect, moidOf, OTHER_DATASTORES, vmBlock } from "../support/machines.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
let tf: Awaited<ReturnType<typeof workspace>>;
let pod: string;
beforeAll(async () => {
  sandbox = await startSandbox();
  pod = await fillPod(sandbox);
  for (const lun of ["naa.1", "naa.2", "naa.3"]) await sandbox.control("addSharedDisk", lun);
  tf = await workspace(sandbox);
});
afterAll(() => sandbox.stop());

const at = (label, slot, ...lines) => block("disk", `label = "${label}"`, `slot = "${slot}"`, ...lines);
const VERSION = "hardware_version = 19";
// Only VMFS holds a mapping file.
const VMFS = "datastore_id = data.vsphere_datastore.ds2.id";
const OWN = [VERSION, disk("boot", 0, 1), at("far", "0:40", "size = 3"), at("lun", "0:41", 'rdm_lun = "naa.1"', VMFS)];
const attachment = (name, ...lines) =>
  block(
    `resource "vsphere_virtual_disk_attachment" "${name}"`,
    "virtual_machine_uuid = vsphere_virtual_machine.db.id",
    ...lines,
  );
const config = ({ size = 2, vm = OWN, count = 6 } = {}) => `
  ${OTHER_DATASTORES}
  ${vmBlock("db", vm)}
  resource "vsphere_virtual_disk" "data" {
    count = 6
    datacenter = "DC0"
    datastore_cluster_id = "${pod}"
    vmdk_path = "volumes/\${count.index}.vmdk"
    size = ${size}
    type = "thin"
    create_directories = true
  }
  ${attachment(
    "data",
    `count = ${count}`,
    "datastore_id = vsphere_virtual_disk.data[count.index].datastore_id",
    "path = vsphere_virtual_disk.data[count.index].vmdk_path",
    'slot = count.index == 0 ? "0:30" : null',
  )}\n`;
const volumes = async () => (await inspect(sandbox, "db")).disks.filter((it) => it.fileName.includes("volumes/"));
const volumeFiles = async () =>
  (await Promise.all([1, 2].map((n) => sandbox.files(`LocalDS_${n}`))))
    .flat()
    .filter((it) => /volumes\/\d\.vmdk/.test(it));

// Each test starts from what the one before it left.
test("disks in a datastore cluster are each attached once, though a reply is lost", async () => {
  await sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: "volumes/", action: { drop: "reply" } });
  await tf.apply(config());
  await tf.expectSettled();
  const attached = await volumes();
  expect(attached.map((it) => it.slot)).toEqual([1, 2, 3, 30, 4, 5].map((unit) => `scsi:0:${unit}`));
  for (const { datastore } of attached) expect(datastore).toMatch(/^LocalDS_[12]$/);
  expect(tf.state("vsphere_virtual_machine.db").disk.map((it) => it.label)).toEqual(["boot", "far", "lun"]);
});

test("attached disks grow while the VM runs, and a detached one keeps its file", async () => {
  await tf.apply(config({ size: 4, count: 5 }));
  expect((await volumes()).map((it) => it.size)).toEqual([4, 4, 4, 4, 4]);
  expect(await volumeFiles()).toHaveLength(6);
  expect(await sandbox.powerHistory("db")).toEqual(["powerOn"]);
});

test("a new VM gets the old one's disks", async () => {
  const identify = async () => (await volumes()).map((it) => `${it.fileName} ${it.uuid}`).sort();
  const [before, { moid }] = [await identify(), await inspect(sandbox, "db")];
  await tf.apply(config({ size: 4, count: 5 }), "-replace=vsphere_virtual_machine.db");
  expect((await inspect(sandbox, "db")).moid).not.toBe(moid);
  expect(await identify()).toEqual(before);
});

test("an import takes in far slots, mappings and attachments, and changes nothing", async () => {
  const { id } = tf.state("vsphere_virtual_machine.db");
  const file = (await volumes()).find((it) => it.slot === "scsi:0:30").fileName;
  const addresses = ["vsphere_virtual_machine.db", "vsphere_virtual_disk_attachment.data[0]"];
  await tf.run("state", "rm", ...addresses);
  const imports = [id, JSON.stringify({ virtual_machine_uuid: id, file })].map((it, index) =>
    block("import", `to = ${addresses[index]}`, `id = ${JSON.stringify(it)}`),
  );
  await sandbox.resetRequests();
  await tf.apply(config({ size: 4, count: 5 }) + imports.join("\n"));
  await tf.expectSettled();
  expect((await sandbox.requests()).filter(({ method }) => /Reconfig|Power|Shutdown/.test(method))).toEqual([]);
  const addressesOfDisks = tf.state("vsphere_virtual_machine.db").disk.map((it) => it.device_address);
  expect(addressesOfDisks).toEqual(["scsi:0:0", "scsi:0:40", "scsi:0:41"]);
});

test("mistakes are refused by the plan", async () => {
  const host = await moidOf(sandbox, "/DC0/host/DC0_C0/DC0_C0_H0");
  const datastore = block(
    'resource "vsphere_vmfs_datastore" "san"',
    'name = "san"',
    `host_system_id = "${host}"`,
    'disks = ["naa.3"]',
  );
  await tf.apply(config({ size: 4, count: 5 }) + datastore);
  const { errors } = await tf.plan(
    [
      config({ size: 4, count: 5, vm: OWN.map((line) => line.replace("naa.1", "naa.2")) }),
      datastore,
      vmBlock("unseen", [at("lun", "0:0", 'rdm_lun = "naa.9"')]),
      vmBlock("used", [at("lun", "0:0", 'rdm_lun = "naa.3"')]),
      vmBlock("narrow", ['scsi_type = "lsilogic"', at("a", "0:16", "size = 1")]),
      vmBlock("old", ["hardware_version = 13", at("a", "0:16", "size = 1")]),
    ].join("\n"),
  );
  for (const text of [
    "does not map naa.2",
    'sees the LUN "naa.9"',
    'holds the datastore "san"',
    "Bus 0 is lsilogic",
    "need hardware_version 14",
  ]) {
    expect(errors.join("\n")).toContain(text);
  }
});

test("an attachment takes no disk or slot of the VM's, and a shared mapping must be of its LUN", async () => {
  const free = ["datastore_id = vsphere_virtual_disk.data[5].datastore_id", 'path = "volumes/5.vmdk"'];
  const home = "datastore_id = local.sandbox.datastore";
  const before = (await inspect(sandbox, "db")).layout;
  const { errors } = await tf.tryApply(
    [
      config({ size: 4, count: 5 }),
      vmBlock("peer", [
        at("lun", "0:0", 'rdm_lun = "naa.2"', "attach = true", VMFS, "path = vsphere_virtual_machine.db.disk[2].path"),
      ]),
      attachment("taken", ...free, 'slot = "0:0"'),
      attachment("busless", ...free, 'slot = "3:0"'),
      attachment("own", home, "path = vsphere_virtual_machine.db.disk[0].path"),
      attachment("inside", home, 'path = "db/other.vmdk"'),
    ].join("\n"),
  );
  for (const text of ["0:0 is taken", "Raise its scsi_controller_count", "already attached", "in the VM's directory"]) {
    expect(errors.join("\n")).toContain(text);
  }
  expect(errors.join("\n")).toContain("does not map naa.2");
  expect((await inspect(sandbox, "db")).layout).toEqual(before);
});

test("a disk that a snapshot holds is not detached, and the VM's destruction spares its attachments", async () => {
  await sandbox.govc("snapshot.create", "-vm", "db", "held");
  const { errors } = await tf.tryApply(config({ size: 4, count: 4 }));
  expect(errors).toEqual([expect.stringContaining("A snapshot holds the newest data")]);
  await sandbox.govc("snapshot.remove", "-vm", "db", "held");
  expect(await sandbox.vm("peer")).toBeFalsy();
  expect(await sandbox.files("LocalDS_2")).toContain(tf.state("vsphere_virtual_machine.db").disk[2].path);

  await tf.run("state", "rm", "vsphere_virtual_disk_attachment.data", "vsphere_virtual_disk.data");
  await tf.destroy();
  expect(await sandbox.vm("db")).toBeFalsy();
  expect(await volumeFiles()).toHaveLength(6);
});
