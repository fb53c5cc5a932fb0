import { test } from "vitest";
import { runCase } from "./support/case-runner.ts";
import { cases } from "./support/incumbent.ts";
import { clis } from "./support/terraform.ts";

for (const recorded of cases) {
  for (const cli of recorded.name.startsWith("vm-") ? clis : ["terraform"]) {
    test.concurrent(`${recorded.name} under ${cli}`, () => runCase(recorded, { cli }));
  }
}
