/** What makes the reference true. The examples of lists and actions need a newer CLI, and have files of their own. */
import { readdirSync, readFileSync } from "node:fs";
import { expect, type TestContext, test } from "vitest";
import type { SandboxOptions } from "../../src/cli/sandbox-process.ts";
import { type Example, examplesOf, PROVIDER_EXAMPLE, referencesOf } from "../../tools/reference/examples.ts";
import { testedAgainst } from "../../tools/reference/tested-against.ts";
import { writeOva } from "../support/appliance.ts";
import { startSandbox } from "../support/sandbox.ts";
import { instancesOf, workspace } from "../support/terraform.ts";

const ALL = examplesOf("resources", "data-sources");

async function prepare({ onTestFinished }: TestContext, examples: Iterable<Example>, options: SandboxOptions) {
  const sandbox = await startSandbox(options);
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox);
  tf.file("examples.tf", [...examples].map(({ text }) => text).join("\n"));
  await writeOva(tf.dir);
  for (const name of ["ks.cfg", "install.iso"]) tf.file(name, name);
  return { sandbox, tf };
}

test.concurrent("every example of the reference applies as it stands, and settles", async (context) => {
  const { sandbox, tf } = await prepare(context, ALL, { apiVersion: "9.1.0.0" });
  const { hostname, port } = new URL(`https://${sandbox.server.replace("https://", "")}`);
  tf.file("terraform.tfvars.json", JSON.stringify({ esx_address: hostname, esx_port: port, backup_password: "x" }));
  await sandbox.addHostDevices();
  await sandbox.govc("sso.group.create", "auditors");
  await sandbox.govc("tags.category.create", "environment");
  await sandbox.govc("tags.create", "-c", "environment", "prod");

  const { warnings } = await tf.apply(PROVIDER_EXAMPLE);
  expect(warnings).toEqual([]);
  expect(await sandbox.govc("tags.attached.ls", "-r", "/DC0/vm/app01")).toBe("prod\n");
  await tf.expectSettled();
});

test.concurrent("the types that the reference credits to vcsim run on it as it comes", async (context) => {
  const examples = new Set(
    ALL.filter((it) => it.name === `${it.type}.tf` && testedAgainst(it.kind, it.type) === "vcsim"),
  );
  for (const example of examples) for (const other of referencesOf(example, ALL)) examples.add(other);
  const { tf } = await prepare(context, examples, { plain: true });
  // Plain vcsim gives guests no address, and hosts no GPU.
  tf.file(
    "override.tf",
    `resource "vsphere_virtual_machine" "app" { wait_for_guest_net_timeout = 0 }
    data "vsphere_host_pci_device" "gpu" {
      vendor_id  = "8086"
      name_regex = "."
    }`,
  );
  expect((await tf.apply()).warnings).toEqual([]);
  await tf.expectSettled();
  await tf.destroy();
  expect(instancesOf(tf.stateFile())).toEqual({});
});

test("each other example is read by some test", () => {
  const sources = readdirSync("test", { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".test.ts"),
  );
  const tests = sources.map((name) => readFileSync(`test/${name}`, "utf8")).join();
  const others = readdirSync("examples", { recursive: true, encoding: "utf8" }).filter(
    (path) => path.includes(".") && !/^(provider\.tf|resources|data-sources|lists|actions)/.test(path),
  );
  expect(others.filter((path) => !tests.includes(`examples/${path}`))).toEqual([]);
});
