import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { domains } from "../../src/provider.ts";
import { labelFields } from "../../src/resources/inventory/tags-and-attributes.ts";
import { block, clone, disk, nic, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const EXAMPLE = readFileSync(new URL("../../examples/resources/vsphere_tag_attachment.tf", import.meta.url), "utf8");
const [WEB, TEAM, STORE] = ["/DC0/vm/web", "/DC0/vm/team", "/DC0/datastore/LocalDS_0"];

const folder = (...lines) =>
  block(
    'resource "vsphere_folder" "team"',
    'path = "team"\ntype = "vm"\ndatacenter_id = local.sandbox.datacenter',
    ...lines,
  );

async function start(options) {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const tagsOn = async (path) =>
    (await sandbox.govc("tags.attached.ls", "-r", path)).split("\n").filter(Boolean).sort();
  return { sandbox, tagsOn, tf: await workspace(sandbox, options) };
}

test("default tags and attributes by name follow the configuration, and leave others' labels alone", async () => {
  const { sandbox, tagsOn, tf } = await start();
  const ids = {};
  for (const [category, names] of Object.entries({ env: ["prod", "dev", "lab"], backup: ["nightly"] })) {
    await sandbox.govc("tags.category.create", category);
    for (const name of names) ids[name] = (await sandbox.govc("tags.create", "-c", category, name)).trim();
  }
  const owner = (await sandbox.govc("fields.add", "owner")).trim();
  const configuration = (defaults, attributes, ...folderLines) =>
    [
      block('provider "vsphere"', defaults && `default_tags = { ${defaults} }`),
      vmBlock("web", [clone(), disk("disk0", 0, 1), nic(0), `custom_attributes = { ${attributes} }`]),
      folder(...folderLines),
    ].join("\n");
  const values = async () => (await sandbox.vm("web")).customValue.map(({ value }) => value).filter(Boolean);

  const misnamed = await tf.tryApply(configuration('env = "prud"', ""));
  expect(misnamed.errors[0]).toMatch(/default_tags: No tag of the category "env" is named "prud".*prod/s);
  const unknown = await tf.tryApply(configuration('env = "prod"', 'ownr = "ana"', `tags = ["${ids.lab}"]`));
  expect(unknown.errors).toEqual([expect.stringMatching(/custom_attributes\["ownr"\].*owner/s)]);
  expect(await sandbox.vm("web")).toBeFalsy();

  await tf.apply(configuration('env = "prod"', 'owner = "ana"', `tags = ["${ids.lab}"]`));
  expect([await tagsOn(WEB), await tagsOn(TEAM), await values()]).toEqual([["prod"], ["lab"], ["ana"]]);
  await tf.expectSettled();

  await sandbox.govc("tags.attach", "nightly", WEB);
  await sandbox.resetRequests();
  const { changes } = await tf.plan(configuration('env = "dev"', `"${owner}" = "ana"`));
  expect(changes["vsphere_virtual_machine.web"]).toMatchObject({
    actions: ["update"],
    before: { default_tag_ids: { "env/prod": ids.prod } },
    after: { default_tag_ids: { "env/dev": ids.dev }, reboot_required: false },
  });
  await tf.apply(undefined, "tfplan");
  expect([await tagsOn(WEB), await tagsOn(TEAM), await values()]).toEqual([["dev", "nightly"], ["dev"], ["ana"]]);
  expect((await sandbox.requests()).filter(({ method }) => /SetField|ReconfigVM/.test(method))).toEqual([]);

  await sandbox.govc("tags.detach", "dev", WEB);
  await tf.apply();
  expect(await tagsOn(WEB)).toEqual(["dev", "nightly"]);

  await tf.apply(configuration("", ""));
  expect([await tagsOn(WEB), await tagsOn(TEAM), await values()]).toEqual([["nightly"], [], []]);
  expect(await sandbox.powerHistory("web")).toEqual(["powerOn"]);
  await tf.expectSettled();
});

test("every type that can carry tags takes the defaults", () => {
  const without = domains
    .flatMap(({ resources }) => resources)
    .filter(({ fields }) => fields.tags && fields.default_tag_ids !== labelFields.default_tag_ids);
  // An entry in a vApp's start order is no object on the server.
  expect(without.map(({ type }) => type)).toEqual(["vsphere_vapp_entity"]);
});

test("default tags, and an object's own, may be unknown until apply", async () => {
  // Two provider configurations need a process each.
  const { sandbox, tagsOn, tf } = await start({ launch: true });
  await sandbox.govc("tags.category.create", "env");
  await sandbox.govc("tags.create", "-c", "env", "prod");
  const lab = (await sandbox.govc("tags.create", "-c", "env", "lab")).trim();
  await tf.apply(
    [
      block('resource "terraform_data" "late"', `input = { name = "prod", id = "${lab}" }`),
      block('provider "vsphere"', 'default_tags = { env = "prod" }'),
      block('provider "vsphere"', 'alias = "late"', "default_tags = { env = terraform_data.late.output.name }"),
      folder("tags = [terraform_data.late.output.id]"),
      block('resource "vsphere_datacenter" "dr"', "provider = vsphere.late", 'name = "dr"'),
    ].join("\n"),
  );
  expect([await tagsOn(TEAM), await tagsOn("/dr")]).toEqual([["lab"], ["prod"]]);
  await tf.expectSettled();
});

test("a tag attachment is made, repaired, imported and removed", async () => {
  const { sandbox, tagsOn, tf } = await start();
  await tf.apply(EXAMPLE);
  expect(await tagsOn(STORE)).toEqual(["gold"]);
  await sandbox.govc("tags.detach", "gold", STORE);
  await tf.apply();
  expect(await tagsOn(STORE)).toEqual(["gold"]);

  const other = await workspace(sandbox, { prelude: false });
  const { tag_id, entity_type, entity_id } = tf.state("vsphere_tag_attachment.gold");
  const lines = Object.entries({ tag_id, entity_type, entity_id }).map(([name, value]) => `${name} = "${value}"`);
  const twin = block('resource "vsphere_tag_attachment" "twin"', ...lines);
  const importId = /import block that has (id = .*)/.exec((await other.tryApply(twin)).errors[0])[1];
  const imported = await other.apply(`${twin}\n${block("import", "to = vsphere_tag_attachment.twin", importId)}`);
  expect(imported.output).toContain("1 imported, 0 added, 0 changed, 0 destroyed");
  await other.destroy();
  expect(await tagsOn(STORE)).toEqual([]);
});
