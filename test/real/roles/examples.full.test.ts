import { expect, test } from "vitest";
import { domains } from "../../../src/provider.ts";
import { COMMAND_BUNDLE } from "../../../tools/bundle.ts";
import { cleanEnvironment } from "../../../tools/environment.ts";
import { PROVIDER_EXAMPLE } from "../../../tools/reference/examples.ts";
import { prepareAll } from "../../provider/example-workspace.ts";
import { start } from "../../support/processes.ts";
import { instancesOf, workspace } from "../../support/terraform.ts";

const privilegedLookups = domains.flatMap(({ dataSources }) => dataSources).filter((it) => it.readPrivileges);
const toLookUp = [...new Set(privilegedLookups.flatMap((it) => it.readPrivileges))];

const EDITS = `resource "vsphere_virtual_machine" "app" {
  name       = "app02"
  annotation = "Edited"
}`;

test("the role that doctor prints suffices for every example, and a read-only one plans them", async (context) => {
  const { sandbox, tf } = await prepareAll(context);
  tf.write(PROVIDER_EXAMPLE);
  const options = { cwd: tf.dir, env: cleanEnvironment() };
  const { stdout: role } = await start(process.execPath, [COMMAND_BUNDLE, "doctor", "--role"], options).done;
  await (await workspace(sandbox)).apply(role);
  const { user, grant } = sandbox.asUser("operator");
  tf.env.VSPHERE_USER = user;
  const asOperator = async (work) => {
    await grant({ role: "terraform", ssoAdministrator: true });
    await sandbox.takePrivilegeRecord();
    await work();
    const { Used, Refused } = await sandbox.takePrivilegeRecord();
    expect(Refused).toEqual({});
    return Object.keys(Used);
  };

  await grant({ privileges: toLookUp });
  expect((await tf.plan()).errors, "a plan of everything").toEqual([]);
  const toCreate = await asOperator(() => tf.apply());

  await grant({ role: "ReadOnly" });
  const { diagnostics } = await tf.plan();
  const refused = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ address }) => address.split(".")[1]);
  expect(refused).toContain("vsphere_storage_policy");
  expect(privilegedLookups.map(({ type }) => type)).toEqual(expect.arrayContaining(refused));
  await grant({ privileges: toLookUp });
  const { errors, changes, warnings } = await tf.plan();
  expect({ errors, changes }).toEqual({ errors: [], changes: {} });
  expect(warnings).toContainEqual(expect.stringMatching(/^vsphere_file .* not refreshed: .*Datastore.Browse/));

  const toEnd = await asOperator(async () => {
    tf.file("override.tf", EDITS);
    await tf.apply();
    expect((await sandbox.vm("app02")).config.annotation).toBe("Edited");
    await tf.destroy();
  });
  expect(instancesOf(tf.stateFile())).toEqual({});
  const always = role.slice(0, role.indexOf("ONLY AT TIMES")).match(/(?<=^ +")[\w.]+/gm);
  expect(
    always.filter((id) => ![...toCreate, ...toEnd].includes(id)),
    "superfluous",
  ).toEqual([]);
});
