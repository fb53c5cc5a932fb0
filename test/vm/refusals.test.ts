import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { block, clone, disk, inspect, moidOf, nic, vmBlock } from "../support/machines.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const boot = disk("boot", 0, 2);
const windows = block("customize", block("windows_options", 'computer_name = "w"'));
const eagerOnNfs = (...lines) => ["datastore_id = local.nfs", disk("boot", 0, 1, "eagerly_scrub = true", ...lines)];

/** A VM's name, and its block before (null if it is new) and after a bad edit, with the one error that this gets. */
const REFUSED = {
  pool: [null, ['resource_pool_id = "resgroup-9999"'], /resource_pool_id: no resource pool has the id "resgroup-9999"/],
  datastore: [null, ['datastore_id = "datastore-9999"'], /datastore_id: no datastore has the id/],
  host: [null, ['host_system_id = "host-9999"'], /host_system_id: .*Its hosts are "host-/],
  template: [
    null,
    [block("clone", 'template_uuid = "00000000-0000-4000-8000-000000000000"')],
    /template_uuid: no template/,
  ],
  no_snapshot: [
    null,
    [block("clone", "template_uuid = local.plain_vm", "linked_clone = true")],
    /linked clone shares the disks of a snapshot/,
  ],
  family: [null, [clone(windows)], /The guest is ubuntu64Guest, so use linux_options/],
  evc: [null, ['evc_mode = "intel-skylak"'], /evc_mode: .*"intel-skylake"/],
  gpu: [null, ["host_system_id = local.host", 'pci_device_id = ["0000:01:00.0"]'], /pci_device_id: .*It offers: none/],
  policy: [null, ['storage_policy_id = "gold"'], /storage_policy_id: .*vSAN Default Storage Policy/],
  network: [
    [boot],
    [boot, "memory = 2048", "allow_restart = true", nic('"dvportgroup-9999"')],
    /network_interface\[0\]\.network_id: no network/,
  ],
  shrunk: [
    [boot],
    [disk("boot", 0, 1), 'annotation = "edited"'],
    /^Cannot shrink disk "boot" of VM "shrunk": It has 2 GiB/,
  ],
  snapshotted: [[boot], [disk("boot", 0, 3)], /with a snapshot, cannot grow/],
  forbidden: [[boot], [boot, "memory = 2048"], /would restart: Changing memory .* allow_restart is false/],
  on_nfs: [
    eagerOnNfs(),
    [...eagerOnNfs("enforce_format = true"), "allow_restart = true"],
    /^Cannot convert disk "boot" .* only thin/,
  ],
};

/** Mistakes that only the apply can find. */
const FAILING = {
  empty_pod: [null, ["datastore_cluster_id = local.pod"], /datastore_cluster_id: .* has no datastore/],
  no_file: [
    null,
    [boot, disk("data", 1, null, "attach = true", "datastore_id = local.sandbox.datastore", 'path = "none.vmdk"')],
    /none\.vmdk/,
  ],
  template_twin: [null, ['name = "template"'], /name: \/DC0\/vm\/template already exists/],
};

let sandbox: Sandbox;
let tf: Awaited<ReturnType<typeof workspace>>;
let before: unknown;

const configuration = (table, column) =>
  Object.entries(table)
    .flatMap(([name, row]) => (row[column] ? vmBlock(name, row[column]) : []))
    .join("");
const snapshot = async () => ({
  vms: await Promise.all((await sandbox.vms()).map(async (name) => (await inspect(sandbox, name)).config)),
  files: await sandbox.files("LocalDS_0"),
});

beforeAll(async () => {
  sandbox = await startSandbox();
  tf = await workspace(sandbox);
  const locals = {
    pod: await moidOf(sandbox, "/DC0/datastore/DC0_POD0"),
    host: await moidOf(sandbox, "/DC0/host/DC0_C0/DC0_C0_H0"),
    plain_vm: (await sandbox.vm("DC0_H0_VM0")).config.uuid,
    nfs: await sandbox.addNfsDatastore("nfs"),
  };
  tf.file("ids.tf.json", JSON.stringify({ locals }));
  await tf.apply(configuration(REFUSED, 0));
  await sandbox.govc("snapshot.create", "-vm", "snapshotted", "before");
  before = await snapshot();
});
afterAll(() => sandbox?.stop());

function eachGetsItsError(table, hcl) {
  let errors = [];
  beforeAll(async () => {
    errors = (await tf.tryApply(hcl)).diagnostics.filter(({ severity }) => severity === "error");
  });
  test.each(Object.keys(table))("%s gets one clear error", (name) => {
    const own = errors.filter(({ address }) => address === `vsphere_virtual_machine.${name}`);
    expect(own.map(({ summary, detail }) => `${summary}: ${detail}`)).toEqual([expect.stringMatching(table[name][2])]);
  });
  test("nothing is half-changed", async () => expect(await snapshot()).toEqual(before));
}

describe("at plan time", () => {
  eachGetsItsError(REFUSED, `provider "vsphere" { allow_restart = false }\n${configuration(REFUSED, 1)}`);
});

describe("during the apply", () => {
  eachGetsItsError(FAILING, configuration(REFUSED, 0) + configuration(FAILING, 1));
});

test("two disks on one slot are refused before the server is asked", async () => {
  await sandbox.resetRequests();
  const { errors } = await tf.tryApply(vmBlock("twice", [boot, disk("data", 0, 1)]));
  expect(errors).toEqual([
    expect.stringMatching(/^Invalid disk\[1\]\.unit_number: Disk "data" is on the slot of disk\[0\]/),
  ]);
  expect(await sandbox.requests()).toEqual([]);
});

// Otherwise the CLI first asks for an ordinary plan, which a provider cannot tell from any other.
test("a taint, or a destroy with -refresh=false, gets past a refused edit", async () => {
  await tf.run("taint", "vsphere_virtual_machine.shrunk");
  expect((await tf.plan(vmBlock("shrunk", REFUSED.shrunk[1]))).errors).toEqual([]);
  await tf.run("untaint", "vsphere_virtual_machine.shrunk");
  await tf.destroy("-refresh=false");
  expect(await sandbox.vms()).not.toContain("shrunk");
});

test("standalone ESXi refuses what needs vCenter, on the argument", async () => {
  const host = await startSandbox({ esx: true });
  try {
    const lines = ['resource_pool_id = "ha-root-pool"', 'datastore_cluster_id = "group-p1"', 'folder = "apps"'];
    const { errors } = await (await workspace(host, { prelude: false })).tryApply(vmBlock("edge", lines));
    expect(errors.map((text) => text.split(":")[0]).sort()).toEqual([
      "datastore_cluster_id needs vCenter",
      "folder needs vCenter",
    ]);
  } finally {
    await host.stop();
  }
});
