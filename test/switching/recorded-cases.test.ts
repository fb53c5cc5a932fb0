import { test } from "vitest";
import { cases } from "../support/incumbent.ts";
import { clis } from "../support/terraform.ts";
import { runCase } from "./case-runner.ts";

for (const recorded of cases) {
  for (const cli of recorded.name.startsWith("vm-") ? clis : ["terraform"]) {
    test.concurrent(`${recorded.name} under ${cli}`, () => runCase(recorded, { cli }));
  }
}
