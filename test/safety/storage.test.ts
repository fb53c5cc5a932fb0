// Disks, attachments, snapshots and datastores lose nothing that the plan did not name.
import { afterAll, beforeAll, expect, test } from "vitest";
import { recentTerraform } from "../../tools/programs.ts";
import { block, inspect, moidOf } from "../support/machines.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
let ids: { host: string; datastore: string; pod: string; datacenter: string };
beforeAll(async () => {
  sandbox = await startSandbox();
  const paths = ["/host/DC0_C0/DC0_C0_H0", "/datastore/LocalDS_0", "/datastore/DC0_POD0", ""];
  const [host, datastore, pod, datacenter] = await Promise.all(paths.map((path) => moidOf(sandbox, `/DC0${path}`)));
  await sandbox.govc("datastore.mkdir", "volumes");
  ids = { host, datastore, pod, datacenter };
});
afterAll(() => sandbox.stop());

/** A value that starts with "=" is an expression. */
const resource = (type, name, values, ...lines) =>
  `${block(
    `resource "vsphere_${type}" "${name}"`,
    ...Object.entries(values).map(([key, it]) => `${key} = ${it?.[0] === "=" ? it.slice(1) : JSON.stringify(it)}`),
    ...lines,
  )}\n`;
const disk = (name, values = {}) =>
  resource("virtual_disk", name, {
    ...{ datacenter: "DC0", datastore: "LocalDS_0", vmdk_path: `volumes/${name}.vmdk`, size: 1, type: "thin" },
    create_directories: true,
    ...values,
  });
const attachment = (name, uuid, values = {}) =>
  resource("virtual_disk_attachment", name, {
    ...{ virtual_machine_uuid: uuid, datastore_id: ids.datastore, path: `volumes/${name}.vmdk` },
    ...values,
  });
const snapshot = (name, uuid, values = {}) =>
  resource("virtual_machine_snapshot", name, {
    ...{ virtual_machine_uuid: uuid, snapshot_name: name, description: "ours", memory: false, quiesce: false },
    ...values,
  });
const nas = (name, values = {}) =>
  resource("nas_datastore", name, {
    ...{ name, host_system_ids: [ids.host], remote_hosts: ["nas.example.com"], remote_path: `/export/${name}` },
    ...values,
  });
const specification = (name) =>
  resource(
    "guest_os_customization",
    name,
    { name, type: "Linux" },
    block("spec", block("linux_options", 'host_name = "a"', 'domain = "example.com"')),
  );

const open = () => workspace(sandbox, { prelude: false });
const actionsOf = ({ changes, errors }) => {
  expect(errors).toEqual([]);
  return Object.fromEntries(
    Object.entries(changes).map(([address, { actions }]) => [address.slice(8), String(actions)]),
  );
};
const applySaved = async (tf) => (await tf.run("apply", "tfplan")).output.replace(/\s+/g, " ");
const sent = async (pattern) => (await sandbox.requests()).map(({ method }) => method).filter((it) => pattern.test(it));
const makeDisk = (path) => sandbox.govc("datastore.disk.create", "-size", "1G", path);
const filesOf = async (vm) => (await inspect(sandbox, vm)).disks.slice(1).map(({ fileName }) => fileName);
const flatten = (trees = []) => trees.flatMap((tree) => [tree.name, ...flatten(tree.childSnapshotList)]);
const snapshotsOf = async (vm) => flatten((await sandbox.vm(vm)).snapshot?.rootSnapshotList);
const drs = async () => (await sandbox.object(ids.pod)).podStorageDrsEntry.storageDrsConfig;
async function newVm(name) {
  await sandbox.govc("vm.clone", "-vm", "template", "-on=false", name);
  return (await sandbox.vm(name)).config.uuid;
}

test("renames, other spellings and unknown values replace nothing, and block no plan", async () => {
  const uuid = await newVm("spelled");
  await makeDisk("volumes/spelled.vmdk");
  const config = (release, { name, datacenter = "DC0", respelled = false }) => {
    const later = (value) => `=terraform_data.later.output.${value}`;
    const values = {
      datacenter,
      datastore: "LocalDS_0",
      uuid,
      path: "volumes/unknown.vmdk",
      pod: ids.pod,
      host: ids.host,
    };
    return [
      `resource "terraform_data" "later" {\ninput = ${JSON.stringify({ ...values, release })}\n}\n`,
      nas("filer", { name, ...(respelled && { remote_hosts: ["NAS.example.com"], remote_path: "/export//filer/" }) }),
      disk("named", { datacenter, datastore: "=vsphere_nas_datastore.filer.name" }),
      disk("unknown", { datacenter: later("datacenter"), datastore: later("datastore"), vmdk_path: later("path") }),
      attachment("spelled", later("uuid"), respelled ? { path: "/./volumes/spelled.vmdk" } : {}),
      resource("storage_drs_vm_override", "it", {
        datastore_cluster_id: later("pod"),
        virtual_machine_id: respelled ? uuid.toUpperCase() : uuid,
      }),
    ].join("");
  };
  const tf = await open();
  await tf.apply(config(1, { name: "old" }));
  const before = tf.state("vsphere_virtual_disk.named").uuid;
  await sandbox.resetRequests();
  await tf.apply(config(2, { name: "new", respelled: true }));

  await sandbox.govc("object.rename", "/DC0/datastore/new", "newer");
  await sandbox.govc("object.rename", "/DC0", "moved");
  try {
    const stale = await tf.plan();
    expect(actionsOf(stale)).toEqual({ "nas_datastore.filer": "update" });
    await tf.apply(config(2, { name: "newer", datacenter: "moved" }));
  } finally {
    await sandbox.govc("object.rename", "-dc", "moved", "/moved", "DC0");
  }
  expect(await sent(/Delete|Remove|CreateVirtualDisk|Reconfig|ConfigureStorageDrs/)).toEqual([]);
  expect(await sandbox.files("newer")).toContain("volumes/named.vmdk");
  expect(tf.state("vsphere_virtual_disk.named")).toMatchObject({ datastore: "newer", uuid: before });
});

test("a datacenter that the run renames keeps its disks, and a new datastore takes an empty one", async () => {
  const config = (name, datastore) =>
    resource("datacenter", "it", { name }) +
    nas("fresh") +
    disk("kept", { datacenter: "=vsphere_datacenter.it.id" }) +
    disk("moved", { datacenter: "=vsphere_datacenter.it.name", datastore });
  const tf = await open();
  await tf.apply(
    `${config("DC0", "LocalDS_0").replace(nas("fresh"), "")}import {\nto = vsphere_datacenter.it\nid = "/DC0"\n}`,
  );
  const { uuid } = tf.state("vsphere_virtual_disk.kept");
  const { warnings } = await tf
    .apply(config("renamed", "=vsphere_nas_datastore.fresh.name"))
    .finally(() => sandbox.govc("object.rename", "-dc", "renamed", "/renamed", "DC0"));
  expect(warnings).toEqual([
    expect.stringMatching(/^The disk \[LocalDS_0] volumes\/moved.vmdk will be deleted.*datastore.*1 GiB/),
  ]);
  expect(tf.state("vsphere_virtual_disk.kept").uuid).toBe(uuid);
  expect((await sandbox.files("LocalDS_0")).filter((it) => /(kept|moved).vmdk/.test(it))).toEqual([
    "volumes/kept.vmdk",
  ]);
  expect(await sandbox.files("fresh")).toContain("volumes/moved.vmdk");
});

test("a disk that is really replaced takes its attachment along, and the plan says what is lost", async () => {
  const uuid = await newVm("holder");
  const follows = (name) => ({ path: `=vsphere_virtual_disk.${name}.vmdk_path` });
  const config = (datastore) =>
    disk("forced") +
    disk("tainted") +
    disk("rehomed", { datastore }) +
    attachment("forced", uuid, follows("forced")) +
    attachment("tainted", uuid, follows("tainted")) +
    attachment("rehomed", uuid, { ...follows("rehomed"), datastore_id: "=vsphere_virtual_disk.rehomed.datastore_id" });
  const tf = await open();
  await tf.apply(config("LocalDS_0"));
  const before = (await inspect(sandbox, "holder")).disks.slice(1).map((it) => it.uuid);
  await tf.run("taint", "vsphere_virtual_disk.tainted");
  const { warnings } = await tf.apply(config("LocalDS_1"), "-replace=vsphere_virtual_disk.forced");
  expect(warnings.join("\n")).toMatch(/rehomed.vmdk is in use: It is attached to "holder"/);
  expect(warnings.join("\n")).toContain("The disk [LocalDS_0] volumes/tainted.vmdk may be deleted");
  const after = (await inspect(sandbox, "holder")).disks.slice(1);
  expect(after.map((it) => it.fileName).sort()).toEqual([
    "[LocalDS_0] volumes/forced.vmdk",
    "[LocalDS_0] volumes/tainted.vmdk",
    "[LocalDS_1] volumes/rehomed.vmdk",
  ]);
  expect(after.filter((it) => before.includes(it.uuid))).toEqual([]);
});

test("nothing is destroyed for a successor that cannot be made, and a create is warned about", async () => {
  const [uuid, second] = [await newVm("needy"), await newVm("needy2")];
  const NO_VM = "00000000-0000-0000-0000-000000000000";
  await Promise.all(["volumes/taken.vmdk", "volumes/file.vmdk", "volumes/slot.vmdk"].map(makeDisk));
  await sandbox.control("addSharedDisk", "naa.1");
  const lone = await moidOf(sandbox, "/DC0/host/DC0_H0/DC0_H0");
  const config = (wrong) => {
    const or = (values) => (wrong ? values : {});
    return [
      disk("a", or({ datastore: "LocalDS_9" })),
      disk("b", or({ vmdk_path: "volumes/taken.vmdk" })),
      disk("c", or({ vmdk_path: "nowhere/c.vmdk", create_directories: false })),
      disk("d", or({ datacenter: "DC9" })),
      attachment("file", uuid, or({ path: "volumes/absent.vmdk" })),
      attachment("slot", uuid, or({ slot: "3:0" })),
      snapshot("vm", wrong ? NO_VM : second),
      nas("folder", or({ remote_path: "/export/other", folder: "taem" })),
      resource("vmfs_datastore", "san", {
        name: "san",
        host_system_id: wrong ? "host-999" : ids.host,
        disks: ["naa.1"],
      }),
      resource("datastore_cluster", "it", { name: "gold", datacenter_id: wrong ? "datacenter-999" : ids.datacenter }),
      resource("storage_drs_vm_override", "it", {
        datastore_cluster_id: wrong ? "group-p999" : ids.pod,
        virtual_machine_id: uuid,
      }),
      resource("datastore_cluster_vm_anti_affinity_rule", "it", {
        name: "apart",
        datastore_cluster_id: wrong ? "group-p999" : ids.pod,
        virtual_machine_ids: [uuid, second],
      }),
    ].join("");
  };
  const tf = await open();
  expect((await tf.apply(config(false))).warnings).toEqual([]);
  await sandbox.resetRequests();
  const problems = [
    /a.vmdk".*No datastore.*"LocalDS_9"/,
    /taken.vmdk".*exists already/,
    /"nowhere\/c.vmdk".*directory.*create_directories/,
    /d.vmdk".*No datacenter.*"DC9"/,
    /absent.vmdk".*does not exist/,
    /snapshot "vm".*No VM has the UUID/,
    /datastore "folder".*no folder at/,
    /datastore "san".*No host has the id/,
    /cluster "gold".*No datacenter has the id/,
    /override.*No datastore cluster has the id/,
    /rule "apart".*No datastore cluster has the id/,
  ];
  const { errors } = await tf.tryApply(config(true));
  const matching = (prefix, patterns) =>
    expect.arrayContaining(patterns.map((it) => expect.stringMatching(`^${prefix}.*${it.source}`)));
  expect(errors).toEqual(matching("Cannot replace", [...problems, /slot.vmdk".*no scsi controller for 3:0/]));
  expect(await sent(/Delete|Remove|Destroy_|Reconfig|ConfigureStorageDrs/)).toEqual([]);

  const twice = disk("one", { vmdk_path: "volumes/twice.vmdk" }) + disk("two", { vmdk_path: "volumes/twice.vmdk" });
  const used = resource("vmfs_datastore", "used", { name: "used", host_system_id: lone, disks: ["naa.1"] });
  const created = await (await open()).plan(config(true) + twice + used);
  expect(created.errors).toEqual([]);
  expect(created.warnings).toEqual(
    matching("What", [...problems, /Another disk is planned at/, /"used".*no free disk "naa.1"/]),
  );

  const { warnings } = await tf.plan(config(false), "-destroy");
  for (const text of [
    "[LocalDS_0] volumes/a.vmdk will be deleted",
    'snapshot "vm" of VM "needy2" will be deleted',
    '"san" will be erased',
  ])
    expect(warnings.join("\n")).toContain(text);
});

test("a saved plan strikes nothing that has since taken a path, a slot or a name", async () => {
  const [uuid, second] = [await newVm("saved"), await newVm("saved2")];
  await makeDisk("volumes/swapped.vmdk");
  const tf = await open();
  await tf.apply(
    disk("deleted") +
      disk("grown") +
      attachment("swapped", uuid) +
      specification("spec") +
      snapshot("parent", second, { remove_children: true }) +
      snapshot("again", uuid, { depends_on: "=[vsphere_virtual_disk_attachment.swapped]" }),
  );
  await sandbox.govc("snapshot.remove", "-vm", "saved", "again");
  await sandbox.govc("snapshot.create", "-vm", "saved2", "named");
  const { warnings } = await tf.plan(disk("grown", { size: 2 }));
  expect(warnings.join("\n")).toContain('remove_children also deletes "named"');

  const name = (await sandbox.govc("device.ls", "-vm", "saved", "disk-*")).trim().split("\n").at(-1).split(" ")[0];
  await sandbox.govc("device.remove", "-vm", "saved", "-keep", name);
  for (const path of ["volumes/deleted.vmdk", "volumes/grown.vmdk", "volumes/swapped.vmdk"]) {
    await sandbox.govc("datastore.mv", path, path.replace("/", "/aside-"));
    await makeDisk(path);
  }
  await sandbox.govc("vm.disk.attach", "-vm", "saved", "-link=false", "-disk", "volumes/swapped.vmdk");
  await sandbox.govc("snapshot.create", "-vm", "saved2", "later");
  await sandbox.control("deleteCustomizationSpec", "spec");
  await (await open()).apply(specification("spec"));

  await sandbox.resetRequests();
  const output = await applySaved(tf);
  for (const text of [
    "deleted.vmdk is another disk",
    "grown.vmdk is another disk",
    "This would detach",
    "This would delete snapshot-",
    "edited or made anew",
  ])
    expect(output).toContain(text);
  expect(await sent(/Delete|Remove|Extend|Reconfig/)).toEqual([]);
  expect(await filesOf("saved")).toEqual(["[LocalDS_0] volumes/swapped.vmdk"]);
  expect(await snapshotsOf("saved2")).toEqual(["parent", "named", "later"]);
  expect(await sandbox.control("customizationSpec", "spec")).toBeTruthy();

  expect((await tf.plan("")).errors.join()).toContain("deleted.vmdk is another disk");
  await tf.apply("", "-target=vsphere_virtual_machine_snapshot.parent", "-target=vsphere_guest_os_customization.spec");
  expect(await snapshotsOf("saved2")).toEqual([]);
  expect(await sandbox.control("customizationSpec", "spec")).toBeFalsy();
});

test("a replica is not taken for the VM, while that exists or once it is gone", async () => {
  const uuid = await newVm("original");
  await makeDisk("volumes/shared.vmdk");
  const override = resource("storage_drs_vm_override", "it", {
    datastore_cluster_id: ids.pod,
    virtual_machine_id: uuid,
    sdrs_enabled: "false",
  });
  const config =
    attachment("shared", uuid, { disk_mode: "independent_persistent" }) +
    snapshot("nightly", uuid, { depends_on: "=[vsphere_virtual_disk_attachment.shared]" }) +
    override;
  const tf = await open();
  await tf.apply(config);
  await newVm("replica");
  await sandbox.govc("vm.change", "-vm", "replica", "-uuid", uuid);
  await tf.expectSettled();
  expect(Object.values(actionsOf(await tf.plan("")))).toEqual(["delete", "delete", "delete"]);

  await sandbox.govc("vm.unregister", "original");
  await (await open()).apply(config);
  await sandbox.resetRequests();
  expect(await applySaved(tf)).toContain("3 destroyed");
  expect(await sent(/Remove|Reconfig|ConfigureStorageDrs/)).toEqual([]);
  expect([await filesOf("replica"), await snapshotsOf("replica")]).toEqual([
    ["[LocalDS_0] volumes/shared.vmdk"],
    ["nightly"],
  ]);
  const { self } = await sandbox.vm("replica");
  expect((await drs()).vmConfig.filter(({ vm }) => vm.value === self.value)).toHaveLength(1);
});

test("an action with the VM's moid works beside a replica, and never on it", async () => {
  const uuid = await newVm("acted");
  const moid = await moidOf(sandbox, "/DC0/vm/acted");
  await newVm("standby");
  await sandbox.govc("vm.change", "-vm", "standby", "-uuid", uuid);
  await sandbox.govc("snapshot.create", "-vm", "standby", "base");
  await sandbox.govc("vm.power", "-on", "acted", "standby");
  const bodies = {
    take_snapshot: 'snapshot_name = "base"',
    reboot_guest: "timeout = 0",
    revert_snapshot: 'snapshot_name = "base"',
  };
  const target = [`virtual_machine_uuid = "${uuid}"`, `virtual_machine_moid = "${moid}"`];
  const actions = Object.entries(bodies).map(([type, body]) =>
    block(`action "vsphere_virtual_machine_${type}" "it"`, block("config", ...target, body)),
  );
  const invocations = Object.keys(bodies).map((type) => `-invoke=action.vsphere_virtual_machine_${type}.it`);
  const tf = await workspace(sandbox, { prelude: false, cli: recentTerraform() });
  for (const invocation of invocations) await tf.apply(actions.join("\n"), invocation);
  expect(await snapshotsOf("acted")).toEqual(["base"]);
  expect(await sandbox.powerHistory("acted")).toContain("reboot");
  expect((await sandbox.vm("acted")).runtime.powerState).toBe("poweredOff");

  await sandbox.govc("vm.destroy", "acted");
  for (const invocation of invocations)
    expect((await tf.tryApply(undefined, invocation)).errors.join()).toContain(`No VM has both the id "${moid}"`);
  expect([await snapshotsOf("standby"), await sandbox.powerHistory("standby")]).toEqual([["base"], ["powerOn"]]);
});

test("an unknown datastore that proves to be another stops the apply, and keeps the disk", async () => {
  const config = (name) =>
    `resource "terraform_data" "later" {\ninput = "${name}"\n}\n` +
    disk("doubted", { datastore: "=terraform_data.later.output" });
  const tf = await open();
  await tf.apply(config("LocalDS_0"));
  await sandbox.resetRequests();
  expect((await tf.tryApply(config("LocalDS_1"))).errors).toEqual([expect.stringMatching(/datastore.*[Pp]lan again/)]);
  expect(await sent(/DeleteVirtualDisk|CreateVirtualDisk/)).toEqual([]);
  expect(await sandbox.files("LocalDS_0")).toContain("volumes/doubted.vmdk");
  expect(actionsOf(await tf.plan())).toEqual({ "virtual_disk.doubted": "delete,create" });
});

test("a tainted snapshot is taken anew, and the plan says so", async () => {
  const tf = await open();
  await tf.apply(snapshot("again", await newVm("retaken")));
  const address = "vsphere_virtual_machine_snapshot.again";
  const { id } = tf.state(address);
  await tf.run("taint", address);
  expect((await tf.apply()).warnings.join()).toContain(`The snapshot "again" exists already, as ${id}`);
  expect(tf.state(address).id).not.toBe(id);
  expect(await snapshotsOf("retaken")).toEqual(["again"]);
});

test("a killed snapshot is imported, not doubled", async () => {
  const config = snapshot("once", await newVm("killed"));
  const tf = await open();
  tf.write(config);
  const held = await sandbox.inject({ method: "CreateSnapshot_Task", action: { hold: "reply" } });
  const run = tf.start("apply", "-auto-approve");
  await held.reached();
  run.signalGroup("SIGKILL");
  await run.done;
  await held.release();
  const [, id] = /import block that has id = (".*")/.exec((await tf.tryApply()).errors.join()) ?? [];
  await tf.apply(`${config}import {\nto = vsphere_virtual_machine_snapshot.once\nid = ${id}\n}`);
  expect(await snapshotsOf("killed")).toEqual(["once"]);
});

test("resources that race for one object lose and double nothing, though replies are lost", async () => {
  const names = ["racer0", "racer1", "racer2", "racer3"];
  const uuids = await Promise.all(names.map(newVm));
  await sandbox.govc("vm.power", "-on", "racer0");
  await sandbox.control("clearStorageDrsEntries", ids.pod);
  const each = (make) => names.map(make).join("");
  const rule = (label, name) =>
    resource("datastore_cluster_vm_anti_affinity_rule", label, {
      name,
      datastore_cluster_id: ids.pod,
      virtual_machine_ids: uuids,
    });
  const config = (size, attached) =>
    each((name) => disk(name, { size })) +
    each((name, index) =>
      index < attached
        ? attachment(name, index % 2 ? uuids[0].toUpperCase() : uuids[0], {
            path: `=vsphere_virtual_disk.${name}.vmdk_path`,
          })
        : "",
    ) +
    each((name) => snapshot(name, uuids[1], { snapshot_name: "same", description: name })) +
    each((name, index) =>
      resource("storage_drs_vm_override", name, {
        datastore_cluster_id: ids.pod,
        virtual_machine_id: uuids[index],
        sdrs_enabled: "false",
      }),
    ) +
    each((name) => rule(name, name));
  const rivals = each(
    (name) => rule(`rival_${name}`, "contested") + disk(`rival_${name}`, { vmdk_path: "volumes/contested.vmdk" }),
  );
  const tf = await open();
  const lost = await Promise.all([
    sandbox.inject({
      method: "CreateVirtualDisk_Task",
      bodyIncludes: "contested",
      times: 4,
      action: { drop: "reply" },
    }),
    sandbox.inject({ method: "CreateSnapshot_Task", times: 4, action: { drop: "reply" } }),
  ]);
  const { errors } = await tf.tryApply(config(1, 2) + rivals, "-parallelism=30");
  await Promise.all(lost.map(({ release }) => release()));
  expect(errors).toEqual(Array(6).fill(expect.stringContaining("It already exists")));
  const stored = (type) =>
    tf
      .stateFile()
      .resources.filter((it) => it.type === `vsphere_${type}`)
      .flatMap((it) => it.instances)
      .map((it) => it.attributes.id);
  expect(stored("virtual_disk").filter((id) => id === "volumes/contested.vmdk")).toHaveLength(1);
  expect(new Set(stored("virtual_machine_snapshot")).size).toBe(4);
  expect(await snapshotsOf("racer1")).toHaveLength(4);
  expect((await drs()).podConfig.rule.map(({ name }) => name).sort()).toEqual(["contested", ...names]);
  expect((await drs()).vmConfig).toHaveLength(4);

  await tf.apply(config(2, 4), "-parallelism=30");
  expect((await inspect(sandbox, "racer0")).disks.slice(1).map(({ size }) => size)).toEqual([2, 2, 2, 2]);
});
