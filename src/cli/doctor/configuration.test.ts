import { expect, test } from "vitest";
import { EXPRESSION, inHcl, inJson } from "./configuration.ts";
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
  clone { customize {} }
  dynamic "disk" {}
}`
  .replace("$$@", () => "$$")
  .replace("@", "$");

test.each([HCL, HCL.replaceAll("\n", "\r\n")])("plain values are read, and expressions are told from them", (text) => {
  expect(inHcl(text).providers).toEqual([
    {
      user: "CORP\\ana",
      password: ["a#b}$", '{c}"d'].join(""),
      vsphere_server: EXPRESSION,
      api_timeout: 7,
      allow_unverified_ssl: EXPRESSION,
      default_tags: EXPRESSION,
      ca_certificate: expect.stringMatching(/^ +line\r?\n$/),
    },
    { alias: "dr" },
  ]);
  expect(inHcl(text).resources).toEqual([{ type: "vsphere_virtual_machine", words: ["clone", "customize", "disk"] }]);
});

test("JSON is read alike, and never quoted when it is broken", () => {
  const json = { provider: { vsphere: [{ user: "ana" }] }, resource: { vsphere_folder: { a: { tags: ["x"] } } } };
  expect(inJson(JSON.stringify(json), "a.tf.json")).toMatchObject({
    providers: [{ user: "ana" }],
    resources: [{ type: "vsphere_folder", words: expect.arrayContaining(["tags"]) }],
  });
  expect(() => inJson('{"password": hunter2}', "a.tf.json")).toThrow(/^a.tf.json is not valid JSON[^2]*$/);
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

test("an argument's privileges are needed only where it is used", () => {
  const needed = neededPrivileges(new Map([["vsphere_virtual_machine", new Set(["clone", "customize"])]]));
  expect(needed.get("VirtualMachine.Provisioning.Customize")).toEqual(["vsphere_virtual_machine (customize)"]);
  expect(needed.has("VApp.Import")).toBe(false);
});
