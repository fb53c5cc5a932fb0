import { beforeAll, describe, expect, test } from "vitest";
import { moRef } from "../../../src/vsphere/index.ts";
import { listPolicies, policiesOf } from "../../../src/vsphere/policies.ts";
import { InProcessDriver } from "../../support/driver.ts";
import { converge } from "../../support/lab.ts";
import { fillPod, inspect } from "../../support/machines.ts";
import { disk } from "../../support/vm-configs.ts";
import { useSite } from "./site.ts";

const site = useSite({ awkward: true });
beforeAll(() => site.sandbox.control("useOnlyVmfs"));
const snapshot = (vm, name) =>
  site.other.task("CreateSnapshot_Task", site.ref(vm), { name, memory: false, quiesce: false });
const from = ({ uuid }, more) => ({ clone: [{ template_uuid: uuid, ...more }] });

describe("a linked clone", () => {
  test("of a template without a snapshot is made, and the plan says that it is a copy", async () => {
    const source = await site.copy("bare");
    await site.other.call("MarkAsTemplate", site.ref(source));
    const { warnings } = await converge(site.driver(), site.vm("of-bare", from(source, { linked_clone: true })));
    expect(warnings).toEqual([expect.stringMatching(/gets a full copy of its template/)]);
    expect((await inspect(site.sandbox, "of-bare")).layout).toEqual(["scsi:0:0 1 thin"]);
  });

  test("has a VM's snapshot, and a template's present content", async () => {
    const source = await site.copy("patched");
    await snapshot(source, "old/1");
    await site.addDisk(source, 1);
    const linked = (name, more) => site.vm(name, { disk: [], ...from(source, { linked_clone: true, ...more }) });
    // Against the source's present hardware, the second disk would have to keep its size.
    await site.settle({ ...linked("of-vm"), disk: [disk(0, 1), disk(1, 5)] });
    await site.other.call("MarkAsTemplate", site.ref(source));
    await site.settle(linked("of-template"));
    await site.settle(linked("of-named", { snapshot_name: "old%2f1" }));
    const parentsOf = async (name) => (await inspect(site.sandbox, name)).disks.map(({ parent }) => parent?.fileName);
    const base = source.disks[0].file;
    expect(await Promise.all(["of-vm", "of-template", "of-named"].map(parentsOf))).toEqual([
      [base, undefined],
      [base, undefined],
      [base],
    ]);
    expect((await inspect(site.sandbox, "of-template")).layout).toEqual(["scsi:0:0 1 thin", "scsi:0:1 1 thin"]);
  });
});

test("a clone whose vApp properties travel on a disc gets a drive without a cdrom block", async () => {
  const source = await site.copy("disc");
  const property = [{ operation: "add", info: { key: 1, id: "role", type: "string", userConfigurable: true } }];
  await site.reconfigure(source, { vAppConfig: { property, ovfEnvironmentTransport: ["iso"] } });
  await site.settle(site.vm("of-disc", { ...from(source), vapp: [{ properties: { role: "web" } }] }));
  const { hardware, vAppConfig } = (await site.sandbox.vm("of-disc")).config;
  expect(hardware.device.filter(({ _typeName }) => _typeName === "VirtualCdrom")).toHaveLength(1);
  expect(vAppConfig.property).toMatchObject([{ id: "role", value: "web" }]);
});

describe("storage policies and notes", () => {
  let [gold, silver, item] = [];
  const profile = (profileId) => [{ _type: "VirtualMachineDefinedProfileSpec", profileId }];
  async function policiesOfVm(name) {
    const { moid, disks } = await site.inspect(name);
    const found = await policiesOf(
      site.other,
      moid,
      disks.map(({ key }) => key),
    );
    return [found.home, ...disks.map(({ key }) => found.disks.get(key))];
  }
  const deployed = (name, more) => site.vm(name, { ...from({ uuid: item }), ...more });

  beforeAll(async () => {
    [gold, silver] = (await listPolicies(site.other))
      .filter(({ name }) => !/encryption/i.test(name))
      .map(({ id }) => id);
    const datastore = moRef("Datastore", site.datastores[0]);
    await site.copy("gilded", { profile: profile(gold), disk: [{ diskId: 2000, datastore, profile: profile(gold) }] });
    await site.sandbox.govc("library.create", "images");
    item = (await site.sandbox.govc("library.clone", "-vm", "gilded", "images", "gilded-item")).trim();
  });

  test("a library's template gives its own policy, or the VM's, to the home and the disks", async () => {
    await site.settle(deployed("inheriting"));
    await site.settle(deployed("choosing", { storage_policy_id: silver }));
    await site.settle(
      deployed("thickened", { storage_policy_id: silver, disk: [disk(0, 1, { thin_provisioned: false })] }),
    );
    expect(await Promise.all(["inheriting", "choosing", "thickened"].map(policiesOfVm))).toEqual([
      [gold, gold],
      [silver, silver],
      [silver, silver],
    ]);
  });

  test("a migration keeps them, and takes a new one along", async () => {
    const disks = (policy) => [disk(0, 1), disk(1, 1, { storage_policy_id: policy })];
    const driver = await site.settle(deployed("moving", { disk: disks(gold) }));
    await site.settle(deployed("moving", { disk: disks(silver), datastore_id: site.datastores[1] }), driver);
    expect((await inspect(site.sandbox, "moving")).disks.map((it) => it.datastore)).toEqual(["LocalDS_1", "LocalDS_1"]);
    expect(await policiesOfVm("moving")).toEqual([gold, gold, silver]);
  });

  test("a user who may not edit notes deploys from a library", async () => {
    const [admin, deployer] = ["admin", "deployer"].map((name) => site.sandbox.asUser(name));
    await admin.grant({ role: "Admin" });
    await site.settle(deployed("noted"), new InProcessDriver(admin));
    const { "VirtualMachine.Config.Annotation": forNotes, ...others } = (await site.sandbox.takePrivilegeRecord()).Used;
    expect(forNotes).toBeDefined();
    await deployer.grant({ privileges: Object.keys(others) });
    await site.settle(deployed("unnoted"), new InProcessDriver(deployer));
    expect(await site.inspect("unnoted")).toMatchObject({ annotation: "" });
  });
});

describe("Storage DRS", () => {
  let pod: string;
  const thick = (unit, size) => disk(unit, size, { thin_provisioned: false });
  const onPod = (name, ...disks) => site.vm(name, { datastore_id: null, datastore_cluster_id: pod, disk: disks });
  const homeOf = async (name) => (await site.inspect(name))?.datastore;

  beforeAll(async () => {
    pod = await fillPod(site.sandbox);
    await site.sandbox.control("setCapacity", { datastore: "LocalDS_1", gib: 100 });
    await site.sandbox.control("setCapacity", { datastore: "LocalDS_2", gib: 110 });
  });

  test("is asked about a clone's final size, before anything is made", async () => {
    const refused = converge(site.driver(), onPod("huge", thick(0, 60), thick(1, 60)));
    await expect(refused).rejects.toThrow(/Storage DRS finds no datastore/);
    expect(await homeOf("huge")).toBeUndefined();
  });

  test("does not get two parallel clones onto a datastore that holds one", () =>
    site.inOneRun(async (newDriver) => {
      const held = await site.sandbox.inject({ method: "CloneVM_Task", action: { hold: "request" } });
      const first = converge(newDriver(), onPod("first", disk(0, 1), thick(1, 60)));
      await held.reached();
      await converge(newDriver(), onPod("second", disk(0, 1), thick(1, 60))).finally(held.release);
      await first;
      expect([await homeOf("first"), await homeOf("second")]).toEqual(["LocalDS_2", "LocalDS_1"]);
    }));
});
