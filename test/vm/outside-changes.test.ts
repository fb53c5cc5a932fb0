import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Client, moRef } from "../../src/vsphere/index.ts";
import { block, clone, disk, fillPod, inspect, moidOf, nic, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox;
let tf;
let vc;
let pod;
const govc = (line) => sandbox.govc(...line.split(" "));
const reconfigure = (vm, spec) => vc.task("ReconfigVM_Task", moRef("VirtualMachine", vm.moid), { spec });
const addVolume = async (name) => {
  const id = (await govc(`disk.create -size 1G ${name}-pvc`)).trim().split("\n").at(-1);
  await govc(`disk.attach -vm ${name} ${id}`);
};
const STANDARD = [clone(), disk("os", 0, 1), nic(0), 'extra_config = { "guestinfo.role" = "web" }'];

/** What someone else does to a VM, and the arguments that the next plan then shows as changed. */
const CHANGES = {
  kubernetes: { act: () => addVolume("kubernetes") },
  devices: {
    async act() {
      await govc("vm.disk.create -vm devices -name devices/by-hand -size 1GB");
      await govc("vm.network.add -vm devices -net DC0_DVPG2");
    },
  },
  backup: {
    async act() {
      await govc("tags.attach nightly /DC0/vm/backup");
      await govc("fields.set -add last-backup today /DC0/vm/backup");
      await govc("vm.change -vm backup -annotation saved -e backup.cbt=on");
      await govc("snapshot.create -vm backup temporary");
    },
  },
  drs: {
    async act(vm) {
      const hosts = await Promise.all([0, 1].map((n) => moidOf(sandbox, `/DC0/host/DC0_C0/DC0_C0_H${n}`)));
      const host = moRef(
        "HostSystem",
        hosts.find((id) => id !== vm.runtime.host.value),
      );
      await vc.task("RelocateVM_Task", moRef("VirtualMachine", vm.moid), { spec: { host } });
    },
  },
  sdrs: {
    lines: () => [...STANDARD, `datastore_cluster_id = "${pod}"`],
    act: (vm) => govc(`vm.migrate -ds ${vm.disks[0].datastore === "LocalDS_1" ? "LocalDS_2" : "LocalDS_1"} sdrs`),
  },
  off: { act: () => govc("vm.power -off off") },
  tpm: {
    lines: () => [...STANDARD, 'firmware = "efi"', "hardware_version = 19"],
    async act(vm) {
      await govc("vm.power -off tpm");
      await reconfigure(vm, { deviceChange: [{ operation: "add", device: { _type: "VirtualTPM", key: -1 } }] });
    },
  },
  rdm: {
    async act() {
      await govc("vm.disk.create -vm rdm -name rdm/lun -size 1GB");
      await sandbox.control("mapRawDevice", "rdm");
    },
  },
  uuid: {
    async act(vm) {
      await govc("vm.power -off uuid");
      await reconfigure(vm, { uuid: "42000000-0000-4000-8000-000000000001" });
    },
  },
  restored: {
    // A restore makes a new VM with the old BIOS UUID. Its disks and cards have new identities.
    async act(vm) {
      await govc("vm.power -off restored");
      await govc("vm.clone -vm restored -on=false copy");
      await govc("vm.destroy restored");
      await reconfigure(await inspect(sandbox, "copy"), { uuid: vm.config.uuid, name: "restored" });
    },
  },
  twin: {
    async act(vm) {
      await govc("vm.create -on=false impostor");
      await reconfigure(await inspect(sandbox, "impostor"), { uuid: vm.config.uuid });
    },
  },
  orphan: {
    lines: () => [block("clone", "template_uuid = local.doomed"), disk("os", 0, 1)],
    act: () => govc("vm.destroy doomed"),
  },
  renamed: { act: () => govc("object.rename /DC0/vm/renamed other"), drifts: ["name"] },
  moved: { act: () => govc("object.mv /DC0/vm/moved /DC0/vm/elsewhere"), drifts: ["folder"] },
  rewired: {
    act: () => govc("vm.network.change -vm rewired -net DC0_DVPG1 ethernet-0"),
    drifts: ["network_interface"],
  },
  rekeyed: {
    act: () => govc("vm.change -vm rekeyed -e guestinfo.role=db"),
    drifts: ["extra_config", "planned_effects"],
  },
};
const configuration = (...more) =>
  Object.entries(CHANGES)
    .map(([name, { lines }]) => vmBlock(name, [...(lines?.() ?? STANDARD), ...more]))
    .join("");

describe("other people's changes", () => {
  let plan;
  const before = {};

  beforeAll(async () => {
    sandbox = await startSandbox();
    vc = new Client({
      server: sandbox.server,
      user: sandbox.user,
      password: sandbox.password,
      caCertificate: sandbox.certificate,
    });
    pod = await fillPod(sandbox);
    for (const line of [
      "folder.create /DC0/vm/elsewhere",
      "tags.category.create jobs",
      "tags.create -c jobs nightly",
      "vm.clone -vm template -on=false doomed",
    ]) {
      await govc(line);
    }
    tf = await workspace(sandbox);
    tf.file("locals.tf", `locals { doomed = "${(await sandbox.vm("doomed")).config.uuid}" }`);
    await tf.apply(configuration());
    for (const [name, { act }] of Object.entries(CHANGES)) {
      await act(await inspect(sandbox, name));
      before[name] = await inspect(sandbox, name);
    }
    plan = await tf.plan();
  });
  afterAll(async () => {
    await vc.close();
    await sandbox.stop();
  });

  test.for(Object.entries(CHANGES))("%s: the plan shows only what is declared and drifted", ([name, { drifts }]) => {
    expect(plan.errors).toEqual([]);
    const change = plan.changes[`vsphere_virtual_machine.${name}`];
    const differs = (key) =>
      key in change.after && JSON.stringify(change.before[key] || null) !== JSON.stringify(change.after[key] || null);
    expect(change && Object.keys(change.before).filter((key) => key !== "reboot_required" && differs(key))).toEqual(
      drifts,
    );
  });

  test("an edit mends the drift and leaves the rest as it is", async () => {
    await tf.apply(configuration("boot_delay = 5"));
    for (const [name, { drifts }] of Object.entries(CHANGES)) {
      const now = await inspect(sandbox, name);
      expect(now.config.bootOptions.bootDelay, name).toBe(5);
      if (drifts) continue;
      expect(now.config.hardware, name).toEqual(before[name].config.hardware);
      expect([now.runtime.powerState, now.runtime.host, now.customValue], name).toEqual([
        before[name].runtime.powerState,
        before[name].runtime.host,
        before[name].customValue,
      ]);
    }
    expect((await inspect(sandbox, "backup")).extra).toMatchObject({ "backup.cbt": "on" });
    expect(await govc("tags.attached.ls nightly")).toContain(before.backup.moid);
    expect((await inspect(sandbox, "impostor")).config.bootOptions?.bootDelay ?? 0).toBe(0);
    await tf.expectSettled();
  });

  test("a disconnected host's VM keeps its state", async () => {
    await sandbox.control("disconnectVm", "kubernetes");
    const { changes, warnings } = await tf.plan();
    await sandbox.control("reconnectVm", "kubernetes");
    expect(changes).toEqual({});
    expect(warnings.join()).toMatch(/"kubernetes" cannot be read: .*disconnected/);
  });

  test("a VM that lost its other ids is told from its duplicate by its file, and never guessed", async () => {
    const state = tf.stateFile();
    const [instance] = state.resources.find(({ name }) => name === "twin").instances;
    Object.assign(instance, { private: undefined, attributes: { ...instance.attributes, moid: "vm-99999" } });
    const plan = () => tf.plan(undefined, `-state=${tf.file("lost.tfstate", JSON.stringify(state))}`);
    expect(await plan()).toMatchObject({ errors: [], changes: expect.toSatisfy((it) => Object.keys(it).length === 0) });
    Object.assign(instance.attributes, { vmx_path: "other/other.vmx", folder: "other" });
    expect((await plan()).errors).toEqual([expect.stringMatching(/twin .* That may be a replica/)]);
  });

  test("destroy spares the disks that others attached, even since the last refresh", async () => {
    await addVolume("drs");
    const foreign = [];
    for (const name of ["kubernetes", "devices", "drs"])
      foreign.push((await inspect(sandbox, name)).disks[1].fileName.replace(/^\S+ /, ""));
    const { warnings } = await tf.destroy("-refresh=false");
    expect(warnings.join()).toContain('Kept the undeclared disks of VM "kubernetes"');
    const files = await sandbox.files("LocalDS_0");
    expect(files).toEqual(expect.arrayContaining(foreign));
    expect(files).not.toContain("kubernetes/kubernetes.vmdk");
    expect(await sandbox.vms()).toContain("impostor");
  });
});
