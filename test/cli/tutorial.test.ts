import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { inspect } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const page = readFileSync(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
const [inventory, web, dataDisk] = [...page.matchAll(/```hcl\n(.*?)```/gs)].map(([, text]) => text);

test("the tutorial's configuration does what its steps say", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox, { prelude: false });
  tf.file("prelude.tf", inventory);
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
  expect(page).toContain(JSON.stringify(tf.state("vsphere_virtual_machine.web").planned_effects[0]));
  await tf.destroy();
  expect(await sandbox.vms()).not.toContain("web");
});
