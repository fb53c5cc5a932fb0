import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isBeyondRoles } from "../../src/cli/doctor/needs.ts";
import { domains } from "../../src/provider.ts";
import { changesServer } from "../../src/vsphere/soap.ts";
import { COMMAND_BUNDLE } from "../../tools/bundle.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { statedBy } from "../real/roles/stated.ts";
import { block, clone, moidOf, vmBlock } from "../support/machines.ts";
import { start } from "../support/processes.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox?.stop());

async function doctor({ hcl = vmBlock("web", [clone()]), env = {}, args = [] } = {}) {
  const tf = await workspace(sandbox);
  tf.write(hcl);
  const files = readdirSync(tf.dir);
  const options = { cwd: tf.dir, env: { ...cleanEnvironment(), HOME: tf.dir, ...sandbox.env, ...env } };
  const result = await start(process.execPath, [COMMAND_BUNDLE, "doctor", ...args], options).done;
  expect(readdirSync(tf.dir)).toEqual(files);
  return result;
}

test("with a sound setup every check passes, nothing is written and no login stays open", async () => {
  const [before] = await Promise.all([sandbox.sessions(), sandbox.resetRequests()]);
  const { code, output } = await doctor({ env: { VSPHERE_PERSIST_SESSION: "1", VSPHERE_CLIENT_DEBUG: "1" } });
  expect(code, output).toBe(0);
  const checks = ["Provider", "Settings", "Connection", "Certificate", "Server", "Login", "REST login", "Privileges"];
  expect(output.match(/^(ok|warn|FAIL).{15}/gm).map((line) => line.trim())).toEqual(
    checks.map((check) => `ok    ${check}`),
  );
  const writes = (await sandbox.requests()).filter(({ protocol, method }) =>
    protocol === "soap" ? changesServer(method) : !/^GET |session/.test(method),
  );
  expect(writes).toEqual([]);
  expect(await sandbox.sessions()).toEqual(before);
});

test("it lists the privileges that a user with roles on a few objects lacks, anywhere or on given objects", async () => {
  const { cluster, datastore } = await sandbox.ids();
  const { env, grant } = sandbox.asUser("team");
  const onVms = ["Inventory.Delete", "Interact.PowerOn"].map((name) => `VirtualMachine.${name}`);
  await grant({ on: await moidOf(sandbox, "/DC0/vm"), privileges: onVms });
  await grant({ on: cluster, privileges: ["Resource.AssignVMToPool"] });
  await grant({ on: datastore, privileges: ["Datastore.AllocateSpace"] });
  const anywhere = await doctor({ env });
  expect(anywhere.code).toBe(1);
  expect(anywhere.output).toMatch(
    /FAIL {2}Privileges +1 of 5 are not held anywhere.*\n +VirtualMachine.Interact.PowerOff, for vsphere_virtual_machine\nwarn/,
  );
  expect(anywhere.output).toContain("DeployTemplate, for vsphere_virtual_machine (clone), if the source is a template");
  expect((await doctor({ env, args: ["--on", "/DC0/vm"] })).output).toMatch(
    /3 of 5 are not held on \/DC0\/vm:\n +Datastore.AllocateSpace,/,
  );
});

test("what is needed only at times, or may be held outside the inventory, fails nothing", async () => {
  const { env, grant } = sandbox.asUser("tagger");
  await grant({ privileges: ["Folder.Create", "Folder.Delete"] });
  const hcl = 'resource "vsphere_tag" "a" {}\nresource "vsphere_folder" "a" {}\nmodule "far" {}';
  const { code, output } = await doctor({ env, hcl });
  expect(code, output).toBe(0);
  expect(output).toContain("Folder.Rename, for vsphere_folder, if it is renamed");
  expect(output).toMatch(/Not checked:\n +InventoryService.Tagging.CreateTag, which may be held outside.*module far/s);
});

test("--role needs no server, and covers the modules that init has installed", async () => {
  const tf = await workspace(undefined, { prelude: false });
  // A full path is fetched by init, as a registry's module is.
  tf.write(`module "a" { source = "${tf.dir}/a" }`);
  tf.file("a/main.tf", 'module "b" { source = "./b" }');
  tf.file("a/b/main.tf", 'resource "vsphere_folder" "it" {}');
  const role = () =>
    start(process.execPath, [COMMAND_BUNDLE, "doctor", "--role"], { cwd: tf.dir, env: cleanEnvironment() }).done;
  expect(await role()).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("module a is not") });
  await tf.run("get");
  const { stdout } = await role();
  expect(stdout.match(/(?<=^ +")[\w.]+/gm)).toEqual(["Folder.Create", "Folder.Delete", "Folder.Move", "Folder.Rename"]);
  tf.file("role/role.tf", stdout);
  expect((await tf.run("fmt", "-check", "role")).code).toBe(0);
});

test("a wrong password in the provider block is tried once, and is not in the report", async () => {
  await sandbox.resetRequests();
  const { code, output } = await doctor({ hcl: block('provider "vsphere"', 'password = "hunter2"') });
  expect(code).toBe(1);
  expect(output).toMatch(/password from the provider block.*ok +Server +VMware.*FAIL +Login +.*refused the login/s);
  expect(output).not.toContain("hunter2");
  expect((await sandbox.requests()).filter(({ method }) => method === "Login")).toHaveLength(1);
});

test("an untrusted certificate stops it before the login", async () => {
  const { output } = await doctor({ env: { SSL_CERT_FILE: undefined } });
  expect(output).toMatch(/ok +Connection.*\nFAIL +Certificate +.*thumbprint.*\n$/);
});

test("every privilege that it asks about is in vCenter's list", async () => {
  const known = (await sandbox.govc("role.ls", "Admin")).split("\n");
  const ids = domains.flatMap(({ resources, dataSources, actions = [] }) =>
    [...resources, ...dataSources, ...actions].flatMap(statedBy),
  );
  expect(ids).toContain("VirtualMachine.Provisioning.Customize");
  expect(ids.filter((id) => !known.includes(id))).toEqual([]);
});

test("it knows every resource, apart from those that its page names", () => {
  const types = domains.flatMap(({ resources }) => resources.map(({ type }) => type));
  expect(types.filter((type) => isBeyondRoles(type)).sort()).toEqual(["vsphere_sso_group", "vsphere_sso_user"]);
});
