// Values that a real server respells, drops, or takes for a typed setting.
import { afterAll, beforeAll, expect, test } from "vitest";
import { InProcessDriver } from "../../support/driver.ts";
import { inspect } from "../../support/machines.ts";
import { startSandbox } from "../../support/sandbox.ts";
import { disk } from "../../support/vm-configs.ts";

let sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ awkward: true });
});
afterAll(() => sandbox.stop());

async function machine(name) {
  const { pool, datastore, template, networks } = await sandbox.ids();
  const driver = new InProcessDriver(sandbox);
  const placed = { name, resource_pool_id: pool, datastore_id: datastore, clone: [{ template_uuid: template }] };
  const plan = ({ card, ...settings }) =>
    driver.plan({
      ...placed,
      disk: [disk(0, 1)],
      network_interface: [{ network_id: networks[0], ...card }],
      ...settings,
    });
  const apply = async (settings) => {
    const [planned, applied] = [await plan(settings), await driver.apply()];
    expect([...planned.errors, ...applied.errors]).toEqual([]);
    return { ...planned, warnings: [...planned.warnings, ...applied.warnings].join("\n") };
  };
  return { plan, apply };
}

test("a key that is also an argument sets that argument, whether the server honours the key or drops it", async () => {
  const { plan, apply } = await machine("node");
  const extra_config = { "disk.enableUUID": "true", logging: "TRUE", "vcpu.hotadd": "1" };
  expect((await apply({ extra_config })).warnings).toBe("");
  expect((await inspect(sandbox, "node")).config).toMatchObject({
    flags: { diskUuidEnabled: true, enableLogging: true },
    cpuHotAddEnabled: true,
  });
  expect(await plan({ extra_config })).toMatchObject({ action: "no-op", warnings: [] });

  const { errors } = await plan({ extra_config, enable_disk_uuid: false });
  expect(errors).toEqual([expect.stringContaining("enable_disk_uuid is false, and disk.enableUUID in extra_config")]);

  expect((await apply({})).warnings).toContain("will restart");
  expect((await inspect(sandbox, "node")).config.flags.diskUuidEnabled).toBe(false);
  expect((await plan({})).action).toBe("no-op");
});

test.for(["TRUE", "FALSE"])("an argument takes over from its key, which was %s", async (text) => {
  const { plan, apply } = await machine(`heir-${text}`);
  await apply({ extra_config: { "disk.EnableUUID": text } });
  expect((await apply({ enable_disk_uuid: true })).warnings).not.toContain("not as planned");
  expect((await inspect(sandbox, `heir-${text}`)).config.flags.diskUuidEnabled).toBe(true);
  expect((await plan({ enable_disk_uuid: true })).action).toBe("no-op");
});

test("a key that the server drops is named, stays visible, and restarts the VM only once", async () => {
  const { apply } = await machine("stubborn");
  await apply({});
  const extra_config = { memSize: "4242", kept: "yes" };
  const first = await apply({ extra_config });
  expect(first.warnings).toContain('extra_config["memSize"] is not as planned.');
  expect(first.warnings).not.toMatch(/4242|kept/);

  for (const annotation of [null, "another edit", "another edit"]) {
    const again = await apply({ extra_config, annotation });
    expect(again).toMatchObject({ action: "update", effects: [] });
    for (const warning of again.warnings.split("\n"))
      expect(warning).toMatch(/^The server overrides a setting .* extra_config\["memSize"\] /);
  }
  expect(await sandbox.powerHistory("stubborn")).toEqual(["powerOn", "shutdown", "powerOn"]);
  expect((await apply({ extra_config: { ...extra_config, kept: "no" } })).warnings).toContain("will restart");
  expect((await inspect(sandbox, "stubborn")).extra.kept).toBe("no");
});

test("a key that is dropped at creation restarts nothing", async () => {
  const { apply } = await machine("born");
  const settings = { extra_config: { numvcpus: "4" } };
  expect((await apply(settings)).warnings).toContain('extra_config["numvcpus"] is not as planned');
  await apply(settings);
  expect(await sandbox.powerHistory("born")).toEqual(["powerOn"]);
});

test("what the server spells its own way is no change", async () => {
  const { plan, apply } = await machine("spelled");
  const settings = {
    extra_config: { "isolation.tools.copy.disable": "false" },
    card: { use_static_mac: true, mac_address: "00:50:56:0A:BC:DE" },
  };
  expect((await apply(settings)).warnings).toBe("");
  const { extra, macs } = await inspect(sandbox, "spelled");
  expect([extra["isolation.tools.copy.disable"], macs]).toEqual(["FALSE", ["00:50:56:0a:bc:de"]]);
  expect((await plan(settings)).action).toBe("no-op");
});
