// A CLI's offer to defer a change does not say whether it is planning or applying.
import { afterAll, expect, test } from "vitest";
import { allCalls } from "../../../src/plugin/calls.ts";
import { packerFor, packerOf } from "../../../src/plugin/packing.ts";
import { createServer } from "../../../src/provider.ts";
import { fullConfig } from "../../support/core-checks.ts";
import { startSandbox } from "../../support/sandbox.ts";
import { clis, workspace } from "../../support/terraform.ts";

const sandbox = await startSandbox();
afterAll(() => sandbox.stop());

test.each(clis)("%s may plan a replacement with -refresh=false", async (cli) => {
  const tf = await workspace(sandbox, { cli });
  const folder = (type) => `resource "vsphere_folder" "it" {
    path          = "${cli}"
    type          = "${type}"
    datacenter_id = local.sandbox.datacenter
  }`;
  await tf.apply(folder("vm"));
  expect((await tf.apply(folder("host"), "-refresh=false")).warnings).toEqual([]);
  expect(await sandbox.govc("find", "/DC0", "-name", cli)).toBe(`/DC0/host/${cli}\n`);
});

test.each([
  ["1.11.4", ['vsphere_folder "a" must be replaced, not updated']],
  ["1.12.0-alpha20250312", []],
  ["1.16.0", []],
])("when Terraform %s offers deferral, a replacement gets the errors %j", async (cliVersion, errors) => {
  const [provider, typeName] = [createServer(() => {}), "vsphere_folder"];
  const calls = allCalls(provider);
  const { server: vsphere_server, user, password } = sandbox;
  const settings = fullConfig(provider.provider.fields, { vsphere_server, user, password, allow_unverified_ssl: true });
  await calls.configureProvider({ cliVersion, config: packerOf(provider.provider).pack(settings) });
  const { datacenter: datacenter_id } = await sandbox.ids();
  const folder = (more) =>
    packerFor(provider.resources, typeName).pack(
      fullConfig(provider.resources.get(typeName).fields, { path: "a", datacenter_id, ...more }),
    );
  const [prior, config] = [folder({ id: "group-v999", type: "vm" }), folder({ type: "host" })];
  const reply = await calls.planResourceChange({ typeName, prior, config, client: { deferral: true } });
  await provider.close();
  expect([reply.requiresReplace.length, reply.diagnostics.map(({ summary }) => summary)]).toEqual([1, errors]);
});
