import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { findUser } from "../../src/resources/access/sso/directory.ts";
import { Client } from "../../src/vsphere/index.ts";
import { lifecycle } from "../support/lifecycle.ts";
import { block } from "../support/machines.ts";
import { scratchDirectory } from "../support/processes.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.govc("sso.group.create", "-d", "Read only", "auditors");
});
afterAll(() => sandbox?.stop());

const member = (kind, name, domain = '"vsphere.local"') =>
  block(`member_${kind}`, `name = ${name}`, `domain = ${domain}`);
const example = (path) => readFileSync(new URL(`../../examples/${path}.tf`, import.meta.url), "utf8");

async function observe({ name }) {
  const found = await sandbox.control("ssoPrincipal", name);
  if (!found) return undefined;
  return { ...found.Details, password: found.Password, members: (found.Members ?? []).map((id) => id.Name).sort() };
}

test("users and groups go through their life", async () => {
  const ana = member("user", "vsphere_sso_user.ana.name", "vsphere_sso_user.ana.domain");
  await lifecycle(sandbox, {
    "vsphere_sso_user.ana": {
      create: 'name = "ana"\npassword = "<first> & 1"\nfirst_name = "Ana"\nemail_address = "ana@example.com"',
      created: { FirstName: "Ana", EmailAddress: "ana@example.com", password: "<first> & 1" },
      edit: 'name = "ana"\npassword = "second"\nlast_name = "Ñu"\ndescription = "On call"',
      edited: { FirstName: "", LastName: "Ñu", Description: "On call", password: "second" },
      cleared: 'name = "ana"\npassword = "second"',
      afterClearing: { LastName: "", Description: "", password: "second" },
      observe,
      importId: "ana@vsphere.local",
      importBody: 'name = "ana"\npassword = "second"',
      importIgnores: ["password"],
      remove: () => sandbox.govc("sso.user.rm", "ana"),
    },
    "vsphere_sso_group.ops": {
      create: ['name = "ops"', ana, member("user", '"JO"', '"Example.com"')].join("\n"),
      created: { members: ["ana", "jo"] },
      edit: ['name = "ops"\ndescription = "Operators"', ana, member("group", '"auditors"')].join("\n"),
      edited: { Description: "Operators", members: ["ana", "auditors"] },
      cleared: `name = "ops"\n${member("group", '"auditors"')}`,
      afterClearing: { Description: "", members: ["auditors"] },
      observe,
      importId: "ops@vsphere.local",
      remove: () => sandbox.govc("sso.group.rm", "ops"),
    },
  });
});

test("the examples apply, a write-only password rotates, and another domain is refused", async () => {
  const tf = await workspace(sandbox, { prelude: false });
  const paths = ["resources", "data-sources"].flatMap((kind) => [
    `${kind}/vsphere_sso_user`,
    `${kind}/vsphere_sso_group`,
  ]);
  tf.file("examples.tf", paths.map(example).join("\n"));
  tf.file("terraform.tfvars", 'backup_password = "nightly"');
  const robot = (version, ...lines) =>
    block(
      'resource "vsphere_sso_user" "robot"',
      `name = "robot"\npassword_wo = "hidden-${version}"\npassword_wo_version = ${version}`,
      ...lines,
    );
  await tf.apply(robot(1));
  expect(await observe({ name: "backup" })).toMatchObject({ password: "nightly" });
  expect(await observe({ name: "operators" })).toMatchObject({ members: ["jo"] });
  expect(tf.state("data.vsphere_sso_user.jo")).toMatchObject({ id: "jo@example.com", first_name: "Jo" });

  await sandbox.govc("sso.group.update", "-a", "backup", "auditors");
  await sandbox.govc("sso.group.update", "-a", "backup", "operators");
  await tf.apply(robot(2));
  expect(await observe({ name: "robot" })).toMatchObject({ password: "hidden-2" });
  expect(JSON.stringify(tf.stateFile())).not.toContain("hidden-");
  expect(await observe({ name: "operators" })).toMatchObject({ members: ["jo"] });
  expect(tf.state("data.vsphere_sso_group.auditors")).toMatchObject({
    id: "auditors@vsphere.local",
    description: "Read only",
    member_user: [{ name: "backup", domain: "vsphere.local" }],
  });

  const { errors } = await tf.tryApply(robot(2, 'domain = "example.com"'));
  expect(errors).toEqual([expect.stringContaining("domain: Only the users and groups of vsphere.local")]);
  expect(await observe({ name: "robot" })).toBeDefined();
});

test("an expired login is renewed and ended, and the debug log holds neither password nor token", async () => {
  const { server, user, password, certificatePath: caCertificate } = sandbox;
  const debugPath = scratchDirectory();
  const vc = new Client({ server, user, password, caCertificate, debug: true, debugPath, debugPathRun: "run" });
  for (let round = 0; round < 2; round++) {
    await sandbox.control("expireSsoLogins");
    expect(await findUser(vc, { name: "jo", domain: "example.com" })).toMatchObject({ first_name: "Jo" });
  }
  await vc.close();
  expect(await sandbox.control("expireSsoLogins")).toBe(0);
  const directory = join(debugPath, "debug", "run");
  const log = readdirSync(directory).map((file) => readFileSync(join(directory, file), "utf8"));
  expect(log.join()).toContain("RequestSecurityTokenResponse");
  expect(log.filter((text) => text.includes(password) || text.includes("SignatureValue"))).toEqual([]);
});
