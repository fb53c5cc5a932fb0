import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inspect } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const read = (kind) =>
  readFileSync(new URL(`../../examples/${kind}/vsphere_virtual_machine.tf`, import.meta.url), "utf8");

test("the reference's examples apply", async ({ onTestFinished }) => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox);
  const { warnings } = await tf.apply(read("resources") + read("data-sources"));
  expect(warnings).toEqual([]);
  expect((await inspect(sandbox, "app01")).layout).toEqual(["scsi:0:0 20 thin", "scsi:0:1 100 thin"]);
  expect(tf.outputs()).toEqual({ base_disk_gib: 1 });
});
