import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { COMMAND_BUNDLE } from "../../tools/bundle.ts";
import { recentTerraform } from "../../tools/programs.ts";
import { examplesOf } from "../../tools/reference/examples.ts";
import { start } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { instancesOf, workspace } from "../support/terraform.ts";

const sandbox = await startSandbox();

beforeAll(async () => {
  const { govc } = sandbox;
  for (const path of ["web", "web/eu"]) await govc("folder.create", `/DC0/vm/${path}`);
  await govc("tags.category.create", "stage");
  await govc("tags.create", "-c", "stage", "production");
  const clone = (name, folder, ...flags) =>
    govc("vm.clone", "-vm", "template", "-folder", `/DC0/vm${folder}`, ...flags, name);
  await clone("web 1", "/web", "-c", "4", "-annotation", `Costs \${money} and "time"`);
  await clone("web-1", "/web/eu", "-on=false");
  await clone("web-test", "/web");
  await clone("db", "");
  await govc("vm.disk.create", "-vm", "web-1", "-name", "web-1/data", "-size", "2G", "-thick", "-eager");
  await govc("vm.change", "-vm", "web-1", "-cpu-hot-add-enabled", "-mem.shares", "777");
  for (const path of ["web/web 1", "web/eu/web-1", "db"]) await govc("tags.attach", "production", `/DC0/vm/${path}`);
});
afterAll(() => sandbox.stop());

const holdfast = (...args) => start(process.execPath, [COMMAND_BUNDLE, ...args], { env: { ...sandbox.env } }).done;
const writes = async () => (await sandbox.requests()).filter(({ method }) => /_Task$|attach-|detach-/.test(method));
const namesIn = (tf) => Object.values(instancesOf(tf.stateFile())).flatMap(({ attributes }) => attributes.name ?? []);

test("terraform query turns the VMs of a folder, cluster and tag into configuration that plans empty", async () => {
  const tf = await workspace(sandbox, { cli: recentTerraform(), prelude: false, launch: true });
  for (const { name, text } of examplesOf("lists")) tf.file(name, text);
  await sandbox.resetRequests();
  const query = await tf.run("query", "-generate-config-out=vms.tf");
  expect(query.code, query.output).toBe(0);
  const generated = readFileSync(join(tf.dir, "vms.tf"), "utf8");
  expect(generated).not.toMatch(/(host_system_id|mac_address|cpu_share_count) += [^ n]/);

  const { output } = await tf.apply(readFileSync("examples/data-sources/vsphere_virtual_machines.tf", "utf8"));
  expect(output).toContain("2 imported, 0 added, 0 changed, 0 destroyed");
  expect(namesIn(tf).sort()).toEqual(["web 1", "web-1"]);
  const { self, config, guest } = await sandbox.vm("web 1");
  expect(Object.values(instancesOf(tf.stateFile())).map((it) => it.identity)).toContainEqual({
    moid: self.value,
    uuid: config.uuid,
  });
  expect(tf.outputs().web_addresses).toEqual({ "web 1": guest.ipAddress, "web-1": "", "web-test": expect.any(String) });
  await tf.expectSettled();
  expect(await writes()).toEqual([]);

  tf.file("main.tfquery.hcl", 'list "vsphere_virtual_machine" "few" {\n provider = vsphere\n limit = 1\n}');
  expect((await tf.run("query")).output).toMatch(/Only 1 of \d+ are listed/);

  rmSync(join(tf.dir, "terraform.tfstate"));
  tf.file("vms.tf", generated.replace(`"${self.value}"`, `"${(await sandbox.vm("db")).self.value}"`));
  expect((await tf.plan()).errors.join()).toContain("Correct the identity");
});

test.for(["terraform", "tofu"])("holdfast import gives blocks from which %s generates an empty plan", async (cli) => {
  const tf = await workspace(sandbox, { cli, prelude: false });
  const { code, stdout, output } = await holdfast("import", "/DC0/vm/web", "--tag", "production");
  expect(code, output).toBe(0);
  expect(stdout.match(/(?<=to = vsphere_virtual_machine\.).*/g)).toEqual(["web_1", "web_1_2"]);
  tf.write(stdout);
  const plan = await tf.run("plan", "-generate-config-out=vms.tf");
  expect(plan.output).toContain("2 to import, 0 to add, 0 to change, 0 to destroy");
  expect(plan.code, plan.output).toBe(0);
});

test("holdfast import says what is wrong with a path or a tag", async () => {
  expect(await holdfast("import", "/DC0/vm/nowhere")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("nothing at"),
  });
  expect((await holdfast("import", "/DC0", "--tag", "prodution")).stderr).toContain('Did you mean "production"');
});
