// The storage policy service runs apart from the rest of vCenter. A 503 is retried for 13 seconds, hence this tier.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Client } from "../../../src/vsphere/index.ts";
import { policiesOf } from "../../../src/vsphere/policies.ts";
import { InProcessDriver } from "../../support/driver.ts";
import { converge, startLab } from "../../support/lab.ts";
import { smallClone } from "../../support/vm-configs.ts";

const POLICY = "aa6d5a82-1c88-45da-85d3-3d74b91a5bad";
const QUERY = "PbmQueryAssociatedProfiles";
const lab = await startLab();
const { sandbox } = lab;
afterAll(() => lab.stop());

async function outage(status) {
  const injection = await sandbox.inject({ method: "PbmRetrieveServiceContent", times: 999, action: { status } });
  onTestFinished(injection.release);
  return injection;
}
const countOf = async (name) => (await sandbox.requests()).filter(({ method }) => method === name).length;

test.each([404, 503])("with HTTP %i, a VM without a policy is made and planned", async (status) => {
  await outage(status);
  const [driver, vm] = [new InProcessDriver(sandbox), smallClone(lab, `plain-${status}`)];
  expect((await converge(driver, vm)).warnings).toEqual([]);
  expect(driver.state()).toMatchObject({ storage_policy_id: "", moid: (await sandbox.vm(vm.name)).self.value });
  if (status === 404) expect(await driver.plan(vm)).toMatchObject({ action: "no-op", errors: [], warnings: [] });
});

test("an outage is never taken for the lack of a policy", async () => {
  const [owner, vm] = [new InProcessDriver(sandbox), smallClone(lab, "governed", { storage_policy_id: POLICY })];
  await converge(owner, vm);
  const down = await outage(404);
  const unread = expect.stringMatching(/storage policies of "governed" cannot be read/);
  expect(await owner.plan(vm)).toMatchObject({ action: "no-op", errors: [], warnings: [unread] });
  await owner.apply();
  expect(owner.state().storage_policy_id).toBe(POLICY);

  const [heir, silent] = [new InProcessDriver(sandbox), smallClone(lab, "governed")];
  expect((await heir.plan(silent, { importId: owner.state().moid })).warnings).toContainEqual(unread);
  expect((await heir.apply()).errors).toEqual([]);
  const wanting = new InProcessDriver(sandbox);
  await expect(converge(wanting, { ...vm, name: "wanting" })).rejects.toThrow("HTTP 404");
  expect(await sandbox.vm("wanting")).toBeUndefined();

  await down.release();
  await converge(heir, silent);
  expect(heir.state().storage_policy_id).toBe(POLICY);
});

test("the service's own refusal names the privilege, and splits a batch only over a single policy", async () => {
  const { server, user, password } = sandbox;
  const vc = new Client({ server, user, password, allowUnverifiedSsl: true });
  onTestFinished(() => vc.close());
  const vms = await vc.list((await vc.about()).content.rootFolder, "VirtualMachine", ["name"]);
  const ask = () => Promise.all(vms.map(({ ref }) => policiesOf(vc, ref.value, []).catch((error) => error)));
  const fault = "pbm:PbmFaultNoPermission";
  await sandbox.resetRequests();
  await sandbox.inject({ method: QUERY, action: { fault } });
  for (const { message } of await ask()) expect(message).toContain("lacks the privilege StorageProfile.View.");
  expect([await countOf(QUERY), await countOf("CurrentTime")]).toEqual([1, 0]);

  const bodyIncludes = `>${vms[0].ref.value}<`;
  await sandbox.inject({ method: QUERY, bodyIncludes, times: 99, action: { fault, policy: POLICY } });
  const [first, ...others] = await ask();
  expect(first.message).toContain(`StorageProfile.View on the storage policy ${POLICY}`);
  expect(others.filter((it) => it instanceof Error)).toEqual([]);
});
