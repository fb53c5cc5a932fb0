import { execFileSync } from "node:child_process";
import { afterAll, afterEach, describe, expect, test } from "vitest";
import { CliDriver } from "../support/cli-driver.ts";
import { InProcessDriver } from "../support/driver.ts";
import { converge, expectSettled, MARK, startLab } from "../support/lab.ts";
import { readEvents } from "../support/terraform.ts";
import { customizedClone, disk, smallClone } from "../support/vm-configs.ts";

const lab = await startLab();
const { sandbox } = lab;
const tag = await lab.makeTag("faults");

afterEach(() => Promise.all([sandbox.allowAll(), sandbox.resetRequests()]));
afterAll(() => lab.stop());

const countOf = async (part) => (await sandbox.requests()).filter(({ method }) => method.includes(part)).length;
const hold = (method, stage, more) => sandbox.inject({ method, action: { hold: stage }, ...more });

/** Fails with the command's output if it ends without making the request. */
function reach(injection, done) {
  const ended = done.then((result) => Promise.reject(new Error(`Ended early: ${result.output ?? result.errors}`)));
  return Promise.race([injection.reached(), ended]);
}

/** Exactly one VM has the name. It runs, carries no mark, and is the one in state. */
async function expectFinished(driver, name, expected = {}) {
  const vm = await lab.inspect(name);
  expect((await sandbox.vms()).filter((other) => other === name)).toHaveLength(1);
  expect(vm).toMatchObject({ uuid: driver.state().id, power: "poweredOn", ...expected });
  expect(vm.extraConfig[MARK] ?? "").toBe("");
}

describe("through a real CLI", () => {
  async function open(name, more) {
    const driver = await CliDriver.open(sandbox);
    return { driver, tf: driver.configure(smallClone(lab, name, more)) };
  }

  async function applyUntil(tf, injection) {
    const child = tf.start("apply", "-json", "-auto-approve");
    await reach(injection, child.done);
    return child;
  }

  /** Presses Ctrl-C while a task is held, and lets the task go on once the provider has asked to cancel it. */
  async function interruptTask(tf, method, stage) {
    const [task, cancel] = [await hold(method, stage), await hold("CancelTask", "reply")];
    const child = await applyUntil(tf, task);
    child.signalGroup("SIGINT");
    await reach(cancel, child.done);
    await Promise.all([cancel.release(), task.release()]);
    return readEvents(await child.done);
  }

  async function expectNextApplyFinishes({ driver, tf }, name, warnings) {
    const { moid } = await lab.inspect(name);
    expect(warnings.join()).toContain(`VM "${name}" is unfinished`);
    expect(tf.stateFile().resources[0].instances[0].status).toBeUndefined();
    expect((await tf.apply()).output).toContain("0 added, 1 changed, 0 destroyed");
    await expectFinished(driver, name, { moid, address: "192.0.2.21" });
    expect(driver.state().default_ip_address).toBe("192.0.2.21");
    expect(await sandbox.powerHistory(name)).toEqual(["powerOn"]);
    await tf.expectSettled();
  }

  const customized = () => ({ disk: [disk(0, 2), disk(1, 3)], clone: customizedClone(lab, "192.0.2.21") });

  test("Ctrl-C during the clone task cancels it, and leaves no VM and no login", async () => {
    const { driver, tf } = await open("cancelled");
    const logins = await sandbox.sessions();
    expect((await interruptTask(tf, "CloneVM_Task", "task")).code).toBe(1);
    expect([await lab.inspect("cancelled"), driver.state()]).toEqual([undefined, undefined]);
    expect(await sandbox.sessions()).toEqual(logins);
  });

  test("Ctrl-C too late to stop the clone keeps the VM untainted, and the next apply finishes it", async () => {
    const run = await open("late", customized());
    const { warnings } = await interruptTask(run.tf, "CloneVM_Task", "result");
    expect((await lab.inspect("late")).power).toBe("poweredOff");
    await expectNextApplyFinishes(run, "late", warnings);
    expect((await lab.inspect("late")).disks.map(({ size }) => size)).toEqual([2, 3]);
  });

  test("Ctrl-C during the wait for the guest keeps the VM untainted, and the next apply waits again", async () => {
    const run = await open("slow", customized());
    await sandbox.setGuest("slow", { address: false });
    const waiting = await hold("CreateFilter", "reply", { bodyIncludes: "guest.net" });
    const child = await applyUntil(run.tf, waiting);
    await waiting.release();
    child.signalGroup("SIGINT");
    const { warnings } = readEvents(await child.done);
    await sandbox.setGuest("slow", {});
    await expectNextApplyFinishes(run, "slow", warnings);
  });

  test("after kill -9 of the CLI and the provider during a clone, the next apply adopts the VM", async () => {
    const { driver, tf } = await open("orphan", customized());
    const clone = await hold("CloneVM_Task", "task");
    const child = await applyUntil(tf, clone);
    child.signalGroup("SIGKILL");
    await child.done;
    await clone.release();
    await tf.apply();
    await expectFinished(driver, "orphan", { address: "192.0.2.21" });
    expect(await countOf("CloneVM_Task")).toBe(1);
    await tf.expectSettled();
  });

  test("after kill -9 of the provider during a restart, the next apply starts the VM", async () => {
    const { driver, tf } = await open("halted");
    await tf.apply();
    driver.configure(smallClone(lab, "halted", { num_cpus: 2 }));
    const resize = await hold("ReconfigVM_Task", "reply", { bodyIncludes: "numCPUs" });
    const child = await applyUntil(tf, resize);
    const provider = Number(execFileSync("pgrep", ["-P", `${child.pid}`]));
    process.kill(provider, "SIGKILL");
    expect((await child.done).code).toBe(1);
    await resize.release();
    expect((await lab.inspect("halted")).power).toBe("poweredOff");

    expect((await tf.apply()).warnings.join()).toContain('VM "halted" will be started');
    await expectFinished(driver, "halted", { cpus: 2 });
    expect(await sandbox.powerHistory("halted")).toEqual(["powerOn", "shutdown", "powerOn"]);
    await tf.expectSettled();
  });

  test("someone else's VM of the same name is left alone, and the error gives its import block", async () => {
    const { driver, tf } = await open("DC0_C0_RP0_VM0");
    const before = await sandbox.vm("DC0_C0_RP0_VM0");
    const { errors } = await tf.tryApply();
    expect(errors.join()).toMatch(new RegExp(`already exists.*import \\{.*id = "${before.self.value}"`, "s"));
    expect([await sandbox.vm("DC0_C0_RP0_VM0"), driver.state()]).toEqual([before, undefined]);
  });

  test("logins that expire in mid-apply are renewed, and none is left open", async () => {
    const { driver, tf } = await open("expired", { tags: [tag] });
    const [clone, tagging] = [await hold("CloneVM_Task", "task"), await hold("attach-multiple-tags", "request")];
    const applying = tf.tryApply();
    for (const injection of [clone, tagging]) {
      await reach(injection, applying);
      await sandbox.expireSessions();
      await injection.release();
    }
    expect((await applying).errors).toEqual([]);
    expect(await sandbox.sessions()).toEqual({ soap: 0, rest: 0 });
    expect([await countOf("CloneVM_Task"), await countOf("attach-multiple-tags")]).toEqual([1, 2]);
    await expectFinished(driver, "expired");
    expect(await lab.tagsOf(await lab.inspect("expired"))).toEqual([tag]);
  });

  test("HTTP 503 for reads, writes and waits does not fail a create", async () => {
    const { driver, tf } = await open("unavailable", { tags: [tag], disk: [disk(0, 1), disk(1, 1)] });
    const methods = ["Login", "RetrievePropertiesEx", "CloneVM_Task", "WaitForUpdatesEx", "ReconfigVM_Task", "tagging"];
    for (const method of [...methods, "PowerOnVM_Task"])
      await sandbox.inject({ method, times: 2, action: { status: 503 } });
    await tf.apply();
    expect((await sandbox.requests()).filter(({ status }) => status === 503)).toHaveLength(14);
    await expectFinished(driver, "unavailable");
    expect((await lab.inspect("unavailable")).disks).toHaveLength(2);
  });

  test("an update waits for a busy VM, and does not undo a concurrent edit", async () => {
    const { driver, tf } = await open("shared");
    await tf.apply();
    driver.configure(smallClone(lab, "shared", { disk: [disk(0, 1), disk(1, 2)] }));
    await sandbox.resetRequests();
    await sandbox.inject({ method: "ReconfigVM_Task", times: 2, action: { taskFault: "TaskInProgress" } });
    const third = await hold("ReconfigVM_Task", "request", { nth: 3 });
    const applying = tf.tryApply();
    await reach(third, applying);
    await lab.addDisk(await lab.inspect("shared"), 4, await lab.makeDisk("concurrent.vmdk"));
    await third.release();
    expect((await applying).errors).toEqual([]);
    // Two met the other task, one is the edit, one was made for the old version, and one succeeded.
    expect(await countOf("ReconfigVM_Task")).toBe(5);
    expect((await lab.inspect("shared")).disks.map(({ unit }) => unit)).toEqual([0, 1, 4]);
    await tf.expectSettled();
  });

  test("a user with few privileges gets as far as they allow, and is told which is missing", async () => {
    const { driver, tf } = await open("limited", { tags: [tag] });
    await sandbox.forbid({ method: "list-attached-tags" });
    await sandbox.forbid({ method: "PbmQueryAssociatedProfiles", privilegeId: "StorageProfile.View" });
    expect((await tf.apply()).warnings).toEqual([]);
    await tf.expectSettled();
    const { moid, uuid } = await lab.inspect("limited");

    // A read-only role needs System.Read alone, so a plan must make no other kind of call.
    await sandbox.resetRequests();
    driver.configure(smallClone(lab, "limited", { tags: [tag], num_cpus: 2, disk: [disk(0, 2)] }));
    expect((await tf.run("plan", "-detailed-exitcode")).code).toBe(2);
    const harmless = /^(GET |Retrieve|Find|Log(in|out)$|Pbm(Retrieve|Query))|cis\/session$|action=list-/;
    expect((await sandbox.requests()).map(({ method }) => method).filter((it) => !harmless.test(it))).toEqual([]);

    await sandbox.forbid({ method: "ReconfigVM_Task", privilegeId: "VirtualMachine.Config.CPUCount" });
    const { errors } = await tf.tryApply();
    expect(errors.join()).toContain(`lacks the privilege VirtualMachine.Config.CPUCount on VirtualMachine ${moid}`);
    await expectFinished(driver, "limited", { cpus: 1 });

    await sandbox.forbid({ object: moid });
    expect((await tf.tryApply()).errors.join()).toContain(`lacks the privilege System.Read on VirtualMachine ${moid}`);
    expect(driver.state().id).toBe(uuid);
  });
});

describe("through the driver", () => {
  async function created(name, more) {
    const driver = new InProcessDriver(sandbox);
    await converge(driver, smallClone(lab, name, more));
    await sandbox.resetRequests();
    return driver;
  }

  async function killAt(driver, vm, injection) {
    await driver.plan(vm);
    const run = await driver.startApply();
    await reach(injection, run.done);
    await run.kill();
  }

  test("a power-on whose reply was lost is not sent again", async () => {
    await sandbox.inject({ method: "PowerOnVM_Task", action: { drop: "reply" } });
    await expectFinished(await created("once"), "once");
    expect(await sandbox.powerHistory("once")).toEqual(["powerOn"]);
  });

  test("a guest that is shutting down after a lost reply does not have its power cut", async () => {
    const driver = await created("stopping");
    await sandbox.setGuest("stopping", { shutdown: "hang" });
    await sandbox.inject({ method: "ShutdownGuest", action: { drop: "reply" } });
    // Tools stop early in a shutdown.
    const again = await sandbox.inject({ method: "ShutdownGuest", nth: 2, action: { fault: "ToolsUnavailable" } });
    const waiting = await hold("CreateFilter", "reply", { bodyIncludes: "runtime.powerState" });
    await driver.plan(null);
    const destroying = driver.apply();
    await reach(waiting, destroying).finally(() => Promise.all([again.release(), waiting.release()]));
    expect(await countOf("PowerOffVM_Task")).toBe(0);
    await lab.other.task("PowerOffVM_Task", lab.ref(await lab.inspect("stopping")));
    expect((await destroying).errors).toEqual([]);
  });

  test("a destroy succeeds when the task of a killed one gets there first", async () => {
    const driver = await created("twice");
    const first = await hold("Destroy_Task", "task");
    await killAt(driver, null, first);
    const second = await hold("Destroy_Task", "request");
    await driver.plan(null);
    const destroying = driver.apply();
    await reach(second, destroying);
    await first.release();
    await expect.poll(() => lab.inspect("twice")).toBeUndefined();
    await second.release();
    expect([(await destroying).errors, driver.state()?.id]).toEqual([[], undefined]);
  });

  test("a customization that a killed update staged is carried out by the next apply", async () => {
    const at = (address) => ({ on_customize_change: "recustomize", clone: customizedClone(lab, address) });
    const driver = await created("staged", at("192.0.2.30"));
    const wanted = smallClone(lab, "staged", at("192.0.2.31"));
    const staging = await hold("CustomizeVM_Task", "reply");
    await killAt(driver, wanted, staging);
    await staging.release();
    await converge(driver, wanted);
    await expectFinished(driver, "staged", { address: "192.0.2.31" });
    await expectSettled(driver, wanted);
  });

  test("a refused create removes its own new VM, but not an adopted one that may have run", async () => {
    const driver = new InProcessDriver(sandbox);
    const refuse = () =>
      sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: "VirtualDisk", action: { taskFault: "NoDiskSpace" } });
    const withDisks = (...sizes) => smallClone(lab, "used", { disk: sizes.map((size, unit) => disk(unit, size)) });
    await refuse();
    await expect(converge(driver, withDisks(2))).rejects.toThrow("NoDiskSpace");
    expect([await lab.inspect("used"), driver.state()]).toEqual([undefined, undefined]);

    const start = await hold("PowerOnVM_Task", "reply");
    await killAt(driver, withDisks(1), start);
    await start.release();
    await expect.poll(async () => (await lab.inspect("used")).power).toBe("poweredOn");
    const { uuid, ...vm } = await lab.inspect("used");
    await lab.other.task("PowerOffVM_Task", lab.ref(vm));
    await refuse();
    await driver.plan(withDisks(2));
    expect((await driver.apply()).warnings.join()).toMatch(/is not as planned yet: .*NoDiskSpace/);
    expect([(await lab.inspect("used"))?.uuid, driver.state()?.id]).toEqual([uuid, uuid]);
  });

  test("a refused destroy gives the running VM back the disks that were detached for it", async () => {
    const more = { disk: [disk(0, 1), disk(1, 2, { keep_on_remove: true })] };
    const driver = await created("spared", more);
    await lab.addDisk(await lab.inspect("spared"), 5);
    const { disks } = await lab.inspect("spared");
    await sandbox.forbid({ method: "Destroy_Task", privilegeId: "VirtualMachine.Inventory.Delete" });
    await expect(converge(driver, null)).rejects.toThrow("VirtualMachine.Inventory.Delete");
    await expectFinished(driver, "spared");
    expect((await lab.inspect("spared")).disks.map(({ unit, file }) => [unit, file])).toEqual(
      disks.map(({ unit, file }) => [unit, file]),
    );
    await expectSettled(driver, smallClone(lab, "spared", more));
  });
});
