import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lifecycle, quoted } from "../support/lifecycle.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const ODD = `50% R&D <"été"> 'a\\b' 東京`;
const GIB = 1024 ** 3;

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox.stop());

const json = async (command, ...args) => JSON.parse(await sandbox.govc(command, "-json", ...args));
const category = async ({ id }) => (await json("tags.category.ls"))?.find((found) => found.id === id);
const tag = async ({ id }) => (await json("tags.ls"))?.find((found) => found.id === id);
const attribute = async ({ id }) =>
  (await sandbox.object("CustomFieldsManager")).field?.find((found) => String(found.key) === id);

async function folder({ id }) {
  const found = await sandbox.object(id);
  if (!found) return undefined;
  const tags = (await json("tags.attached.ls", "-r", `Folder:${id}`)) ?? [];
  const values = (found.customValue ?? []).map(({ value }) => value).filter(Boolean);
  return { name: found.name, parent: (await sandbox.object(found.parent.value)).name, tags: tags.sort(), values };
}

async function disk({ vmdk_path: path }) {
  if (!(await sandbox.files("LocalDS_0")).includes(path)) return undefined;
  const descriptor = await sandbox.govc("datastore.download", path, "-");
  return { size: (Number(descriptor.match(/^RW (\d+)/m)[1]) * 512) / GIB };
}

const inVmFolder = 'type = "vm"\ndatacenter_id = "datacenter-1"';
const onDatastore = 'datacenter = "DC0"\ndatastore = "LocalDS_0"';

test("tags, custom attributes, folders and virtual disks live their whole life", async () => {
  const tagIn = "category_id = vsphere_tag_category.tier.id";
  const team = `path = "payments"\n${inVmFolder}`;
  const volume = `${onDatastore}\nvmdk_path = "volumes/R&D 100%/données [1].vmdk"\ntype = "thin"`;
  const removeFolder = ({ id }) => sandbox.govc("object.destroy", `Folder:${id}`);
  await lifecycle(sandbox, {
    "vsphere_tag_category.tier": {
      create: 'name = "tier"\ndescription = "first"\ncardinality = "SINGLE"\nassociable_types = ["Folder"]',
      created: { name: "tier", description: "first", cardinality: "SINGLE", associable_types: ["Folder"] },
      edit: `name = ${quoted(`${ODD}/c`)}\ndescription = "second"\ncardinality = "MULTIPLE"\nassociable_types = ["Datastore", "Folder"]`,
      edited: {
        name: `${ODD}/c`,
        description: "second",
        cardinality: "MULTIPLE",
        associable_types: ["Folder", "Datastore"],
      },
      cleared: `name = ${quoted(`${ODD}/c`)}\ncardinality = "MULTIPLE"\nassociable_types = ["Datastore", "Folder"]`,
      afterClearing: { description: "" },
      observe: async (state) => category(state).then((found) => found && { description: "", ...found }),
      importId: `${ODD}/c`,
      remove: ({ id }) => sandbox.govc("tags.category.rm", "-f", id),
    },
    "vsphere_tag.gold": {
      create: `name = "gold"\ndescription = "first"\n${tagIn}`,
      created: { name: "gold", description: "first" },
      edit: `name = ${quoted(`${ODD}/t`)}\ndescription = "second"\n${tagIn}`,
      edited: { name: `${ODD}/t`, description: "second" },
      cleared: `name = ${quoted(`${ODD}/t`)}\n${tagIn}`,
      afterClearing: { description: "" },
      observe: async (state) => tag(state).then((found) => found && { description: "", ...found }),
      importId: JSON.stringify({ category_name: `${ODD}/c`, tag_name: `${ODD}/t` }),
      remove: ({ id }) => sandbox.govc("tags.rm", "-f", id),
    },
    "vsphere_custom_attribute.owner": {
      create: 'name = "owner"\nmanaged_object_type = "Folder"',
      created: { name: "owner", managedObjectType: "Folder" },
      edit: `name = ${quoted(`${ODD}/a`)}\nmanaged_object_type = "Folder"`,
      edited: { name: `${ODD}/a` },
      observe: attribute,
      importId: `${ODD}/a`,
      remove: ({ id }) => sandbox.govc("fields.rm", id),
    },
    "vsphere_folder.top": {
      create: `path = ${quoted(`/${ODD}/`)}\n${inVmFolder}`,
      created: { name: `50%25 R&D <"été"> 'a%5cb' 東京`, parent: "vm" },
      observe: folder,
      importId: `/DC0/vm/${ODD}`,
      importIgnores: ["path"],
      remove: removeFolder,
    },
    "vsphere_folder.team": {
      create: `path = "\${vsphere_folder.top.path}/billing"\n${inVmFolder}
        tags = [vsphere_tag.gold.id]
        custom_attributes = { (vsphere_custom_attribute.owner.id) = "platform" }`,
      created: { name: "billing", parent: expect.stringContaining("R&D"), tags: ["gold"], values: ["platform"] },
      edit: `${team}
        tags = [vsphere_tag.gold.id]
        custom_attributes = { (vsphere_custom_attribute.owner.id) = ${quoted(ODD)} }`,
      edited: { name: "payments", parent: "vm", tags: [`${ODD}/t`], values: [ODD] },
      cleared: team,
      afterClearing: { tags: [], values: [] },
      observe: folder,
      importId: "/DC0/vm/payments",
      remove: removeFolder,
    },
    "vsphere_folder.region": {
      create: 'path = "emea"\ntype = "datacenter"',
      created: { name: "emea", parent: "Datacenters" },
      edit: 'path = "europe%2fwest"\ntype = "datacenter"',
      edited: { name: "europe%2fwest" },
      observe: folder,
      importId: "/europe%2fwest",
      remove: removeFolder,
    },
    "vsphere_virtual_disk.data": {
      create: `${volume}\nsize = 1\ncreate_directories = true`,
      created: { size: 1 },
      edit: `${volume}\nsize = 3\ncreate_directories = true`,
      edited: { size: 3 },
      cleared: `${volume}\nsize = 3`,
      afterClearing: { size: 3 },
      observe: disk,
      importId: JSON.stringify({ virtual_disk_path: "/DC0/[LocalDS_0] volumes/R&D 100%/données [1].vmdk" }),
      remove: ({ vmdk_path: path }) => sandbox.govc("datastore.rm", path),
    },
  });
});

describe("what belongs to others", () => {
  test("their labels stay, and a folder that holds their VM is not deleted", async () => {
    await sandbox.govc("tags.category.create", "-m", "shared");
    const create = async (name) => (await sandbox.govc("tags.create", "-c", "shared", name)).trim();
    const [ours, other, theirs] = [await create("ours"), await create("other"), await create("theirs")];
    await sandbox.govc("fields.add", "backup");
    const config = (tags) => `resource "vsphere_folder" "f" {\npath = "shared"\n${inVmFolder}\n${tags}\n}`;
    const tf = await workspace(sandbox, { prelude: false });
    await tf.apply(config(`tags = ["${ours}"]`));
    await sandbox.govc("tags.attach", theirs, "/DC0/vm/shared");
    await sandbox.govc("fields.set", "backup", "nightly", "/DC0/vm/shared");

    await tf.apply(config(`tags = ["${other}"]`));
    expect(await folder(tf.state("vsphere_folder.f"))).toMatchObject({
      tags: ["other", "theirs"],
      values: ["nightly"],
    });

    // The incumbent's state lists every tag that the folder carries, and has no notes of ours.
    const state = tf.stateFile();
    Object.assign(state.resources[0].instances[0], { private: "bnVsbA==" }).attributes.tags.push(theirs);
    tf.file("terraform.tfstate", JSON.stringify(state));
    await tf.apply(config(""));
    expect((await folder(tf.state("vsphere_folder.f"))).tags).toEqual(["other", "theirs"]);

    await sandbox.govc("object.mv", "/DC0/vm/DC0_H0_VM0", "/DC0/vm/shared");
    const { errors } = await tf.tryApply(undefined, "-destroy");
    expect(errors).toEqual([expect.stringContaining('still holds "DC0_H0_VM0"')]);
    expect(await sandbox.vm("DC0_H0_VM0")).toBeDefined();
  });
});

test("mistakes are refused by the plan, and a disk on a running VM grows through that VM", async () => {
  const config = ({ size, cardinality, types }) => `
    resource "vsphere_virtual_disk" "d" {
      ${onDatastore}
      vmdk_path = "attached.vmdk"
      type      = "thin"
      size      = ${size}
    }
    resource "vsphere_tag_category" "c" {
      name             = "strict"
      cardinality      = "${cardinality}"
      associable_types = ${JSON.stringify(types)}
    }`;
  const good = { size: 2, cardinality: "MULTIPLE", types: ["Folder", "Datastore"] };
  const tf = await workspace(sandbox, { prelude: false });
  await tf.apply(config(good));

  const { errors } = await tf.plan(config({ size: 1, cardinality: "SINGLE", types: ["Folder"] }));
  expect(errors.sort()).toEqual([
    expect.stringMatching(/size.*2 GiB/),
    expect.stringMatching(/associable_types.*"Datastore"/),
    expect.stringMatching(/cardinality.*MULTIPLE/),
  ]);

  await sandbox.govc("vm.disk.attach", "-vm", "DC0_C0_RP0_VM0", "-link=false", "-disk", "attached.vmdk");
  expect((await sandbox.vm("DC0_C0_RP0_VM0")).runtime.powerState).toBe("poweredOn");
  await sandbox.resetRequests();
  await tf.apply(config({ ...good, size: 4 }));
  const { device } = (await sandbox.vm("DC0_C0_RP0_VM0")).config.hardware;
  expect(device.find(({ backing }) => backing?.fileName?.endsWith("attached.vmdk")).capacityInKB * 1024).toBe(4 * GIB);
  expect((await sandbox.requests()).map(({ method }) => method)).not.toContain("ExtendVirtualDisk_Task");

  expect((await tf.tryApply(undefined, "-destroy")).errors).toEqual([
    expect.stringContaining('is attached to "DC0_C0_RP0_VM0"'),
  ]);
  expect(await sandbox.files("LocalDS_0")).toContain("attached.vmdk");
});

test("a thick disk is zeroed in place, and another way to name its datastore replaces nothing", async () => {
  const config = (body) => `resource "vsphere_virtual_disk" "d" {\nvmdk_path = "thick.vmdk"\n${body}\n}`;
  const tf = await workspace(sandbox, { prelude: false });
  await tf.apply(config(`${onDatastore}\nsize = 1\ntype = "lazy"`));
  await sandbox.resetRequests();
  await tf.apply(config('datastore = "/DC0/datastore/LocalDS_0"\nsize = 2'));
  expect((await sandbox.requests()).map(({ method }) => method)).not.toContain("DeleteVirtualDisk_Task");

  await sandbox.govc("vm.disk.attach", "-vm", "template", "-link=false", "-disk", "thick.vmdk");
  const { device } = (await sandbox.vm("template")).config.hardware;
  const attached = device.find(({ backing }) => backing?.fileName?.endsWith("thick.vmdk"));
  expect(attached).toMatchObject({ capacityInKB: 2 * 1024 ** 2, backing: { eagerlyScrub: true } });

  const { changes } = await tf.plan(config('datastore = "LocalDS_1"\nsize = 1'));
  expect(changes["vsphere_virtual_disk.d"].replacePaths).toEqual([["datastore"]]);
});

test("a create whose reply is lost finds what it made, and never adopts what was there before", async () => {
  const config = (suffix) => `
    resource "vsphere_tag_category" "c${suffix}" {
      name             = "lost"
      cardinality      = "SINGLE"
      associable_types = []
    }
    resource "vsphere_tag" "t${suffix}" {
      name        = "lost"
      category_id = vsphere_tag_category.c.id
    }
    resource "vsphere_custom_attribute" "a${suffix}" { name = "lost" }
    resource "vsphere_folder" "f${suffix}" {
      path = "lost"
      ${inVmFolder}
    }
    resource "vsphere_virtual_disk" "d${suffix}" {
      ${onDatastore}
      vmdk_path = "lost.vmdk"
      type      = "thin"
      size      = 1
    }`;
  const loseReplies = () =>
    Promise.all(
      [
        { method: "tagging/category", bodyIncludes: "create_spec" },
        { method: "tagging/tag", bodyIncludes: "create_spec" },
        { method: "AddCustomFieldDef" },
        { method: "CreateFolder" },
        { method: "CreateVirtualDisk_Task" },
      ].map((request) => sandbox.inject({ ...request, action: { drop: "reply" } })),
    );
  const tf = await workspace(sandbox, { prelude: false });
  const lost = await loseReplies();
  await tf.apply(config(""));
  await Promise.all(lost.map(({ reached }) => reached()));
  expect(await category(tf.state("vsphere_tag_category.c"))).toMatchObject({ name: "lost" });
  expect(await tag(tf.state("vsphere_tag.t"))).toMatchObject({ name: "lost" });
  expect(await attribute(tf.state("vsphere_custom_attribute.a"))).toMatchObject({ name: "lost" });
  expect(await folder(tf.state("vsphere_folder.f"))).toMatchObject({ name: "lost" });
  expect(await disk(tf.state("vsphere_virtual_disk.d"))).toEqual({ size: 1 });

  const unused = await loseReplies();
  const { errors } = await tf.tryApply(config("") + config("2"));
  expect(errors).toEqual(Array(5).fill(expect.stringMatching(/already exists.*import/s)));
  await Promise.all(unused.map(({ release }) => release()));
});

test("a virtual disk is read from each form of id and path that older releases stored", async () => {
  await sandbox.govc("datastore.mkdir", "old");
  await sandbox.govc("datastore.disk.create", "-size", "1G", "old/disk.vmdk");
  const forms = [
    { id: "old/disk.vmdk", vmdk_path: "old/disk.vmdk" },
    { id: "[LocalDS_0] old/disk.vmdk", vmdk_path: "old/disk.vmdk" },
    { id: "/old/disk.vmdk", vmdk_path: "/old/disk.vmdk" },
    { id: " old/disk.vmdk", vmdk_path: " old/disk.vmdk" },
    { id: "[LocalDS_0] old/disk.vmdk", vmdk_path: "[LocalDS_0] old/disk.vmdk" },
  ];
  const common = { datacenter: "DC0", datastore: "LocalDS_0", size: 1, type: "thin", adapter_type: "lsiLogic" };
  const instances = forms.map((form, index) => ({
    index_key: index,
    schema_version: 0,
    attributes: { ...common, ...form },
  }));
  const provider = 'provider["registry.terraform.io/vmware/vsphere"]';
  const resources = [{ mode: "managed", type: "vsphere_virtual_disk", name: "d", provider, instances }];
  const tf = await workspace(sandbox, { prelude: false });
  tf.file("terraform.tfstate", JSON.stringify({ version: 4, serial: 1, lineage: "old", resources }));
  tf.write(`resource "vsphere_virtual_disk" "d" {
    count = ${forms.length}
    ${onDatastore}
    vmdk_path = "old/disk.vmdk"
    type      = "thin"
    size      = 1
  }`);
  await tf.expectSettled();
});
