// What a VM's plan says that it will do, and the plans that are refused.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { providePrograms } from "../../tools/programs.ts";
import { writeOva } from "../support/appliance.ts";
import { block, clone, disk, inspect, moidOf, nic, OTHER_DATASTORES, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const boot = disk("boot", 0, 1);
const indexed = (...sizes) => sizes.map((size, unit) => disk(`disk${unit}`, unit, size));
const customized = (address, ...lines) =>
  clone(
    block(
      "customize",
      block("linux_options", 'host_name = "guest"', 'domain = "example.test"'),
      block("network_interface", `ipv4_address = "${address}"`, "ipv4_netmask = 24"),
      'ipv4_gateway = "192.0.2.1"',
      ...lines,
    ),
  );
const configuration = (table, column) =>
  Object.entries(table).reduce((hcl, [name, row]) => hcl + (row[column] ? vmBlock(name, row[column]) : ""), "");
const byName = (table, value) => Object.fromEntries(Object.keys(table).map((name) => [name, value(name)]));

describe("planned_effects", () => {
  const four = indexed(2, 5, 3, 4);
  const again = 'on_customize_change = "recustomize"';
  /** A VM's block before and after, and the effects of that edit. */
  const EDITS = {
    harmless: [[boot], [boot, 'annotation = "x"'], []],
    resized: [
      [boot],
      [boot, "memory = 2048"],
      [/^restart: shuts the VM down \(by force after 3 minutes\) .* to change memory$/],
    ],
    toolless: [
      [boot, "wait_for_guest_net_timeout = 0"],
      [boot, "wait_for_guest_net_timeout = 0", "memory = 2048"],
      [/^restart: cuts the power of the VM \(VMware Tools are not running\)/],
    ],
    stopped: [[boot], [boot, 'power_state = "off"'], [/^power_off: shuts the VM down .*because power_state/]],
    middle_disk: [
      four,
      four.toSpliced(1, 1),
      [/^delete_disk: disk "disk1" \(middle_disk\/middle_disk_1\.vmdk, 5 GiB\)/],
    ],
    kept_disk: [[boot, disk("data", 1, 1, "keep_on_remove = true")], [boot], []],
    renumbered: [[disk("disk1", 0, 1), disk("disk2", 1, 2)], indexed(1, 2), []],
    middle_card: [
      [boot, nic(0), nic(1), nic(2)],
      [boot, nic(0), nic(2)],
      [/^remove_network_interface: network interface ([0-9a-f]{2}:){5}[0-9a-f]{2} on dvportgroup-/],
    ],
    moved: [
      [boot],
      [boot, "datastore_id = data.vsphere_datastore.ds1.id"],
      [/^migrate: moves .* to datastore-\d+, because datastore_id changes$/],
    ],
    readdressed: [
      [again, nic(0), customized("192.0.2.10")],
      [again, nic(0), customized("192.0.2.11")],
      [/^restart: /, /^customize: .*ipv4_address: "192.0.2.10" -> "192.0.2.11"/],
    ],
  };
  let [sandbox, tf, before, json] = [];
  const inspectAll = async () => {
    const found = await Promise.all(Object.keys(EDITS).map((name) => inspect(sandbox, name)));
    return byName(EDITS, (name) => found.find((vm) => vm.name === name));
  };

  beforeAll(async () => {
    sandbox = await startSandbox();
    await sandbox.setGuest("toolless", { tools: false });
    tf = await workspace(sandbox);
    tf.file("datastores.tf", OTHER_DATASTORES);
    await tf.apply(configuration(EDITS, 0));
    before = await inspectAll();
    tf.write(configuration(EDITS, 1));
    expect((await tf.run("plan", "-out=tfplan")).stderr).toBe("");
    json = (await tf.run("show", "-json", "tfplan")).stdout;
  });
  afterAll(() => sandbox?.stop());

  test.each(Object.keys(EDITS))("the saved plan's JSON has those of %s", (name) => {
    const { change } = JSON.parse(json).resource_changes.find((it) => it.name === name);
    expect(change.actions).toEqual(["update"]);
    expect(change.after.planned_effects).toEqual(EDITS[name][2].map((pattern) => expect.stringMatching(pattern)));
  });

  test("the saved plan's diff names the disk that goes", async () => {
    expect((await tf.run("show", "tfplan")).stdout).toContain('+ "delete_disk: disk \\"disk1\\" (middle_disk/');
  });

  test("the manual's policy fails a plan that loses something, and passes one that does not", async () => {
    providePrograms("jq");
    const [, policy] = /```jq\n(.*?)```/s.exec(readFileSync("docs/safety.md", "utf8"));
    const judge = (input) => execFileSync("jq", ["-r", policy], { input, encoding: "utf8", stdio: "pipe" });
    const refused = async (...flags) => {
      await tf.run("plan", "-out=judged", ...flags);
      try {
        return [judge((await tf.run("show", "-json", "judged")).stdout)];
      } catch ({ stderr }) {
        return stderr.match(/^vsphere_virtual_machine\.\w+: \w+/gm);
      }
    };
    expect(await refused("-replace=vsphere_virtual_machine.harmless")).toEqual([
      "vsphere_virtual_machine.harmless: delete",
      "vsphere_virtual_machine.middle_card: remove_network_interface",
      "vsphere_virtual_machine.middle_disk: delete_disk",
      "vsphere_virtual_machine.readdressed: customize",
      "vsphere_virtual_machine.stopped: power_off",
    ]);
    expect(await refused("-target=vsphere_virtual_machine.resized")).toEqual(["ok\n"]);
  });

  test("the apply does that and no more, and leaves no drift", async () => {
    expect((await tf.run("apply", "tfplan")).stderr).toBe("");
    const after = await inspectAll();
    const histories = await Promise.all(Object.keys(EDITS).map(async (it) => [it, await sandbox.powerHistory(it)]));
    expect(Object.fromEntries(histories)).toEqual({
      ...byName(EDITS, () => ["powerOn"]),
      resized: ["powerOn", "shutdown", "powerOn"],
      toolless: ["powerOn", "powerOff", "powerOn"],
      stopped: ["powerOn", "shutdown"],
      readdressed: ["powerOn", "shutdown", "powerOn"],
    });
    const uuids = ({ disks }) => disks.map(({ uuid }) => uuid);
    expect(uuids(after.middle_disk)).toEqual(uuids(before.middle_disk).toSpliced(1, 1));
    expect(uuids(after.renumbered)).toEqual(uuids(before.renumbered));
    expect(after.middle_card.macs).toEqual(before.middle_card.macs.toSpliced(1, 1));
    expect([after.moved.disks[0].datastore, after.readdressed.guest.ipAddress]).toEqual(["LocalDS_1", "192.0.2.11"]);
    const files = await sandbox.files("LocalDS_0");
    expect(files).toContain("kept_disk/kept_disk_1.vmdk");
    expect(files).not.toContain("middle_disk/middle_disk_1.vmdk");

    await tf.run("plan", "-out=tfplan");
    const next = JSON.parse((await tf.run("show", "-json", "tfplan")).stdout);
    expect(next.resource_drift ?? []).toEqual([]);
    expect(next.resource_changes.filter(({ change }) => change.actions[0] !== "no-op")).toEqual([]);
  });
});

describe("a plan that would hurt is refused", () => {
  const guarded = "deletion_protection = true";
  const data = disk("data", 1, 5);
  const rebuilt = (...lines) => [
    [boot, 'replace_trigger = "1"'],
    [...lines, 'replace_trigger = "2"'],
  ];
  const appliance = (path) => [block("ovf_deploy", `local_ovf_path = "${path}"`), nic(0)];
  const attached = disk("data", 1, null, "attach = true", "datastore_id = local.sandbox.datastore", 'path = "no.vmdk"');
  /** A VM's block before (null if it is new) and after, and the one error that this gets. */
  const REFUSED = {
    protected_disk: [[guarded, boot, data], [guarded, boot], /disks of .* are protected .* disk "data"/],
    protected_now: [[boot, data], [guarded, boot], /disks of .* are protected/],
    unprotected_now: [[guarded, boot, data], ["deletion_protection = false", boot], /apply that first/],
    protected_and_rebuilt: [...rebuilt(boot, guarded), /is protected from deletion/],
    by_provider: [[boot], [boot, 'power_state = "off"'], /^forbid_effects refuses .* effect power_off: shuts/],
    by_itself: [[boot, data], [boot, 'forbid_effects = ["delete_disk"]'], /^forbid_effects refuses .* disk "data"/],
    middle_block: [indexed(1, 20, 30), indexed(1, 30), /reads two ways: .*Say it in two applies/],
    middle_block_shrinks: [indexed(1, 30, 20), indexed(1, 20), /reads two ways/],
    readdressed: [
      [nic(0), customized("192.0.2.10")],
      [nic(1), customized("192.0.2.11")],
      /would not get this edit: .*"192.0.2.10" -> "192.0.2.11".*"recustomize".*"replace".*"warn"/,
    ],
    other_dns: [
      [nic(0), customized("192.0.2.12", 'dns_server_list = ["192.0.2.2"]')],
      [nic(0), customized("192.0.2.12", 'dns_server_list = ["192.0.2.3"]')],
      /would not get this edit: .*dns_server_list/,
    ],
    no_folder: [...rebuilt(boot, 'folder = "taem"'), /^Cannot replace .*There is no folder at \/DC0\/vm\/taem/],
    no_tag: [...rebuilt(boot, 'tags = ["backup/gold"]'), /backup\/gold/],
    no_file: [...rebuilt(boot, attached), /^Cannot replace .*no file at \[LocalDS_0\] no\.vmdk/],
    no_specification: [
      [clone(), 'replace_trigger = "1"'],
      [clone(block("customization_spec", 'id = "linxu"')), 'replace_trigger = "2"'],
      /^Cannot replace .*No customization specification is named "linxu"/,
    ],
    name_taken: [...rebuilt(boot, 'name = "template"'), /^Cannot replace .*\/DC0\/vm\/template already exists/],
    unmounted: [...rebuilt(boot, "datastore_id = local.unmounted"), /^Cannot replace .*mounts the datastore far/],
    no_appliance: [appliance("appliance.ova"), appliance("applaince.ova"), /applaince\.ova/],
    no_guest: [null, [boot, 'guest_id = "rhel9_64guest"'], /^Invalid guest_id .*Did you mean "rhel9_64Guest"/],
  };
  let [sandbox, tf, before, errors] = [];
  const snapshot = async () => ({
    vms: await Promise.all((await sandbox.vms()).map(async (name) => (await inspect(sandbox, name)).config)),
    files: await sandbox.files("LocalDS_0"),
  });

  beforeAll(async () => {
    sandbox = await startSandbox();
    tf = await workspace(sandbox);
    await writeOva(tf.dir);
    const nas = ["-type", "nfs", "-name", "far", "-remote-host", "192.0.2.9", "-remote-path", "/far"];
    await sandbox.govc("datastore.create", ...nas, "/DC0/host/DC0_H0/DC0_H0");
    tf.file("ids.tf.json", JSON.stringify({ locals: { unmounted: await moidOf(sandbox, "/DC0/datastore/far") } }));
    await tf.apply(configuration(REFUSED, 0));
    before = await snapshot();
    const applied = await tf.tryApply(
      `provider "vsphere" { forbid_effects = ["power_off"] }\n${configuration(REFUSED, 1)}`,
    );
    errors = applied.diagnostics.filter(({ severity }) => severity === "error");
  });
  afterAll(() => sandbox?.stop());

  test.each(Object.keys(REFUSED))("%s gets one clear error", (name) => {
    const own = errors.filter(({ address }) => address === `vsphere_virtual_machine.${name}`);
    const texts = new Set(own.map(({ summary, detail }) => `${summary}: ${detail}`));
    expect([...texts]).toEqual([expect.stringMatching(REFUSED[name][2])]);
  });

  test("text that no request can carry is refused before the VM is shut down for it", async () => {
    const edit = { ...REFUSED, by_provider: [[boot, "memory = 2048", 'annotation = "a\\u001b[0m"']] };
    expect((await tf.tryApply(configuration(edit, 0))).errors).toEqual([expect.stringMatching(/^Invalid annotation/)]);
  });

  test("nothing has changed on the server", async () => expect(await snapshot()).toEqual(before));

  test("the two steps that the error gives remove the middle disk", async () => {
    const withDisks = (lines) => configuration({ ...REFUSED, middle_block: [lines] }, 0);
    const [first, , last] = (await inspect(sandbox, "middle_block")).disks.map(({ uuid }) => uuid);
    const only = "-target=vsphere_virtual_machine.middle_block";
    await tf.apply(withDisks(indexed(1, 20, 30).toSpliced(1, 1)), only);
    await tf.apply(withDisks([disk("disk0", 0, 1), disk("disk1", 2, 30)]), only);
    const { disks } = await inspect(sandbox, "middle_block");
    expect(disks.map(({ uuid, size }) => [uuid, size])).toEqual([
      [first, 1],
      [last, 30],
    ]);
  });

  test("a folder that the same run makes counts as there", async () => {
    const folder = block(
      'resource "vsphere_folder" "new"',
      'path = "team"',
      'type = "vm"',
      "datacenter_id = local.sandbox.datacenter",
    );
    const moved = { ...REFUSED, no_folder: [rebuilt(boot, "folder = vsphere_folder.new.path")[1]] };
    await tf.apply(`${folder}\n${configuration(moved, 0)}`, "-target=vsphere_virtual_machine.no_folder");
    expect((await inspect(sandbox, "no_folder")).parent.value).toBe(tf.state("vsphere_folder.new").id);
  });
});
