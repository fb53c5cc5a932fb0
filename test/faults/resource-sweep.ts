// A fault sweep for any resource type: disturbs one request of an apply, applies again, and checks the server.

import { afterAll, describe, expect, test } from "vitest";
import { applyWithFault, FAULTS } from "../support/faulty-apply.ts";
import { converge, expectSettled, startLab } from "../support/lab.ts";
import { ResourceCliDriver, ResourceDriver } from "../support/resource-driver.ts";
import { sample, titleOf } from "./points.ts";

const { SWEEP_POINTS = "3", SWEEP_CLI_POINTS = "0", SWEEP_ONLY = "", SEED = "1" } = process.env;
const HOURS = 3_600_000;
/** The sandbox keeps every task that it ever ran, and slows down with them. */
const POINTS_PER_SANDBOX = 40;

type Outcome = "absorbed" | "resumed" | "imported" | "missed" | "failed";
type Arguments = Record<string, unknown>;

/**
 * Prepares the server for an object of the given, unique name. `apply` brings the resource to a configuration first.
 * It gives the configuration whose apply is disturbed, null for a destroy, and a `check` of the server once that has
 * settled: that nothing is doubled, lost or left over.
 */
export type Scenario = (setting: {
  lab: Awaited<ReturnType<typeof startLab>>;
  name: string;
  apply(it: Arguments): Promise<Arguments>;
}) => Promise<{ wanted: Arguments | null; check(state: Arguments | undefined): Promise<void> }>;

let named = 0;

/**
 * Declares a test for each scenario, by resource type and title. They share one sandbox. SWEEP_POINTS and
 * SWEEP_CLI_POINTS, a number or "all", say how many points of each run in this process and through a real CLI.
 */
export function sweepResources(scenarios: Record<string, Record<string, Scenario>>): void {
  let current: ReturnType<typeof startLab> | undefined;
  let uses = 0;
  async function nextLab() {
    if (++uses % POINTS_PER_SANDBOX === 0) await (await current)?.stop();
    if (!current || uses % POINTS_PER_SANDBOX === 0) current = startLab();
    return current;
  }
  const lines: string[] = [];
  afterAll(async () => {
    await (await current)?.stop();
    if (process.env.SWEEP_POINTS || process.env.SWEEP_CLI_POINTS) console.log(lines.join("\n"));
  });

  const drivers = [
    { through: "the driver", count: SWEEP_POINTS, open: (sandbox, type) => new ResourceDriver(sandbox, type) },
    { through: "a real CLI", count: SWEEP_CLI_POINTS, open: ResourceCliDriver.open },
  ];
  const rows = Object.entries(scenarios).flatMap(([type, ofType]) =>
    Object.entries(ofType).map(([title, scenario]) => ({ type, title, scenario })),
  );
  describe.each(drivers.filter(({ count }) => count !== "0"))("through $through", ({ through, count, open }) => {
    for (const [index, { type, title, scenario }] of rows.entries()) {
      test(`${type}: ${title}`, { timeout: HOURS }, async () => {
        const first = await nextLab();
        const points = await pointsOf(first, new ResourceDriver(first.sandbox, type), scenario);
        const [outcomes, failures]: [Outcome[], string[]] = [[], []];
        const chosen = sample(points, count, Number(SEED) + index);
        // Timing can miss a whole small sample, so other points stand by.
        for (const [turn, point] of [...chosen, ...points.filter((it) => !chosen.includes(it))].entries()) {
          if (turn >= chosen.length && (turn === 0 || outcomes.some((outcome) => outcome !== "missed"))) break;
          const lab = await nextLab();
          const outcome = await sweepPoint(lab, await open(lab.sandbox, type), scenario, point).catch((error) => {
            failures.push(`${titleOf(point)}: ${error.message} ${JSON.stringify(error.actual) ?? ""}`);
            return "failed" as const;
          });
          outcomes.push(outcome);
        }
        const counts = [...new Set(outcomes)].map((it) => `${outcomes.filter((other) => other === it).length} ${it}`);
        lines.push(`${type}: ${title}, through ${through}: ${outcomes.length} points (${counts.join(", ")})`);
        expect(failures).toEqual([]);
        if (outcomes.length > 2) expect(outcomes.some((outcome) => outcome !== "missed")).toBe(true);
      });
    }
  });
}

/** Each fault at each request of the undisturbed apply. */
async function pointsOf(lab, driver, scenario: Scenario) {
  let requests: string[] = [];
  await runScenario(lab, driver, scenario, async () => {
    expect((await driver.apply()).errors).toEqual([]);
    // The sandbox tells other requests than SOAP's by a part of their address, and ids and names differ in each run.
    const varying = /(id:|urn:|[0-9a-f]{8}-[0-9a-f]{4}-|swept-\d+).*/;
    requests = (await lab.sandbox.requests()).map(({ method }) => method.replace(varying, ""));
  });
  const matches = (method, other) => (method.includes(" ") ? other.includes(method) : other === method);
  return requests
    .flatMap((method, index) => {
      const nth = requests.slice(0, index + 1).filter((other) => matches(method, other)).length;
      return Object.keys(FAULTS).map((fault) => ({ method, nth, fault }));
    })
    .filter((point) => new RegExp(SWEEP_ONLY).test(titleOf(point)));
}

/** How many waits an apply makes depends on timing, so a late one may be missed. */
function sweepPoint(lab, driver, scenario: Scenario, point): Promise<Outcome> {
  return runScenario(lab, driver, scenario, async (wanted) => {
    const { reached, errors } = await applyWithFault(lab.sandbox, driver, point);
    if (reached && (point.fault === "kill" || errors.length > 0)) return resume(driver, wanted);
    expect(errors).toEqual([]);
    return reached ? "absorbed" : "missed";
  });
}

/** Applies again, and follows the advice to import what the disturbed apply made. */
async function resume(driver, wanted): Promise<Outcome> {
  try {
    await converge(driver, wanted);
    return "resumed";
  } catch (error) {
    const [, quoted] = /import block that has id = ("(?:[^"\\]|\\.)*")/.exec(error.message) ?? [];
    if (!quoted) throw error;
    await converge(driver, wanted, { importId: JSON.parse(quoted) });
    return "imported";
  }
}

async function runScenario(lab, driver, scenario: Scenario, disturbedApply) {
  const apply = (it) => converge(driver, it).then(() => driver.state());
  const { wanted, check } = await scenario({ lab, name: `swept-${++named}`, apply });
  expect((await driver.plan(wanted)).errors).toEqual([]);
  await lab.sandbox.resetRequests();
  const outcome = await disturbedApply(wanted);
  await expectSettled(driver, wanted);
  await check(driver.state());
  return outcome;
}
