// What a device gets from being a part, with no code of its own.
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { leavingAdvice } from "../../../src/cli/uninstall/leaving-advice.ts";
import { writeOva } from "../../support/appliance.ts";
import { InProcessDriver, startProvider } from "../../support/driver.ts";
import { converge, expectSettled, startLab } from "../../support/lab.ts";
import { inspect } from "../../support/machines.ts";
import { scratchDirectory } from "../../support/processes.ts";
import { smallClone } from "../../support/vm-configs.ts";

const lab = await startLab();
const { sandbox } = lab;
const provider = await startProvider(sandbox);
afterAll(() => provider.close().then(lab.stop));

const newDriver = () => new InProcessDriver(sandbox, provider);

describe.each([
  ["watchdog", /WDT/, { run_on_boot: true }],
  ["precision_clock", /PrecisionClock/, { protocol: "ptp" }],
])("%s", (name, type, values) => {
  const device = { [name]: [values] };
  const vm = (suffix, more) => smallClone(lab, `${name}-${suffix}`, { hardware_version: 17, ...more });
  const countOn = async (config) => (await inspect(sandbox, config.name)).devices(type).length;

  test("an import of a VM that has it restarts nothing, and uninstall names it", async () => {
    const config = vm("found", device);
    await converge(newDriver(), config);
    const driver = newDriver();
    expect(await converge(driver, config, { importId: `/DC0/vm/${config.name}` })).toMatchObject({ effects: [] });
    expect([await countOn(config), await sandbox.powerHistory(config.name)]).toEqual([1, ["powerOn"]]);
    const instances = [{ attributes: driver.state() }];
    const resources = [{ mode: "managed", type: "vsphere_virtual_machine", name: "it", instances }];
    expect(leavingAdvice({ resources })).toMatch(new RegExp(`Remove:\\n +${name}\\n`));
  });

  test("a failed power-on leaves it in state, so that the VM is not restarted for it again", async () => {
    const [driver, config] = [newDriver(), vm("halted", device)];
    await converge(driver, vm("halted"));
    await sandbox.inject({ method: "PowerOnVM_Task", action: { taskFault: "InsufficientResourcesFault" } });
    await expect(converge(driver, config)).rejects.toThrow("InsufficientResourcesFault");
    expect([await countOn(config), driver.state()[name]]).toEqual([1, [values]]);
    await expectSettled(driver, config);
    expect((await sandbox.powerHistory(config.name)).filter((it) => it !== "powerOn")).toEqual(["shutdown"]);
  });

  test("declaring the one that the VM has inherited restarts nothing, and an instant clone may have it too", async () => {
    await converge(newDriver(), vm("source", device));
    const template_uuid = (await lab.inspect(`${name}-source`)).uuid;
    const [driver, heir] = [newDriver(), vm("heir", { clone: [{ template_uuid }] })];
    await converge(driver, heir);
    expect(await converge(driver, { ...heir, ...device })).toMatchObject({ action: "update", effects: [] });
    expect([await countOn(heir), await sandbox.powerHistory(heir.name)]).toEqual([1, ["powerOn"]]);
    const fork = vm("twin", { ...device, clone: [{ template_uuid, instant_clone: true }] });
    expect((await newDriver().plan(fork)).errors).toEqual([]);
  });

  test("the plan refuses it for old hardware, an instant clone and vSphere 6.7", async () => {
    const errorsOf = async (driver, config) => (await driver.plan(config)).errors.join();
    const inherited = vm("old", { ...device, hardware_version: null });
    expect(await errorsOf(newDriver(), inherited)).toContain(`${name} needs newer hardware`);
    const appliance = { clone: [], ovf_deploy: [{ local_ovf_path: await writeOva(scratchDirectory()) }] };
    expect(await errorsOf(newDriver(), { ...inherited, ...appliance })).toContain(`${name} needs newer hardware`);

    await converge(newDriver(), vm("parent"));
    const clone = [{ template_uuid: (await lab.inspect(`${name}-parent`)).uuid, instant_clone: true }];
    expect(await errorsOf(newDriver(), vm("fork", { ...device, clone }))).toContain(`or left out: ${name}.`);

    const old = await startLab({ apiVersion: "6.7.3" });
    onTestFinished(() => old.stop());
    const errors = await errorsOf(new InProcessDriver(old.sandbox), smallClone(old, "old", device));
    expect(errors).toContain(`${name} needs vSphere 7.0 or later`);
  });
});
