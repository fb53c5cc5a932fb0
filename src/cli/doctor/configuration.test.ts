import { inspect } from "node:util";
import { expect, test } from "vitest";
import { EXPRESSION, readConfiguration } from "./configuration.ts";
import { neededPrivileges } from "./needs.ts";
import { chooseProvider, chooseSettings } from "./settings.ts";

const HCL = String.raw`
provider "vsphere" {
  # user = "commented"
  user           = "CORP\\ana" // a remark
  password       = "a#b}$$@{c}\"d"
  vsphere_server = "@{var.site}.example.com"
  api_timeout    = 7
  allow_unverified_ssl = var.lax
  default_tags = {
    user = "a category"
  }
  ca_certificate = <<-PEM
    line
  PEM
}
provider "vsphere" { alias = "dr" }
resource "vsphere_virtual_machine" "web" {
  # ovf_deploy {}
  clone {
    customize {}
  }
  dynamic "disk" {}
}`
  .replace("$$@", () => "$$")
  .replace("@", "$");

const read = (text, file = "a.tf") => readConfiguration([{ file, text }]);

test.each([HCL, HCL.replaceAll("\n", "\r\n")])(
  "plain values are read, and expressions are told from them",
  async (text) => {
    const { providers, uses } = await read(text);
    expect(providers).toEqual([
      {
        user: "CORP\\ana",
        password: ["a#b}$", '{c}"d'].join(""),
        vsphere_server: EXPRESSION,
        api_timeout: 7,
        allow_unverified_ssl: EXPRESSION,
        default_tags: { user: "a category" },
        ca_certificate: expect.stringMatching(/^line\r?\n$/),
      },
      { alias: "dr" },
    ]);
    expect([...uses.keys()]).toEqual(["provider", "vsphere_virtual_machine"]);
  },
);

test("JSON is read alike", async () => {
  const json = { provider: { vsphere: [{ user: "ana" }] }, resource: { vsphere_folder: { a: { tags: ["x"] } } } };
  expect(await read(JSON.stringify(json), "a.tf.json")).toEqual({
    providers: [{ user: "ana" }],
    uses: new Map<string, unknown[]>([
      ["provider", [{ user: "ana" }]],
      ["vsphere_folder", [{ tags: ["x"] }]],
    ]),
  });
});

test.each([
  ["a.tf.json", '{"password": hunter2}', "JSON"],
  ["a.tf", "hunter2 = 1\nhunter2 = 2", "HCL"],
])("a broken %s is never quoted", async (file, text, syntax) => {
  const error = await read(text, file).catch((it) => it);
  expect(error.message).toBe(`${file} is not valid ${syntax}. \`terraform validate\` shows where.`);
  expect(inspect(error)).not.toContain("hunter2");
});

test("the block beats the environment, which stands in for expressions", () => {
  const block = { user: "ana", password: EXPRESSION, ca_certificate: EXPRESSION, allow_unverified_ssl: "false" };
  const environment = { VSPHERE_USER: "bo", VSPHERE_PASSWORD: "p", VSPHERE_SERVER: "s", VSPHERE_PERSIST_SESSION: "1" };
  const { settings, unread } = chooseSettings(block, environment);
  expect(settings()).toMatchObject({ user: "ana", password: "p", allowUnverifiedSsl: false, persistSession: false });
  expect(unread).toEqual([expect.stringMatching(/ca_certificate.*VSPHERE_CA_CERTIFICATE/)]);
});

test("an alias picks its block", () => {
  const blocks = [{ alias: "dr", user: "bo" }];
  expect(chooseProvider(blocks, "dr").user).toBe("bo");
  expect(() => chooseProvider(blocks, undefined)).toThrow('Give --alias one of "dr"');
});

const neededFor = async (body) =>
  neededPrivileges((await read(`resource "vsphere_virtual_machine" "a" {\n${body}\n}`)).uses);

test("an argument's privileges are needed only where it is used", async () => {
  const needed = await neededFor(`name = "\${trimsuffix(var.n, "}")}"\nclone {\ncustomize {}\n}`);
  expect(needed.get("VirtualMachine.Provisioning.Customize")).toEqual({
    always: true,
    reasons: ["vsphere_virtual_machine (customize)"],
  });
  expect(needed.has("VirtualMachine.Provisioning.ReadCustSpecs")).toBe(false);
});

test("an argument spares only its own resource a privilege", async () => {
  expect((await neededFor("clone {}")).has("VirtualMachine.Inventory.Create")).toBe(false);
  const both = await neededFor('clone {}\n}\nresource "vsphere_virtual_machine" "blank" {');
  expect(both.get("VirtualMachine.Inventory.Create")?.always).toBe(true);
});

test("an empty value needs its privileges only if it undoes another", async () => {
  expect((await neededFor("tags = []")).get("InventoryService.Tagging.AttachTag")).toEqual({
    always: false,
    reasons: ["vsphere_virtual_machine (tags), if it had another value"],
  });
});

test("data sources and actions count, the latter by their operation", async () => {
  const { uses } = await read(`
    check "policy" {
      data "vsphere_storage_policy" "gold" {}
    }
    action "vsphere_virtual_machine_power" "reset" {
      config { operation = "reset" }
    }`);
  expect([...neededPrivileges(uses).keys()]).toEqual(["StorageProfile.View", "VirtualMachine.Interact.Reset"]);
});

test("a map's key, a null and a name in another block are not the argument", async () => {
  const body = `extra_config = { "guestinfo.template" = "x", clone = "y" }
    annotation = null
    lifecycle { ignore_changes = [template] }`;
  expect(await neededFor(body)).toEqual(await neededFor(""));
});

test("a dynamic block needs what the blocks that it makes would", async () => {
  const needed = await neededFor('dynamic "disk" {\nfor_each = var.disks\ncontent { attach = true }\n}');
  expect(needed).toEqual(await neededFor("disk { attach = true }"));
  expect(needed.has("VirtualMachine.Config.AddExistingDisk")).toBe(true);
});
