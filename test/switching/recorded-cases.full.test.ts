import { test } from "vitest";
import { cases } from "../support/incumbent.ts";
import { QUICK_CASES, runCase } from "./case-runner.ts";

for (const recorded of cases) {
  const { name } = recorded;
  if (!QUICK_CASES.includes(name)) test.concurrent(name, () => runCase(recorded));
  if (name.startsWith("vm-"))
    test.concurrent(`${name} under tofu, launched`, () => runCase(recorded, { cli: "tofu", launch: true }));
}
