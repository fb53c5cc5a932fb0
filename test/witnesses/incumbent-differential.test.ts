// Generated configurations go through both providers, and whatever differs must be a row of docs/switching.md.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { bodiesOf, configurationOf } from "../differential/configurations.ts";
import { differencesOf } from "../differential/differences.ts";
import { EXCEPTIONS } from "../differential/exceptions.ts";
import { exceptionFor, explain } from "../differential/report.ts";
import { runTrial } from "../differential/trial.ts";

const FIRST = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const COUNT = Number(process.env.DIFFERENTIAL_COUNT ?? 20);
/** A folder for what each side saw. While mending, the incumbent's side, with the switch, is taken from there. */
const KEEP = process.env.DIFFERENTIAL_KEEP;
/** A larger batch saves launches, but Terraform writes its whole state after each resource. */
const BATCH = 31;

const batches = Array.from({ length: Math.ceil(COUNT / BATCH) }, (_, index) => ({
  first: FIRST + index * BATCH,
  last: FIRST + Math.min((index + 1) * BATCH, COUNT) - 1,
}));
const used = new Set();
const types = new Set();
const counts = {};

test.concurrent.for(batches)("configurations $first to $last", { timeout: 1_800_000 }, async ({ first, last }) => {
  const configurations = Array.from({ length: last - first + 1 }, (_, index) => configurationOf(first + index));
  const file = KEEP && join(KEEP, `${first}-${last}.json`);
  const kept = file && existsSync(file) && JSON.parse(readFileSync(file, "utf8"));
  const isCurrent = kept && JSON.stringify(kept.configurations) === JSON.stringify(configurations);
  const trials = await Promise.all([
    isCurrent ? kept.trials[0] : runTrial("incumbent", configurations),
    runTrial("holdfast", configurations),
  ]);
  if (file) {
    mkdirSync(KEEP, { recursive: true });
    writeFileSync(file, JSON.stringify({ configurations, trials }));
  }

  const { differences, compared } = differencesOf(configurations, ...trials);
  for (const [stage, { length }] of Object.entries(compared)) counts[stage] = (counts[stage] ?? 0) + length;
  for (const { blocks } of compared.create)
    for (const address of Object.keys(bodiesOf(blocks))) types.add(address.replace(/\.cfg.*/, ""));
  for (const difference of differences) used.add(exceptionFor(difference));
  const unlisted = explain(differences.filter((difference) => !exceptionFor(difference)));
  if (unlisted.length > 0) expect.fail(`Mend these, or give each an exception and a row:\n\n${unlisted.join("\n\n")}`);
});

afterAll(() => {
  const unused = EXCEPTIONS.filter((it) => !used.has(it)).map(({ row, subject }) => `\n  ${row}: ${subject}`);
  console.log(`Of ${COUNT} configurations, compared after each stage: ${JSON.stringify(counts)}`);
  console.log(`${types.size} types: ${[...types].sort().join(" ").replaceAll("vsphere_", "")}`);
  console.log(`Exceptions that did not occur; drop those that a long run lists too:${unused.join("") || " none"}`);
});
