// Whose a VM or a disk is, when state, notes or marks are missing, stale or misleading.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { MARK, startLab } from "../support/lab.ts";
import { block, clone, disk, inspect, nic, vmBlock } from "../support/machines.ts";
import { readEvents, workspace } from "../support/terraform.ts";

const lab = await startLab();
const { sandbox } = lab;
afterAll(() => lab.stop());

const small = [clone(), nic(0), disk("disk0", 0, 1)];
const address = (name) => `vsphere_virtual_machine.${name}`;
const ignoring = (name) => block("lifecycle", `ignore_changes = [${name}]`);
const importOf = (name) => `${block("import", `to = ${address(name)}`, `id = "/DC0/vm/${name}"`)}\n`;
const files = () => sandbox.files("LocalDS_0");
const existing = (name) => sandbox.govc("vm.clone", "-vm", "template", name);

async function addForeignDisk(name) {
  const controller = (await sandbox.govc("device.scsi.add", "-vm", name, "-type", "pvscsi")).trim();
  await sandbox.govc(
    "vm.disk.create",
    "-vm",
    name,
    "-name",
    `${name}/theirs`,
    "-size",
    "5G",
    "-controller",
    controller,
  );
  return `${name}/theirs.vmdk`;
}

function editState(tf, edit) {
  const state = tf.stateFile();
  for (const { mode, name, instances } of state.resources) if (mode === "managed") edit(instances[0], name);
  tf.file("terraform.tfstate", JSON.stringify(state));
}

/** Resolves once the apply has sent that call and the server has acted on it. */
async function startUntil(tf, hcl, injected, ...flags) {
  tf.write(hcl);
  const injection = await sandbox.inject({ action: { hold: "reply" }, ...injected });
  const child = tf.start("apply", "-json", "-auto-approve", ...flags);
  const early = child.done.then(({ output }) => Promise.reject(new Error(`Ended early: ${output}`)));
  await Promise.race([injection.reached(), early]);
  return { child, release: injection.release };
}

async function killAt(tf, hcl, injected, ...flags) {
  const { child, release } = await startUntil(tf, hcl, injected, ...flags);
  child.signalGroup("SIGKILL");
  await child.done;
  await release();
}

describe("ignore_changes", () => {
  test.for(["terraform", "tofu"])("an ignored power_state stops and starts nothing, under %s", async (cli) => {
    const tf = await workspace(sandbox, { cli });
    const [cold, warm] = [`cold_${cli}`, `warm_${cli}`];
    const both = (...lines) =>
      vmBlock(cold, [...small, 'power_state = "off"', ignoring("power_state"), ...lines]) +
      vmBlock(warm, [...small, 'power_state = "on"', ignoring("power_state"), ...lines]);
    await tf.apply(both());
    await Promise.all([sandbox.govc("vm.power", "-on", cold), sandbox.govc("vm.power", "-off", warm)]);
    await tf.apply(both('annotation = "x"'));
    expect(await lab.inspect(cold)).toMatchObject({ annotation: "x", power: "poweredOn" });
    expect(await lab.inspect(warm)).toMatchObject({ annotation: "x", power: "poweredOff" });
    expect(await sandbox.powerHistory(cold)).toEqual(["powerOn"]);
  });

  test("the ignored disks of an import were never declared, so they are released", async () => {
    await existing("ignored");
    await lab.addDisk(await lab.inspect("ignored"), 1);
    const before = await lab.inspect("ignored");
    const tf = await workspace(sandbox);
    const lines = [nic(0), disk("disk0", 0, 1), 'annotation = "x"'];
    await tf.apply(importOf("ignored") + vmBlock("ignored", [...lines, ignoring("disk")]));
    await tf.apply(vmBlock("ignored", lines));
    expect((await lab.inspect("ignored")).disks).toEqual(before.disks);
    await tf.expectSettled();
  });
});

describe("someone else's disk on a controller that they added", () => {
  test.for(["terraform", "tofu"])("outlives every kind of replacement, under %s", async (cli) => {
    const tf = await workspace(sandbox, { cli });
    const [flag, tainted, trigger, image] = ["flag", "tainted", "trigger", "image"].map((it) => `${it}_${cli}`);
    const all = (version, source) =>
      vmBlock(flag, small) +
      vmBlock(tainted, small) +
      vmBlock(trigger, [...small, `replace_trigger = "${version}"`]) +
      vmBlock(image, [block("clone", `template_uuid = "${source}"`), ...small.slice(1)]);
    await tf.apply(all(1, lab.template));
    const names = [flag, tainted, trigger, image];
    const before = await Promise.all(names.map((name) => lab.inspect(name)));
    const theirs = await Promise.all(names.map(addForeignDisk));
    await sandbox.govc("vm.clone", "-vm", "template", "-on=false", `next_${cli}`);
    editState(tf, (instance, name) => name === tainted && Object.assign(instance, { status: "tainted" }));

    const { output } = await tf.apply(all(2, (await lab.inspect(`next_${cli}`)).uuid), `-replace=${address(flag)}`);
    expect(await Promise.all(before.map(({ moid }) => lab.inspect(moid)))).toEqual(names.map(() => undefined));
    expect(await files()).toEqual(expect.arrayContaining(theirs));
    expect(output.match(/They were detached first: .*?\/theirs\.vmdk/g)).toHaveLength(theirs.length);
  });

  test("outlives the destroy of a VM that was imported, or that has no notes", async () => {
    await existing("imported");
    const tf = await workspace(sandbox);
    const both = (...lines) =>
      vmBlock("imported", [...small.slice(1), ...lines]) + vmBlock("switched", [...small, ...lines]);
    await tf.apply(importOf("imported") + both());
    editState(tf, (instance, name) => name === "switched" && delete instance.private);
    await tf.apply(both('annotation = "x"'));
    const theirs = await Promise.all(["imported", "switched"].map(addForeignDisk));
    await tf.destroy();
    expect((await files()).filter((file) => /^(imported|switched)\/.*(?<!-flat)\.vmdk$/.test(file))).toEqual(theirs);
  });
});

describe("the mark of an unfinished VM", () => {
  const STARTED = { method: "PowerOnVM_Task" };

  test("does not let a second root adopt a VM whose maker is at work", async () => {
    const [first, second] = [await workspace(sandbox), await workspace(sandbox)];
    const { child, release } = await startUntil(first, vmBlock("contested", small), STARTED);
    const { errors } = await second.tryApply(vmBlock("contested", small));
    await release();
    expect(errors).toEqual([expect.stringMatching(/already exists, and another run is making it/)]);
    expect(readEvents(await child.done).errors).toEqual([]);
    const { moid } = await lab.inspect("contested");
    expect([first, second].map((tf) => tf.state(address("contested"))?.moid)).toEqual([moid, undefined]);
  });

  const markOf = async (name) => (await lab.inspect(name)).extraConfig[MARK];
  const setMark = async (name, value) =>
    lab.reconfigure(await lab.inspect(name), { extraConfig: [{ key: MARK, value }] });

  test("is written back by a living maker when another machine asks", async () => {
    const { child, release } = await startUntil(await workspace(sandbox), vmBlock("asked", small), STARTED);
    const mark = await markOf("asked");
    await setMark("asked", `${mark}_asked0`);
    await expect.poll(() => markOf("asked"), { timeout: 60_000, interval: 500 }).toBe(mark);
    await release();
    expect(readEvents(await child.done).errors).toEqual([]);
  });

  test("of another machine is taken over only if nobody answers", async () => {
    const tf = await workspace(sandbox);
    await killAt(tf, vmBlock("remote", small), STARTED);
    const mark = (await markOf("remote")).replace(/_\w+?_/, "_elsewhere_");
    await setMark("remote", mark);
    const asking = tf.tryApply();
    await expect.poll(() => markOf("remote"), { timeout: 60_000 }).toContain("_asked");
    await setMark("remote", mark);
    expect((await asking).errors).toEqual([expect.stringMatching(/another run is making it/)]);
    expect((await tf.apply()).warnings.join()).toContain('Adopted the VM "remote"');
    expect(tf.state(address("remote")).moid).toBe((await lab.inspect("remote")).moid);
  });

  test("that a failed call left behind is planned away, and costs no VM under create_before_destroy", async () => {
    const tf = await workspace(sandbox);
    const vm = (trigger) =>
      vmBlock("leftover", [
        ...small,
        `replace_trigger = "${trigger}"`,
        block("lifecycle", "create_before_destroy = true"),
      ]);
    const bodyIncludes = `${MARK}</key><value xsi:type="xsd:string"></value>`;
    await sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes, action: { taskFault: "SystemError" } });
    await tf.apply(vm(1));
    const { moid, extraConfig } = await lab.inspect("leftover");
    expect(extraConfig[MARK]).toBeTruthy();

    const { errors } = await tf.tryApply(vm(2));
    expect(errors).toEqual([
      expect.stringMatching(/With create_before_destroy, a successor needs a name that differs/),
    ]);
    await tf.tryApply(vm(1), `-replace=${address("leftover")}`);
    expect([(await lab.inspect("leftover")).moid, tf.state(address("leftover")).moid]).toEqual([moid, moid]);
    await tf.apply();
    expect((await lab.inspect("leftover")).extraConfig[MARK] ?? "").toBe("");
    expect(await sandbox.powerHistory("leftover")).toEqual(["powerOn"]);
  });

  test("an adopted VM keeps what others gave it, and is never tainted", async () => {
    const tf = await workspace(sandbox);
    const vm = (...lines) => vmBlock("orphan", [...small, ...lines]);
    await killAt(tf, vm("deletion_protection = true", "memory = 1024"), STARTED);
    await expect.poll(async () => (await lab.inspect("orphan")).power).toBe("poweredOn");
    await lab.addDisk(await lab.inspect("orphan"), 3, await lab.makeDisk("volume.vmdk"));
    await sandbox.govc("vm.network.add", "-vm", "orphan", "-net", "DC0_DVPG1");
    const { moid, disks, nics } = await lab.inspect("orphan");

    const { warnings } = await tf.apply(vm("deletion_protection = true", "memory = 2048"));
    expect(warnings.join()).toContain('Adopted the VM "orphan"');
    expect(await sandbox.powerHistory("orphan")).toEqual(["powerOn"]);
    expect((await tf.apply()).warnings.join()).toContain('VM "orphan" will restart');
    expect(await lab.inspect("orphan")).toMatchObject({ moid, disks, nics, memory: 2048 });

    await tf.apply(vm("memory = 2048"));
    await tf.destroy();
    expect(await files()).toContain("volume.vmdk");
  });
});

describe("a replica with the VM's BIOS UUID", () => {
  test("is not destroyed in place of a VM that is gone, by a saved plan or a new one", async () => {
    const tf = await workspace(sandbox);
    await tf.apply(vmBlock("primary", small));
    await tf.run("plan", "-destroy", "-out=tfplan");
    const primary = await lab.inspect("primary");
    await sandbox.govc("vm.clone", "-vm", "primary", "-on=false", "replica");
    await sandbox.govc("vm.change", "-vm", "replica", "-uuid", primary.uuid);
    await lab.remove(primary);
    const [replica, stored] = [await sandbox.vm("replica"), JSON.stringify(tf.stateFile())];

    expect((await tf.run("apply", "tfplan")).stderr).toBe("");
    tf.file("terraform.tfstate", stored);
    editState(tf, (instance) => delete instance.private);
    expect((await tf.apply("")).warnings.join()).toMatch(/replica .* is taken for a copy, and left alone/);
    expect(await sandbox.vm("replica")).toEqual(replica);
  });
});

describe("a saved plan", () => {
  test("deletes no disk and removes no card but the one that it named", async () => {
    const tf = await workspace(sandbox);
    await tf.apply(vmBlock("swapped", [...small, disk("disk1", 1, 1)]) + vmBlock("recarded", [...small, nic(1)]));
    tf.write(vmBlock("swapped", [...small, "memory = 2048"]) + vmBlock("recarded", small));
    await tf.run("plan", "-out=tfplan");
    const leaving = (await sandbox.govc("device.ls", "-vm", "swapped", "disk-*")).trim().split("\n")[1].split(" ")[0];
    await sandbox.govc("device.remove", "-vm", "swapped", "-keep", leaving);
    await sandbox.govc("vm.disk.create", "-vm", "swapped", "-name", "swapped/theirs", "-size", "1G");
    await sandbox.govc("device.remove", "-vm", "recarded", "ethernet-1");
    await sandbox.govc("vm.network.add", "-vm", "recarded", "-net", "DC0_DVPG1", "-net.address", "00:50:56:00:00:77");
    const look = () => Promise.all([lab.inspect("swapped"), lab.inspect("recarded"), files()]);
    const before = await look();

    const { errors } = readEvents(await tf.run("apply", "-json", "tfplan"));
    expect(errors.sort()).toEqual([
      expect.stringMatching(/00:50:56:00:00:77 has taken the place of a network interface since the plan/),
      expect.stringMatching(/disk "disk1" \([^/]+\/swapped_1\.vmdk, 1 GiB\) has left the VM since the plan/),
    ]);
    expect(await look()).toEqual(before);
    expect(await sandbox.powerHistory("swapped")).toEqual(["powerOn"]);
  });

  test("does not restart a VM that it found off, nor cut the power where it said to shut down", async () => {
    const tf = await workspace(sandbox);
    const both = (...lines) => vmBlock("woken", [...small, ...lines]) + vmBlock("mute", [...small, ...lines]);
    await tf.apply(both());
    await sandbox.govc("vm.power", "-off", "woken");
    tf.write(both("memory = 2048"));
    await tf.run("plan", "-out=tfplan");
    await Promise.all([sandbox.govc("vm.power", "-on", "woken"), sandbox.setGuest("mute", { tools: false })]);
    const { errors } = readEvents(await tf.run("apply", "-json", "tfplan"));
    expect(errors).toEqual([expect.stringMatching(/Plan again/), expect.stringMatching(/Plan again/)]);
    expect(await sandbox.powerHistory("woken")).toEqual(["powerOn", "powerOff", "powerOn"]);
    expect(await sandbox.powerHistory("mute")).toEqual(["powerOn"]);
  });
});

describe("by default", () => {
  test("a VM that has run is protected although a slow guest tainted it", async () => {
    const tf = await workspace(sandbox);
    await sandbox.setGuest("slow", { customization: "fail" });
    const customize = block(
      "customize",
      block("linux_options", 'host_name = "slow"', 'domain = "example.test"'),
      "network_interface {}",
    );
    await tf.tryApply(vmBlock("slow", [clone(customize), nic(0), "deletion_protection = true"]));
    expect(tf.stateFile().resources.at(-1).instances[0].status).toBe("tainted");
    const before = await lab.inspect("slow");
    expect((await tf.tryApply()).errors).toEqual([expect.stringMatching(/protected from deletion: .*untaint/)]);
    expect(await lab.inspect("slow")).toEqual({ ...before, power: "poweredOn" });
  });

  test("a removed disk that a stopped VM has attached stays, as do a template's undeclared disks", async () => {
    await sandbox.govc("vm.clone", "-vm", "template", "-on=false", "two_disks");
    await lab.addDisk(await lab.inspect("two_disks"), 1);
    const source = block("clone", `template_uuid = "${(await lab.inspect("two_disks")).uuid}"`);
    const tf = await workspace(sandbox);
    await tf.apply(vmBlock("lender", [...small, disk("disk1", 1, 1)]) + vmBlock("heir", [source, nic(0)]));
    const [{ file: lent, reported }, heir] = [(await lab.inspect("lender")).disks[1], await lab.inspect("heir")];
    await lab.addDisk(await lab.inspect("two_disks"), 2, lent);
    editState(tf, (instance) => delete instance.private);

    const { warnings } = await tf.apply(
      vmBlock("lender", small) + vmBlock("heir", [source, nic(0), disk("disk0", 0, 1)]),
    );
    expect(warnings.join()).toContain(`${reported} is also attached to "two_disks"`);
    expect(await lab.diskFiles()).toContain(lent);
    expect((await lab.inspect("heir")).disks).toEqual(heir.disks);
  });

  test("a replacement names the kept disk that it leaves behind", async () => {
    const tf = await workspace(sandbox);
    await tf.apply(vmBlock("rebuilt", [...small, disk("data", 1, 1, "keep_on_remove = true")]));
    const { file, reported } = (await lab.inspect("rebuilt")).disks[1];
    const { warnings } = await tf.apply(undefined, `-replace=${address("rebuilt")}`);
    expect(warnings.join()).toContain(
      `No state holds ${reported} now, and a VM that replaces this one gets an empty disk`,
    );
    expect(await lab.diskFiles()).toContain(file);
  });

  test("another path to the same appliance replaces nothing, and a new build is noticed", async () => {
    const tf = await workspace(sandbox);
    const path = await writeOva(tf.dir);
    copyFileSync(path, join(tf.dir, "copy.ova"));
    const from = (source) => vmBlock("firewall", [block("ovf_deploy", `local_ovf_path = "${source}"`), nic(0)]);
    await tf.apply(from("appliance.ova"));
    const { moid } = await lab.inspect("firewall");
    for (const source of ["./appliance.ova", "copy.ova", path])
      expect((await tf.apply(from(source))).warnings).toEqual([]);
    await writeOva(tf.dir, { disks: [{ capacity: 2 }] });
    expect((await tf.apply()).warnings).toEqual([expect.stringMatching(/runs an older build of its appliance/)]);
    expect((await lab.inspect("firewall")).moid).toBe(moid);
  });

  test("%2f and / are one name", async () => {
    const tf = await workspace(sandbox);
    await tf.apply(vmBlock("slashed", ['name = "web%2f1"', ...small]));
    const { moid } = await inspect(sandbox, "web/1");
    await tf.apply(vmBlock("slashed", ['name = "web/1"', ...small]));
    expect((await lab.inspect(moid)).name).toBe("web%2f1");
    await tf.apply(vmBlock("slashed", ['name = "web%252f2"', ...small]));
    expect((await lab.inspect(moid)).name).toBe("web%252f2");
    await tf.expectSettled();
  });

  test("an edit that the guest was not given stays in view, and a new policy alone replaces nothing", async () => {
    const tf = await workspace(sandbox);
    const options = block("linux_options", 'host_name = "dns"', 'domain = "example.test"');
    const vm = (server, policy) =>
      vmBlock("dns", [
        clone(block("customize", options, "network_interface {}", `dns_server_list = ["${server}"]`)),
        nic(0),
        `on_customize_change = "${policy}"`,
      ]);
    await tf.apply(vm("192.0.2.2", "warn"));
    const { moid } = await lab.inspect("dns");
    await tf.apply(vm("192.0.2.3", "warn"));
    await tf.apply(vm("192.0.2.3", "replace"));
    const pending = 'customize.dns_server_list: ["192.0.2.2"] -> ["192.0.2.3"]';
    expect(tf.state(address("dns"))).toMatchObject({ moid, customization_pending: [pending] });
    expect(await sandbox.powerHistory("dns")).toEqual(["powerOn"]);

    await tf.apply(vm("192.0.2.3", "recustomize"));
    const state = tf.state(address("dns"));
    expect(state.planned_effects).toContain(`customize: customizes the guest again, for ${pending}`);
    expect(state).toMatchObject({ moid, customization_pending: [] });
    expect((await sandbox.requests()).findLast(({ method }) => method === "CustomizeVM_Task").body).toContain(
      "192.0.2.3",
    );
  });
});
