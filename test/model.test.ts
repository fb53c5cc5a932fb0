// Random sequences of edits and outside changes to one VM. See docs/reliability.md for the variables.
import fc from "fast-check";
import { onTestFinished, test } from "vitest";
import { CliDriver } from "./support/cli-driver.ts";
import { InProcessDriver, startProvider } from "./support/driver.ts";
import { startLab } from "./support/lab.ts";
import { World } from "./support/model.ts";
import { edits, outsideChanges } from "./support/model-actions.ts";

const { MODEL_SEQUENCES = "20", MODEL_CLI_SEQUENCES = "1", SEED = "1" } = process.env;
const HOURS = 3_600_000;
/** The sandbox keeps every task that it ever ran, and slows down with them. */
const SEQUENCES_PER_SANDBOX = 50;

const moves = (table, maxLength) =>
  fc.array(fc.tuple(fc.noBias(fc.constantFrom(...Object.keys(table))), fc.nat(59)), { maxLength });
const sequences = fc.record({
  start: fc.record({ cloned: fc.boolean(), hotAdd: fc.boolean(), cards: fc.integer({ min: 1, max: 3 }) }),
  steps: fc.array(fc.record({ outside: moves(outsideChanges, 2), edited: moves(edits, 4) }), {
    minLength: 1,
    maxLength: 2,
  }),
});

const drivers = [
  { through: "the driver", count: MODEL_SEQUENCES, open: (lab) => new InProcessDriver(lab.sandbox, lab.provider) },
  { through: "a real CLI", count: MODEL_CLI_SEQUENCES, open: (lab) => CliDriver.open(lab.sandbox) },
];

test.for(drivers.filter(({ count }) => count !== "0"))(
  "no sequence hurts the VM, through $through",
  { timeout: 4 * HOURS },
  async ({ through, count, open }) => {
    let lab = null;
    const done = { sequences: 0, steps: 0, edits: 0, "outside changes": 0 };
    const totals = () => Object.entries(done).map(([what, total]) => `${total} ${what}`);
    const report = () => process.env.MODEL_SEQUENCES && console.log(`Through ${through}: ${totals().join(", ")}`);
    const stop = () => lab?.provider.close().then(lab.stop);
    onTestFinished(stop);

    const property = fc.asyncProperty(sequences, async ({ start, steps }) => {
      if (done.sequences++ % SEQUENCES_PER_SANDBOX === 0) {
        await stop();
        lab = await startLab({ record: false });
        lab.provider = await startProvider(lab.sandbox);
      }
      const world = new World(lab, await open(lab), start);
      await world.create();
      for (const step of steps) {
        await world.step(step);
        done.steps++;
        done.edits += step.edited.length;
        done["outside changes"] += step.outside.length;
      }
      await world.destroy();
      if (done.sequences % 100 === 0) report();
    });
    await fc.assert(property, { seed: Number(SEED), numRuns: Number(count), unbiased: true });
    if (done.sequences % 100 !== 0) report();
  },
);
