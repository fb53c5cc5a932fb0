import { readdirSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { statesPrivileges } from "../../src/cli/doctor/needs.ts";
import { domains } from "../../src/provider.ts";
import { changesServer } from "../../src/vsphere/soap.ts";
import { COMMAND_BUNDLE } from "../../tools/bundle.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { block, clone, moidOf, vmBlock } from "../support/machines.ts";
import { start } from "../support/processes.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox?.stop());
beforeEach(() => sandbox.allowAll());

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
  const checks = ["Settings", "Connection", "Certificate", "Server", "Login", "REST login", "Privileges"];
  expect(output.match(/^(ok|warn|FAIL).{15}/gm).map((line) => line.trim())).toEqual(
    checks.map((check) => `ok    ${check}`),
  );
  const writes = (await sandbox.requests()).filter(({ protocol, method }) =>
    protocol === "soap" ? changesServer(method) : !/^GET |session/.test(method),
  );
  expect(writes).toEqual([]);
  expect(await sandbox.sessions()).toEqual(before);
});

test("it lists the privileges that are needed and lacking, anywhere or on given objects", async () => {
  await sandbox.forbid({ method: "CloneVM_Task", privilegeId: "VirtualMachine.Provisioning.DeployTemplate" });
  await sandbox.forbid({ method: "ImportVApp", privilegeId: "VApp.Import" });
  const object = await moidOf(sandbox, "/DC0/vm");
  await sandbox.forbid({ method: "CreateVM_Task", privilegeId: "VirtualMachine.Inventory.Create", object });
  const anywhere = await doctor();
  expect(anywhere.code).toBe(1);
  expect(anywhere.output).toMatch(/FAIL {2}Privileges +1 of \d+ are not held anywhere/);
  expect(anywhere.output).toContain("VirtualMachine.Provisioning.DeployTemplate, for vsphere_virtual_machine (clone)");
  expect((await doctor({ args: ["--on", "/DC0/vm"] })).output).toMatch(
    /2 of \d+ are not held on \/DC0\/vm:\n.*Create,/,
  );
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
  const stated = ({ privileges = [], fields = {} }) => [...privileges, ...Object.values(fields).flatMap(stated)];
  const ids = domains.flatMap(({ resources }) => resources.flatMap(stated));
  expect(ids).toContain("VirtualMachine.Provisioning.Customize");
  expect(ids.filter((id) => !known.includes(id))).toEqual([]);
});

test("it knows every resource, apart from those that its page names", () => {
  const types = domains.flatMap(({ resources }) => resources.map(({ type }) => type));
  expect(types.filter((type) => !statesPrivileges(type)).sort()).toEqual([
    "vsphere_configuration_profile",
    "vsphere_offline_software_depot",
    "vsphere_sso_group",
    "vsphere_sso_user",
  ]);
});
