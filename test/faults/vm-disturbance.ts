// Disturbs one request of an apply, applies again, and checks where that ends.

import { expect } from "vitest";
import { applyWithFault } from "../support/faulty-apply.ts";
import { converge, expectSettled, MARK } from "../support/lab.ts";
import { scenarios } from "./vm-scenarios.ts";

let named = 0;

/** Every request of the scenario's undisturbed apply, as `{ method, nth }`. */
export async function requestsOf(lab, driver, scenario) {
  let requests = [];
  await runScenario(lab, driver, scenario, async () => {
    await lab.sandbox.resetRequests();
    expect((await driver.apply()).errors).toEqual([]);
    requests = (await lab.sandbox.requests()).map(({ method }) => method);
  });
  // The sandbox tells REST requests by a part of their address.
  const matches = (method, other) => (method.includes(" ") ? other.includes(method) : other === method);
  return requests.map((method, index) => ({
    method,
    nth: requests.slice(0, index + 1).filter((other) => matches(method, other)).length,
  }));
}

/** Resolves to "absorbed", "resumed", "imported", or "missed" if this run made fewer such requests. */
export function sweepPoint(lab, driver, { scenario, ...point }) {
  return runScenario(lab, driver, scenario, async (wanted) => {
    const { sandbox } = lab;
    await sandbox.resetRequests();
    const { reached, errors } = await applyWithFault(sandbox, driver, point);
    if (reached && point.fault === "kill") return resume(lab, driver, wanted);
    expect(errors).toEqual([]);
    return reached ? "absorbed" : "missed";
  });
}

async function resume({ sandbox }, driver, wanted) {
  const clearsMark = ({ body }) => new RegExp(`<key>${MARK}</key><value[^>]*(/>|></value>)`).test(body);
  const unclaimed = wanted && !driver.state() && (await sandbox.requests()).some(clearsMark);
  if (!unclaimed) return converge(driver, wanted).then(() => "resumed");

  // The create did its last act and was not heard, so nothing tells its VM from someone else's.
  const { message } = await converge(driver, wanted).catch((error) => error);
  const [, importId] = /already exists.*import \{.*id = "(.+?)"/s.exec(message) ?? [];
  expect(importId, message).toBeDefined();
  await converge(driver, wanted, { importId });
  return "imported";
}

async function runScenario(lab, driver, scenario, disturbedApply) {
  const name = `swept-${++named}`;
  await scenarios[scenario].prepare?.(lab);
  const [otherVms, otherFiles] = [await lab.sandbox.vms(), await lab.diskFiles()];
  const { wanted, check, spared = [] } = await scenarios[scenario](lab, name, driver);
  expect((await driver.plan(wanted)).errors).toEqual([]);
  const outcome = await disturbedApply(wanted);

  await expectSettled(driver, wanted);
  const vm = await lab.inspect(name);
  const disks = vm?.disks ?? [];
  expect((await lab.sandbox.vms()).sort()).toEqual([...otherVms, ...(wanted ? [name] : [])].sort());
  expect((await lab.diskFiles()).sort()).toEqual([...otherFiles, ...spared, ...disks.map(({ file }) => file)].sort());
  const state = driver.state();
  expect(state?.id).toBe(vm?.uuid);
  if (vm) {
    expect(state.disk.map(({ uuid }) => uuid)).toEqual(disks.map(({ uuid }) => uuid));
    expect(state.network_interface.map((nic) => nic.mac_address)).toEqual(vm.nics.map(({ mac }) => mac));
    expect([vm.power, vm.extraConfig[MARK] || undefined]).toEqual(["poweredOn", undefined]);
    await check(vm);
    await lab.remove(vm);
  }
  return outcome;
}
