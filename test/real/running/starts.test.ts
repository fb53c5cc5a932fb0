// Stopping and starting a VM on an awkward site.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MARK } from "../../support/lab.ts";
import { inspect } from "../../support/machines.ts";
import { openSite, RESTARTED } from "./site.ts";

const { lab, sandbox, made } = await openSite({ awkward: true });
const COLD = { memory: 2048 };
// NFS, since vSAN holds no file at its root.
const [, datastore_id] = lab.datastores;

async function cycle(vm) {
  await lab.other.task("PowerOffVM_Task", lab.ref(vm.born));
  await lab.other.task("PowerOnVM_Task", lab.ref(vm.born));
  return inspect(sandbox, vm.born.name);
}

test("a VM starts on its configured host, though DRS would choose another", async () => {
  const vm = await made("placed", { host_system_id: lab.hosts[1] });
  expect(vm.born.runtime.host.value).toBe(lab.hosts[1]);
  expect((await cycle(vm)).runtime.host.value).not.toBe(lab.hosts[1]);
  await sandbox.setGuest("placed", {});
  expect(await vm.edit(COLD)).toMatchObject({ power: RESTARTED, runtime: { host: { value: lab.hosts[1] } } });
});

test("a restart outlasts the changeVersion that moves after a power-off", async () => {
  const vm = await made("raced");
  const action = { taskFault: "ConcurrentAccess" };
  await sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: "changeVersion", times: 4, action });
  expect(await vm.edit(COLD)).toMatchObject({ power: RESTARTED, config: { hardware: { memoryMB: 2048 } } });
});

test("the default address is IPv4, though the guest reports IPv6 first", async () => {
  const { driver } = await made("dual");
  expect(driver.state().default_ip_address).toMatch(/^198\./);
  await sandbox.setGuest("six", { ipv4: false });
  const six = await made("six", { ignored_guest_ips: ["0.0.0.0/0"] });
  expect(six.driver.state().default_ip_address).toMatch(/^2001:db8:/);
});

describe("guestinfo that was written while the VM ran", () => {
  const keys = (value) => ({
    cloud_init: [{ user_data: value }],
    extra_config: { "guestinfo.plain": value },
    extra_config_wo: { "guestinfo.secret": value },
    extra_config_wo_version: value.length,
    extra_config_reboot_required: false,
  });
  const valuesOf = ({ extra }) => [
    atob(extra["guestinfo.userdata"] ?? ""),
    extra["guestinfo.plain"],
    extra["guestinfo.secret"],
  ];
  const NEWER = Array(3).fill("newer");

  async function editedLive(name) {
    const vm = await made(name, keys("old"));
    const { power, warnings } = await vm.edit(keys("newer"));
    expect(power).toEqual([]);
    const passing = warnings.filter((text) => text.includes("may last only until"));
    expect(passing.join()).toMatch(/extra_config_reboot_required.*cloud_init_reboot_required/);
    return vm;
  }

  test("is erased by someone's power-off, and is back for Holdfast's start", async () => {
    const vm = await editedLive("erased");
    expect(valuesOf(await cycle(vm))).toEqual(["", undefined, undefined]);
    await lab.other.task("PowerOffVM_Task", lab.ref(vm.born));
    expect(valuesOf(await vm.edit({ ...keys("newer"), power_state: "on" }))).toEqual(NEWER);
  });

  test.for([
    ["restart", COLD],
    ["shutdown", { power_state: "off" }],
  ])("lasts from Holdfast's %s on", async ([name, changes]) => {
    const vm = await editedLive(name);
    expect(valuesOf(await vm.edit({ ...keys("newer"), ...changes }))).toEqual(NEWER);
  });

  test("outlives a restart whose edit is refused", async () => {
    const vm = await editedLive("refused");
    const refusal = { bodyIncludes: "memoryMB", times: 9, action: { taskFault: "InvalidArgument" } };
    const { release } = await sandbox.inject({ method: "ReconfigVM_Task", ...refusal });
    const outcome = await vm.attempt({ ...keys("newer"), ...COLD }).finally(release);
    expect([outcome.errors.length, outcome.power, valuesOf(outcome)]).toEqual([1, RESTARTED, NEWER]);
  });

  test("is avoided with cloud_init_reboot_required", async () => {
    const vm = await made("lasting", { cloud_init: [{ user_data: "old" }], cloud_init_reboot_required: true });
    const { power, warnings } = await vm.edit({ cloud_init: [{ user_data: "newer" }] });
    expect([power, warnings.join().includes("may last only until")]).toEqual([RESTARTED, false]);
    expect(valuesOf(await cycle(vm))[0]).toBe("newer");
  });
});

test("an advanced setting that a running VM refuses fails with the remedy", async () => {
  const vm = await made("hardened");
  const extra_config = { "isolation.tools.copy.disable": "TRUE" };
  const { errors, power } = await vm.attempt({ extra_config, extra_config_reboot_required: false });
  expect([errors, power]).toEqual([[expect.stringContaining("Remove extra_config_reboot_required = false")], []]);
  expect(await vm.edit({ extra_config })).toMatchObject({ power: RESTARTED, extra: extra_config });
});

describe("the mark", () => {
  const refuse = (taskFault, times) =>
    sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: MARK, times, action: { taskFault } });

  test("is done without on a host that refuses it while the VM runs", async () => {
    const { release } = await refuse("InvalidPowerState", 99);
    const vm = await made("unmarked").finally(release);
    expect(vm.born.warnings).toEqual([expect.stringContaining("keeps the mark")]);
    await refuse("InvalidPowerState", 1);
    const restarted = await vm.edit(COLD);
    expect([restarted.power, restarted.extra[MARK]]).toEqual([RESTARTED, undefined]);
  });

  test("is cleared once a guest operation has ended", async () => {
    await refuse("InvalidState", 2);
    const { born } = await made("busy");
    expect([born.warnings, born.extra[MARK]]).toEqual([[], undefined]);
  });
});

describe.concurrent("a question", () => {
  const local = async (path) => join((await sandbox.object(datastore_id)).summary.url, path);
  const port = (name) => ({ serial_port: [{ datastore_id, path: `${name}.log` }] });

  test("about a serial port's file is answered beforehand, for anyone's start", async () => {
    await cycle(await made("logged", port("logged")));
    expect(readFileSync(await local("logged.log"), "utf8")).toBe("boot\nboot\n");
  });

  test("about the file of an older port is answered with Append", async () => {
    const vm = await made("older", { ...port("older"), power_state: "off" });
    await lab.reconfigure(vm.born, { extraConfig: [{ key: "answer.msg.serial.file.open", value: "" }] });
    await vm.edit({ power_state: "on" });
    expect((await vm.edit({ power_state: "on", ...COLD })).power).toEqual(RESTARTED);
    expect(readFileSync(await local("older.log"), "utf8")).toBe("boot\nboot\n");
  });

  test("about a locked CD is answered, or reported with the privilege that is missing", async () => {
    const image = (path) => ({ cdrom: [{ datastore_id, path }] });
    await sandbox.setGuest("locked", { locksCdrom: true });
    const vm = await made("locked", image("a.iso"));
    expect((await vm.edit(image("b.iso"))).drives).toEqual([expect.stringContaining("b.iso")]);
    const privilegeId = "VirtualMachine.Interact.AnswerQuestion";
    await sandbox.forbid({ method: "AnswerVM", object: vm.born.moid, privilegeId });
    const { errors } = await vm.attempt(image("c.iso"));
    expect(errors).toEqual([expect.stringMatching(/locked the CD-ROM door.*Interact\.AnswerQuestion/s)]);
  });

  test("that only the user can answer fails the apply, and says how to go on", async () => {
    await lab.makeDisk("twin-1.vmdk", "LocalDS_1");
    await sandbox.govc("datastore.cp", "-ds", "LocalDS_1", "twin-1.vmdk", "twin-2.vmdk");
    await sandbox.govc("datastore.upload", "-ds", "LocalDS_1", await local("twin-1.vmdk"), "twin-2.vmdk");
    const vm = await made("doubled", { power_state: "off" });
    for (const unit of [1, 2]) await lab.addDisk(await lab.inspect("doubled"), unit, `[LocalDS_1] twin-${unit}.vmdk`);
    const { errors, runtime } = await vm.attempt({ power_state: "on" });
    expect(errors).toEqual([expect.stringMatching(/same UUID.*\(Yes, No\).*"answer\.msg\.disk\.duplicateUUID"/)]);

    await lab.other.call("AnswerVM", lab.ref(vm.born), { questionId: runtime.question.id, answerChoice: "1" });
    const extra_config = { "answer.msg.disk.duplicateUUID": "Yes" };
    expect((await vm.edit({ power_state: "on", extra_config })).runtime.powerState).toBe("poweredOn");
  });
});
