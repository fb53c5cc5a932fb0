import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { allLibraries, getItem, getLibrary } from "../../src/resources/content/library/api.ts";
import { scratchPrefix } from "../../src/resources/content/scratch.ts";
import { Client } from "../../src/vsphere/index.ts";
import {
  applianceFiles,
  archiveOf,
  serveFiles,
  streamOptimizedDisk,
  writeFiles,
  writeOva,
} from "../support/appliance.ts";
import { lifecycle, quoted } from "../support/lifecycle.ts";
import { scratchDirectory } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const routes = {
  download: await archiveOf(applianceFiles({ disks: [{ capacity: 1 }, { capacity: 2 }] })),
  "latest-disc": "remote image",
};
const web = await serveFiles(routes);
afterAll(() => web.close());

const local = scratchDirectory();
writeFiles(local, { "tools.img": "local image", "ks.cfg": "reboot", "seed.vmdk": streamOptimizedDisk(2 ** 30) });
const localFile = (name) => quoted(join(local, name));

async function start() {
  const sandbox = await startSandbox();
  const { server, user, password } = sandbox;
  const vc = new Client({ server, user, password, allowUnverifiedSsl: true });
  onTestFinished(async () => {
    await vc.close();
    await sandbox.stop();
  });
  const { datastore, config } = await sandbox.vm("template");
  return { sandbox, vc, backing: `storage_backing = ["${datastore[0].value}"]`, templateUuid: config.uuid };
}

test("libraries, items and files live their whole life", async () => {
  const { sandbox, vc, backing, templateUuid } = await start();
  const library = {
    observe: ({ id }) => getLibrary(vc, id),
    importId: ({ id }) => id,
    remove: ({ id }) => sandbox.govc("library.rm", id),
  };
  const item = {
    ...library,
    async observe({ id }) {
      const found = await getItem(vc, id);
      const paths = (await sandbox.files("LocalDS_0")).filter((path) => path.includes(`/${id}/`));
      return found && { ...found, files: paths.map((path) => path.split("/").at(-1)) };
    },
    remove: ({ name }) => sandbox.govc("library.rm", `/golden/${name}`),
    importIgnores: ["file_url", "source_uuid"],
  };
  const file = {
    async observe({ datastore, destination_file: path }) {
      if (!(await sandbox.files(datastore)).includes(path)) return undefined;
      return { datastore, path, content: await sandbox.govc("datastore.download", "-ds", datastore, path, "-") };
    },
    importId: ({ datastore, destination_file: path }) => JSON.stringify({ datacenter: "DC0", datastore, path }),
    importIgnores: ["id", "source_file", "source_datastore", "create_directories"],
    remove: ({ datastore, destination_file }) => sandbox.govc("datastore.rm", "-ds", datastore, destination_file),
  };
  const login = (password) => `authentication_method = "BASIC"\nusername = "vcsp"\npassword = "${password}"`;
  const publisher = (settings) => `${backing}\npublication {\npublished = true\n${settings}\n}`;
  const subscriber = (settings) => `name = "mirror"\n${backing}
    subscription {\nsubscription_url = vsphere_content_library.main.publication[0].publish_url\n${settings}\n}`;
  const inMain = "library_id = vsphere_content_library.main.id";
  const remote = `${inMain}\nfile_url = "${web.url("download")}"`;
  const upload = `datacenter = "DC0"\nsource_file = ${localFile("ks.cfg")}\ncreate_directories = true`;
  const disk = `datacenter = "DC0"\nsource_file = ${localFile("seed.vmdk")}\ndatastore = "LocalDS_1"`;

  await lifecycle(sandbox, {
    "vsphere_content_library.main": {
      ...library,
      create: `name = "images"\ndescription = "first"\n${publisher(login("one"))}`,
      created: { name: "images", description: "first", publish_info: { published: true, user_name: "vcsp" } },
      edit: `name = "golden"\ndescription = "second"\n${publisher(login("two"))}`,
      edited: { name: "golden", description: "second", publish_info: { authentication_method: "BASIC" } },
      cleared: `name = "golden"\n${publisher("")}`,
      afterClearing: { description: "", publish_info: { published: true, authentication_method: "NONE" } },
      importIgnores: ["publication"],
    },
    "vsphere_content_library.mirror": {
      ...library,
      create: subscriber(login("one")),
      created: {
        type: "SUBSCRIBED",
        subscription_info: { on_demand: true },
      },
      edit: subscriber(`${login("two")}\non_demand = false\nautomatic_sync = true`),
      edited: { subscription_info: { on_demand: false, automatic_sync_enabled: true } },
      cleared: subscriber(""),
      afterClearing: {
        subscription_info: { on_demand: true, automatic_sync_enabled: false, authentication_method: "NONE" },
      },
      importIgnores: ["subscription"],
    },
    "vsphere_content_library.later": {
      ...library,
      create: `name = "later"\n${backing}`,
      created: { type: "LOCAL" },
      edit: `name = "later"\n${publisher("")}`,
      edited: { publish_info: { published: true } },
      cleared: `name = "later"\n${backing}`,
      afterClearing: { publish_info: { published: true } },
    },
    "vsphere_content_library_item.appliance": {
      ...item,
      create: `name = "app"\ndescription = "first"\n${remote}`,
      created: { type: "ovf", files: expect.arrayContaining(["appliance.ovf", "appliance-disk2.vmdk"]) },
      edit: `name = "app-2"\ndescription = "second"\n${remote}`,
      edited: { name: "app-2", description: "second" },
      cleared: `name = "app-2"\n${remote}`,
      afterClearing: { description: "" },
    },
    "vsphere_content_library_item.remote_disc": {
      ...item,
      create: `name = "remote"\ntype = "iso"\n${inMain}\nfile_url = "${web.url("latest-disc")}"`,
      created: { type: "iso", files: ["latest-disc.iso"] },
    },
    "vsphere_content_library_item.local_disc": {
      ...item,
      create: `name = "local"\ntype = "iso"\n${inMain}\nfile_url = ${localFile("tools.img")}`,
      created: { type: "iso", files: ["tools.img.iso"] },
    },
    "vsphere_content_library_item.captured": {
      ...item,
      create: `name = "captured"\ndescription = "a copy"\n${inMain}\nsource_uuid = "${templateUuid}"`,
      created: { type: "ovf", description: "a copy" },
    },
    "vsphere_file.upload": {
      ...file,
      create: `${upload}\ndatastore = "LocalDS_0"\ndestination_file = "a b/c+d #1%.cfg"`,
      created: { content: "reboot" },
      edit: `${upload}\ndatastore = "LocalDS_1"\ndestination_file = "moved/ks.cfg"`,
      edited: { datastore: "LocalDS_1", path: "moved/ks.cfg", content: "reboot" },
    },
    "vsphere_file.disk": {
      ...file,
      create: `${disk}\ndestination_file = "seed.vmdk"`,
      created: { content: expect.stringContaining("seed-flat.vmdk") },
      edit: `${disk}\ndestination_file = "renamed.vmdk"`,
      edited: { content: expect.stringContaining("renamed-flat.vmdk") },
    },
  });
  // Each of its two creations is planned twice, which reads the descriptor, and downloads once, however many disks it has.
  expect(web.requests.filter(({ name }) => name === "download")).toHaveLength(6);
  expect(await sandbox.files("LocalDS_1")).toEqual([]);
});

test("the examples apply, describe what they find, and spare what is not theirs", async () => {
  const { sandbox, vc, backing } = await start();
  await sandbox.control("removeStandardSwitches");
  const tf = await workspace(sandbox);
  await writeOva(tf.dir, { config: { firmware: "efi" }, disks: [{ capacity: 1 }, { capacity: 20, file: null }] });
  tf.file("ks.cfg", "reboot");
  const examples = [
    ...["content_library", "content_library_item", "file"].map((type) => `resources/vsphere_${type}`),
    ...["content_library", "content_library_item", "ovf_vm_template"].map((type) => `data-sources/vsphere_${type}`),
  ].map((name) => readFileSync(new URL(`../../examples/${name}.tf`, import.meta.url), "utf8"));
  const hcl = `${examples.join("\n")}
    resource "vsphere_content_library" "late" {
      name = "late"
      ${backing}
      subscription { subscription_url = vsphere_content_library.images.publication[0].publish_url }
      depends_on = [vsphere_content_library_item.appliance]
    }
    data "vsphere_content_library_item" "mirrored" {
      name       = "appliance"
      library_id = vsphere_content_library.late.id
    }
    data "vsphere_content_library_item" "golden" {
      name       = vsphere_content_library_item.golden.name
      library_id = vsphere_content_library.images.id
      type       = "vm-template"
    }
    data "vsphere_ovf_vm_template" "misnamed" {
      name            = "nsx"
      remote_ovf_url  = "${web.url("download")}"
      ovf_network_map = { "VM Network" = data.vsphere_network.net[0].id }
    }`;
  const { warnings } = await tf.apply(hcl);
  expect(warnings).toEqual([expect.stringMatching(/^nsx has no network "VM Network".*networks are: "Network 1"/)]);

  const hardware = {
    guest_id: "ubuntu64Guest",
    firmware: "efi",
    scsi_type: "lsilogic",
    disks: [
      { size: 1, unit_number: 0 },
      { size: 20, unit_number: 1 },
    ],
    network_interface_types: ["vmxnet3"],
    networks: ["Network 1"],
    properties: [{ id: "hostname" }, { id: "secret" }, { id: "internal", user_configurable: false }],
  };
  for (const name of ["appliance", "mirrored"]) {
    const expected = { ...hardware, type: "ovf", num_cpus: 2, memory: 2048 };
    expect(tf.state(`data.vsphere_content_library_item.${name}`)).toMatchObject(expected);
  }
  expect(tf.state("data.vsphere_ovf_vm_template.appliance")).toMatchObject({
    ...hardware,
    num_cpus: 6,
    memory: 8192,
    deployment_options: [
      { id: "small", default: true },
      { id: "large", default: false },
    ],
  });
  const { guest_id, memory, scsi_type, disks, network_interface_types } = tf.state(
    "data.vsphere_virtual_machine.template",
  );
  expect(tf.state("data.vsphere_content_library_item.golden")).toMatchObject({
    ...{ guest_id, memory, scsi_type, network_interface_types },
    disks: disks.map(({ slot: _, ...disk }) => disk),
    description: "The base image for servers",
  });

  // Someone else's item is imported as it is, by a role that may not download files.
  await sandbox.govc("library.import", "-n", "theirs", "-t", "iso", "images", join(local, "tools.img"));
  const images = tf.state("vsphere_content_library.images").id;
  const [{ id }] = JSON.parse(await sandbox.govc("library.info", "-json", "/images/theirs"));
  const adopter = await workspace(sandbox, { prelude: false });
  await sandbox.inject({ method: "download-session", times: 2, action: { status: 403 } });
  const adopted = await adopter.apply(`
    import {\nto = vsphere_content_library_item.theirs\nid = "${id}"\n}
    resource "vsphere_content_library_item" "theirs" {
      name = "theirs"\ntype = "iso"\nlibrary_id = "${images}"\nfile_url = "newer.iso"
    }
    import {\nto = vsphere_file.ks\nid = jsonencode({ datacenter = "DC0", datastore = "LocalDS_0", path = "kickstart/ks.cfg" })\n}
    resource "vsphere_file" "ks" {
      datastore = "LocalDS_0"\ndestination_file = "kickstart/ks.cfg"\nsource_file = "newer.cfg"
    }
    data "vsphere_content_library_item" "appliance" {\nname = "appliance"\nlibrary_id = "${images}"\n}`);
  expect(adopter.state("vsphere_content_library_item.theirs").id).toBe(id);
  expect(adopter.state("data.vsphere_content_library_item.appliance")).toMatchObject({ type: "ovf", guest_id: null });
  expect(adopted.warnings.join("\n")).toMatch(/theirs keeps its content/);
  expect(adopted.warnings.join("\n")).toMatch(/ks.cfg keeps its content/);
  expect(adopted.warnings.join("\n")).not.toMatch(/Could not read the hardware/);

  const { errors } = await tf.tryApply(undefined, "-destroy");
  expect(errors).toEqual([expect.stringContaining('It still holds "theirs"')]);
  expect((await allLibraries(vc)).map(({ name }) => name)).toEqual(["images"]);
});

test("mistakes are refused, and leave nothing behind", async () => {
  const { sandbox, vc, backing } = await start();
  await sandbox.govc("library.create", "images");
  await sandbox.govc("datastore.upload", join(local, "tools.img"), "taken.cfg");
  const [{ id }] = await allLibraries(vc);
  const before = await sandbox.files("LocalDS_0");
  const item = (name, body) =>
    `resource "vsphere_content_library_item" "${name}" {\nname = "${name}"\nlibrary_id = "${id}"\n${body}\n}\n`;
  const file = (name, body) =>
    `resource "vsphere_file" "${name}" {\ndatastore = "LocalDS_0"\ndestination_file = "${name}.cfg"\n${body}\n}\n`;
  const tf = await workspace(sandbox, { prelude: false });
  const expectErrors = async (hcl, patterns) => {
    const { errors } = await tf.tryApply(hcl.join(""));
    expect(errors).toEqual(expect.arrayContaining(patterns.map((pattern) => expect.stringMatching(pattern))));
    expect(errors).toHaveLength(patterns.length);
  };

  await expectErrors(
    [
      item("empty", ""),
      item("disc", 'file_url = "tools.iso"'),
      item("template", 'type = "vm-template"\nfile_url = "a.ova"'),
      `data "vsphere_content_library" "typo" { name = "imagse" }\n`,
      `data "vsphere_ovf_vm_template" "size" {\nremote_ovf_url = "${web.url("download")}"\ndeployment_option = "huge"\n}\n`,
    ],
    [/needs content/, /Set type = "iso"/, /made from source_uuid/, /No content library is named/, /"small", "large"/],
  );

  routes.short = routes.download.subarray(0, routes.download.lastIndexOf("KDMV") + 100);
  await sandbox.inject({ method: `PUT /folder/${scratchPrefix("cut.cfg")}`, action: { drop: "reply" } });
  await expectErrors(
    [
      item("absent", `file_url = "${web.url("absent.ova")}?token=secret"`),
      item("short", `file_url = "${web.url("short")}"`),
      item("nobody", 'source_uuid = "00000000-0000-0000-0000-000000000000"'),
      file("taken", `source_file = ${localFile("ks.cfg")}`),
      file("cut", `source_file = ${localFile("ks.cfg")}`),
      file("missing", 'source_file = "missing.cfg"'),
      file("copy", 'source_file = "a.cfg"\nsource_datastore = "nowhere"'),
      `resource "vsphere_content_library" "mirror" {\nname = "mirror"\n${backing}
        subscription { subscription_url = "https://${sandbox.server}/cls/vcsp/lib/${id}" }\n}`,
    ],
    [
      /absent\.ova: the server answered HTTP 404/,
      /appliance-disk2.vmdk.* is truncated/,
      /source_uuid: no VM/,
      /It already exists/,
      /Cannot upload .*ks.cfg/,
      /source_file: missing.cfg does not exist/,
      /source_datastore: /,
      /cannot be accessed/,
    ],
  );
  expect(await sandbox.govc("library.ls", "/images/*")).toBe("");
  expect(await sandbox.files("LocalDS_0")).toEqual(before);
  expect(await sandbox.govc("datastore.download", "taken.cfg", "-")).toBe("local image");
});
