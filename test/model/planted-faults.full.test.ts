// Breaks a rule of the apply on purpose, to show that the model test notices the loss and that the gate prevents it.
import { afterEach, describe, expect, test, vi } from "vitest";
import { Gate } from "../../src/resources/gate/gate.ts";
import { goalOf } from "../../src/resources/vm/apply/goal.ts";
import { spareDisks } from "../../src/resources/vm/parts/disks/ownership.ts";
import { InProcessDriver } from "../support/driver.ts";
import { runSequences } from "./sequences.ts";

vi.mock("../../src/resources/vm/parts/disks/ownership.ts", { spy: true });
vi.mock("../../src/resources/vm/apply/goal.ts", { spy: true });
afterEach(() => {
  vi.resetAllMocks();
  vi.restoreAllMocks();
});

const breaks = {
  "spares no disk in a destroy": () => spareDisks.mockResolvedValue({ disksOf: () => [], reportKept() {} }),
  "takes any edit to ask for a shutdown": () =>
    goalOf.mockImplementation(({ prior }) => ({ template: false, power: prior ? "off" : null })),
};

async function firstFailure() {
  const open = (sandbox) => new InProcessDriver(sandbox);
  return (await runSequences({ open, seed: 1, numRuns: 40, endOnFailure: true }).catch((error) => error)).cause.message;
}

describe.each(Object.keys(breaks))("an apply that %s", (name) => {
  test("fails the model test with a loss when the gate is off", async () => {
    breaks[name]();
    vi.spyOn(Gate.prototype, "admit").mockResolvedValue();
    expect(await firstFailure()).toMatch(/^(unplanned calls|lost files)/);
  });

  test("ends in an error, which the judge finds harmless, when it is on", async () => {
    breaks[name]();
    expect(await firstFailure()).toMatch(/This would (delete|stop) .* so that nothing is lost/);
  });
});
