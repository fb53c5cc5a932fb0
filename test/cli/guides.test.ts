import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { inspect } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const guide = (name) => readFileSync(new URL(`../../docs/guides/${name}.md`, import.meta.url), "utf8");
const hclOf = (name) => [...guide(name).matchAll(/```hcl\n(.*?)```/gs)].map(([, text]) => text);
const [inventory, web, dataDisk] = hclOf("first-vm");

async function setUp() {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox, { prelude: false });
  tf.file("prelude.tf", inventory);
  return { sandbox, tf };
}

test("the tutorial's configuration does what its steps say", async () => {
  const { sandbox, tf } = await setUp();
  await tf.apply(web);
  expect(tf.outputs().address).toBe((await sandbox.vm("web")).guest.ipAddress);

  const adding = (hcl, lines) => hcl.replace("  clone {", `${lines}\n  clone {`);
  await tf.apply(adding(web, dataDisk));
  expect((await inspect(sandbox, "web")).disks.map(({ size }) => size)).toEqual([10, 20]);
  expect(await sandbox.powerHistory("web")).toEqual(["powerOn"]);

  const resized = adding(web, dataDisk).replace("2048", "4096");
  expect((await tf.tryApply(adding(resized, 'forbid_effects = ["restart"]'))).errors.join()).toContain(
    "effect restart",
  );
  await tf.apply(resized);
  expect(guide("first-vm")).toContain(JSON.stringify(tf.state("vsphere_virtual_machine.web").planned_effects[0]));
  await tf.destroy();
  expect(await sandbox.vms()).not.toContain("web");
});

test("a fleet gets its addresses, and gains memory and a member while it runs", async () => {
  const { sandbox, tf } = await setUp();
  const [fleet] = hclOf("fleet");
  await tf.apply(fleet);
  await tf.apply(fleet.replace("4096", "8192").replace("web2 =", 'web3 = "192.0.2.13"\nweb2 ='));
  for (const n of [1, 2, 3]) {
    const { guest, config } = await sandbox.vm(`web${n}`);
    expect([guest.ipAddress, config.hardware.memoryMB]).toEqual([`192.0.2.1${n}`, 8192]);
    expect(await sandbox.powerHistory(`web${n}`)).toEqual(["powerOn"]);
  }
});

test("a new image gets the same data disk", async () => {
  const { sandbox, tf } = await setUp();
  await tf.apply(hclOf("new-image")[0]);
  const before = await inspect(sandbox, "db");
  await sandbox.govc("vm.clone", "-vm", "template", "-on=false", "next");
  tf.file("prelude.tf", inventory.replace(/= "template"/, '= "next"'));
  await tf.apply();
  const after = await inspect(sandbox, "db");
  expect(after.moid).not.toBe(before.moid);
  expect(after.disks.map(({ uuid }, index) => uuid === before.disks[index].uuid)).toEqual([false, true]);
});

test("an appliance gets its property", async () => {
  const { sandbox, tf } = await setUp();
  await writeOva(tf.dir);
  await tf.apply(hclOf("appliance")[0]);
  const { property } = (await sandbox.vm("manager")).config.vAppConfig;
  expect(property).toContainEqual(expect.objectContaining({ id: "hostname", value: "manager" }));
});
