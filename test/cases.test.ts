import { test } from "vitest";
import { createServer } from "../src/provider.ts";
import { runCase, unservedTypes } from "./support/case-runner.ts";
import { cases } from "./support/incumbent.ts";
import { clis } from "./support/terraform.ts";

const server = createServer(() => {});

for (const recorded of cases) {
  const unserved = unservedTypes(recorded, server);
  if (unserved.length > 0) {
    test.skip(`${recorded.name} needs ${unserved.join(", ")}`);
    continue;
  }
  for (const cli of recorded.name.startsWith("vm-") ? clis : ["terraform"]) {
    test.concurrent(`${recorded.name} under ${cli}`, () => runCase(recorded, { cli }));
  }
}
