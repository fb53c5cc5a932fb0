// No argument of the VM is ignored, and each costs what the reference says. `samples/index.ts` tells how to add one.
import { expect, test } from "vitest";
import { samples } from "./samples/index.ts";
import { vmArguments } from "./schema.ts";
import { tryArgument } from "./trial.ts";

test("every sample is of an argument", () => {
  const paths = vmArguments.map(({ path }) => path);
  expect(Object.keys(samples).filter((path) => !paths.includes(path))).toEqual([]);
});

for (const argument of vmArguments) {
  const { path, cost } = argument;
  const row = samples[path];
  const sample = typeof row === "object" ? row : { at: row };

  test(`${path} (${cost})`, async () => {
    expect(sample.at ?? sample.steers, `Add a row for ${path} to test/arguments/vm/samples`).toBeDefined();
    await tryArgument(argument, sample);
  });
  if (sample.steers) test(`${path} steers the provider`, sample.steers);
}
