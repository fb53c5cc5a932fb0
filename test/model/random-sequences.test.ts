// Random sequences of edits and outside changes to one VM. See docs/contributing/fault-tests.md for the variables.
import { test } from "vitest";
import { CliDriver } from "../support/cli-driver.ts";
import { InProcessDriver } from "../support/driver.ts";
import { runSequences } from "./sequences.ts";

const { MODEL_SEQUENCES = "12", MODEL_CLI_SEQUENCES = "1", SEED = "1" } = process.env;
const HOURS = 3_600_000;

const drivers = [
  { through: "the driver", count: MODEL_SEQUENCES, open: (sandbox) => new InProcessDriver(sandbox) },
  { through: "a real CLI", count: MODEL_CLI_SEQUENCES, open: (sandbox) => CliDriver.open(sandbox) },
];

test.for(drivers.filter(({ count }) => count !== "0"))(
  "no sequence hurts the VM, through $through",
  { timeout: 4 * HOURS },
  ({ through, count, open }) => {
    const report = (totals) =>
      process.env.MODEL_SEQUENCES && console.log(`Through ${through}:`, JSON.stringify(totals));
    return runSequences({ open, report, seed: Number(SEED), numRuns: Number(count) });
  },
);
