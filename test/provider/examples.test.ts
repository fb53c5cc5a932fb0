/** What makes the reference true. The examples of lists and actions need a newer CLI, and have files of their own. */
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROVIDER_EXAMPLE, referencesOf } from "../../tools/reference/examples.ts";
import { testedAgainst } from "../../tools/reference/tested-against.ts";
import { instancesOf } from "../support/terraform.ts";
import { ALL, prepare, prepareAll } from "./example-workspace.ts";

test.concurrent("every example of the reference applies as it stands, and settles", async (context) => {
  const { sandbox, tf } = await prepareAll(context);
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
