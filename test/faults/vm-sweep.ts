// Fails each request of an apply in turn. See docs/contributing/fault-tests.md for the variables.

import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { CliDriver } from "../support/cli-driver.ts";
import { InProcessDriver } from "../support/driver.ts";
import { FAULTS } from "../support/faulty-apply.ts";
import { startLab } from "../support/lab.ts";
import { sample, titleOf } from "./points.ts";
import { requestsOf, sweepPoint } from "./vm-disturbance.ts";
import { scenarios } from "./vm-scenarios.ts";

const {
  SWEEP_POINTS = "2",
  SWEEP_AWKWARD_POINTS = SWEEP_POINTS,
  SWEEP_CLI_POINTS,
  SWEEP_ONLY = "",
  SEED = "1",
} = process.env;
const HOURS = 3_600_000;
/** How many waits an apply makes depends on timing, so a late one may not come. */
const ATTEMPTS = 3;
/** The sandbox keeps every task that it ever ran, and slows down with them. */
const POINTS_PER_SANDBOX = 30;

/** Declares a test for each scenario and driver. `cliPoints` holds unless SWEEP_CLI_POINTS is set. */
export function sweepVms(swept, { cliPoints, onlyAwkward = {} }) {
  const inProcess = (sandbox) => new InProcessDriver(sandbox);
  const drivers = [
    { through: "the driver", count: SWEEP_POINTS, open: inProcess },
    { through: "the driver, on an awkward site", count: SWEEP_AWKWARD_POINTS, open: inProcess, awkward: true },
    { through: "a real CLI", count: SWEEP_CLI_POINTS ?? cliPoints, open: (sandbox) => CliDriver.open(sandbox) },
  ];
  describe.each(drivers.filter(({ count }) => count !== "0"))(
    "through $through",
    ({ through, count, open, awkward }) => {
      const start = () => startLab({ leaseSeconds: 4, ...(awkward && { awkward }) });
      const tally = {};
      afterAll(() => {
        const counts = (outcomes) =>
          [...new Set(outcomes)].map((it) => `${outcomes.filter((o) => o === it).length} ${it}`);
        const rows = Object.entries({ ...tally, total: Object.values(tally).flat() });
        const lines = rows.map(
          ([name, outcomes]) => `  ${name}: ${outcomes.length} points (${counts(outcomes).join(", ")})`,
        );
        if (Number(count) > 2 || count === "all" || SWEEP_CLI_POINTS)
          console.log([`Fault sweep through ${through}`, ...lines].join("\n"));
      });

      test.for(Object.keys({ ...swept, ...(awkward && onlyAwkward) }))(
        "%s",
        { timeout: 4 * HOURS },
        async (scenario) => {
          let lab = await start();
          onTestFinished(() => lab.stop());
          const requests = await requestsOf(lab, new InProcessDriver(lab.sandbox), scenario);
          const points = requests
            .flatMap((request) => Object.keys(FAULTS).map((fault) => ({ scenario, ...request, fault })))
            .filter((point) => new RegExp(SWEEP_ONLY).test(titleOf(point)));

          const failures = [];
          tally[scenario] = [];
          for (const point of sample(points, count, Number(SEED) + Object.keys(scenarios).indexOf(scenario))) {
            let outcome = "missed";
            for (let attempt = 0; attempt < ATTEMPTS && outcome === "missed"; attempt++) {
              outcome = await sweepPoint(lab, await open(lab.sandbox), point).catch((error) => {
                const values = "actual" in error ? `\n${JSON.stringify(error.actual)}` : "";
                failures.push(`${titleOf(point)}: ${error.message}${values}`);
                return "failed";
              });
            }
            if (tally[scenario].push(outcome) % POINTS_PER_SANDBOX > 0) continue;
            await lab.stop();
            lab = await start();
          }
          expect(failures).toEqual([]);
          if (!SWEEP_ONLY && count !== "1") expect(tally[scenario].some((outcome) => outcome !== "missed")).toBe(true);
        },
      );
    },
  );
}
