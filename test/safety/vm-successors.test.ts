// What a replacement must know of its successor before it destroys, also when values are unknown or the VM is tainted.
import { afterAll, expect, test } from "vitest";
import { startLab } from "../support/lab.ts";
import { block, clone, DATASTORE, disk, fillPod, nic, vmBlock } from "../support/machines.ts";
import { workspace } from "../support/terraform.ts";

const lab = await startLab();
const { sandbox } = lab;
afterAll(() => lab.stop());

const boot = disk("disk0", 0, 1);
const address = (name) => `vsphere_virtual_machine.${name}`;
const trigger = (value) => `replace_trigger = "${value}"`;
const late = (name, value) => `resource "terraform_data" "${name}" { input = ${value} }\n`;
const folder = (name, path, type) =>
  `${block(`resource "vsphere_folder" "${name}"`, `path = "${path}"`, `type = "${type}"`, "datacenter_id = data.vsphere_datacenter.dc.id")}\n`;
const vms = (table, column) =>
  Object.entries(table).reduce((hcl, [name, row]) => hcl + (row[column] ? vmBlock(name, row[column]) : ""), "");
const moids = (names) => Promise.all(names.map(async (name) => (await lab.inspect(name))?.moid));

function taint(tf, ...names) {
  const state = tf.stateFile();
  for (const { name, instances } of state.resources) if (names.includes(name)) instances[0].status = "tainted";
  tf.file("terraform.tfstate", JSON.stringify(state));
}

function errorsOf({ diagnostics }, name) {
  const own = diagnostics.filter((it) => it.severity === "error" && it.address === address(name));
  return [...new Set(own.map(({ summary, detail }) => `${summary}: ${detail}`))];
}

test("a successor that cannot be made is refused in the plan", async () => {
  const rebuilt = (lines, error) => [[boot, trigger(1)], [boot, trigger(2), ...lines], error];
  const table = {
    late_iso: rebuilt(
      [block("cdrom", "datastore_id = terraform_data.datastore.output", 'path = "typo.iso"')],
      /no file at \[LocalDS_0\] typo\.iso.*That holds if datastore_id/s,
    ),
    late_snapshot: [
      [clone(), trigger(1)],
      [block("clone", "template_uuid = terraform_data.image.output", 'snapshot_name = "typo"'), trigger(2)],
      /no snapshot named "typo".*That holds if template_uuid/s,
    ],
    late_guard: rebuilt(["deletion_protection = terraform_data.guard.output"], /deletion_protection is not known yet/),
    no_attribute: rebuilt(['custom_attributes = { "999" = "x" }'], /no custom attribute named "999"/),
    path_taken: rebuilt([disk("data", 1, 1, 'path = "taken.vmdk"')], /taken\.vmdk is kept/),
    renamed: rebuilt(['folder = "old"', "depends_on = [vsphere_folder.it]"], /This run renames the folder "old"/),
    host_folder: rebuilt(["folder = vsphere_folder.hosts.path"], /There is no folder at \/DC0\/vm\/racks/),
    shifted: [
      [disk("disk1", 0, 5), disk("disk2", 1, 5)],
      [0, 1, 2].map((unit) => disk(`disk${unit}`, unit, 5)),
      /reads two ways: The new block "disk0" describes disk "disk1"/,
    ],
  };
  const tf = await workspace(sandbox);
  await lab.makeDisk("taken.vmdk");
  await tf.apply(folder("it", "old", "vm") + vms(table, 0));
  const before = await moids(Object.keys(table));
  const unknowns =
    late("datastore", "data.vsphere_datastore.ds.id") + late("image", `"${lab.template}"`) + late("guard", true);
  const applied = await tf.tryApply(
    unknowns + folder("it", "new", "vm") + folder("hosts", "racks", "host") + vms(table, 1),
  );
  for (const [name, row] of Object.entries(table))
    expect(errorsOf(applied, name), name).toEqual([expect.stringMatching(row[2])]);
  expect(await moids(Object.keys(table))).toEqual(before);
});

test("a run does not destroy the VM that a successor is cloned from", async () => {
  const tf = await workspace(sandbox);
  await tf.apply(vmBlock("gold", [clone()]) + vmBlock("heir", [clone()]));
  const [before, { uuid }] = [await moids(["gold", "heir"]), await lab.inspect("gold")];
  const { errors } = await tf.tryApply(vmBlock("heir", [block("clone", `template_uuid = "${uuid}"`)]));
  expect(errors).toEqual([expect.stringMatching(/This run destroys its source|is still needed/)]);
  expect(await moids(["gold", "heir"])).toEqual(before);
});

test("a tainted VM outlives an edit that renames it and protects it, or names what is missing", async () => {
  const table = {
    guarded: [[boot], [boot, 'name = "guarded-2"', "deletion_protection = true"], /protected from deletion/],
    misfiled: [[boot], [boot, 'name = "misfiled-2"', 'folder = "taem"'], /Its successor cannot be made, so it is kept/],
  };
  const tf = await workspace(sandbox);
  await tf.apply(vms(table, 0));
  const before = await moids(Object.keys(table));
  taint(tf, ...Object.keys(table));
  const { errors } = await tf.tryApply(vms(table, 1));
  expect(errors.sort()).toEqual(Object.values(table).map((row) => expect.stringMatching(row[2])));
  expect(await moids(Object.keys(table))).toEqual(before);
});

test("a disk that the successor attaches or keeps outlives the replacement that first says so", async () => {
  const data = disk("data", 1, 2);
  const attached = disk("carried", 1, null, "attach = true", DATASTORE, 'path = "reattach/reattach_1.vmdk"');
  const table = {
    reattach: [
      [boot, data, trigger(1)],
      [boot, attached, trigger(2)],
    ],
    keepnow: [
      [boot, data, trigger(1)],
      [boot, disk("data", 1, 2, "keep_on_remove = true"), trigger(2)],
    ],
  };
  const tf = await workspace(sandbox);
  await tf.apply(vms(table, 0));
  const [carried, kept] = await Promise.all(Object.keys(table).map(async (name) => (await lab.inspect(name)).disks[1]));
  await tf.apply(vms(table, 1));
  expect((await lab.inspect("reattach")).disks[1]).toMatchObject({ uuid: carried.uuid, file: carried.file });
  expect(await lab.diskFiles()).toContain(kept.file);
});

test("a protected namesake in another folder does not stop a new VM", async () => {
  const tf = await workspace(sandbox);
  const production =
    folder("prod", "prod", "vm") +
    vmBlock("prod", ['name = "twin"', boot, "folder = vsphere_folder.prod.path", "deletion_protection = true"]);
  await tf.apply(production);
  await tf.apply(production + vmBlock("test", ['name = "twin"', boot]));
  expect((await sandbox.vms()).filter((name) => name === "twin")).toHaveLength(2);
});

test("a VM that state is told to forget costs what depends on it nothing", async () => {
  const tf = await workspace(sandbox);
  const snapshot = (uuid) =>
    `${block('resource "vsphere_virtual_machine_snapshot" "it"', `virtual_machine_uuid = ${uuid}`, 'snapshot_name = "s"', 'description = "d"', "memory = false", "quiesce = false")}\n`;
  await tf.apply(vmBlock("forgotten", [boot]) + snapshot(`${address("forgotten")}.id`));
  const { uuid } = await lab.inspect("forgotten");
  const before = (await sandbox.vm("forgotten")).snapshot;
  const removed = block("removed", `from = ${address("forgotten")}`, block("lifecycle", "destroy = false"));
  const lookup = `resource "terraform_data" "id" {\ninput = "${uuid}"\ndepends_on = [${address("newcomer")}]\n}\n`;
  await tf.apply(`${removed}\n${vmBlock("newcomer", [boot])}${lookup}${snapshot("terraform_data.id.output")}`);
  expect((await sandbox.vm("forgotten")).snapshot).toEqual(before);
});

test("an imported VM moves without a volume that it only lists, and joins its datastore's cluster without moving", async () => {
  await sandbox.govc("vm.clone", "-vm", "template", "listed");
  const volume = await lab.makeDisk("volume.vmdk");
  await lab.addDisk(await lab.inspect("listed"), 1, volume);
  const tf = await workspace(sandbox);
  const vm = (...lines) =>
    `${block("import", `to = ${address("listed")}`, 'id = "/DC0/vm/listed"')}\n${vmBlock("listed", [nic(0), ...lines])}`;
  await tf.apply(vm() + vmBlock("member", [boot, `datastore_id = "${lab.datastores[1]}"`]));
  const pod = await fillPod(sandbox);
  const joined = vmBlock("member", [boot, `datastore_cluster_id = "${pod}"`, 'forbid_effects = ["migrate"]']);
  await tf.apply(vm(`datastore_id = "${lab.datastores[1]}"`) + joined);
  expect((await lab.inspect("listed")).disks.map(({ file }) => file)).toEqual([
    expect.stringMatching(/^\[LocalDS_1]/),
    volume,
  ]);
  await tf.destroy();
  expect(await lab.diskFiles()).toContain(volume);
});
