import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { gateViolations } from "./gate-rules.ts";
import { importViolations } from "./import-rules.ts";

const source = join(ROOT, "src");
const violations = readdirSync(source, { recursive: true, encoding: "utf8" })
  .filter((file) => /(?<!\.test)\.ts$/.test(file))
  .flatMap((file) => {
    const text = readFileSync(join(source, file), "utf8");
    return [...importViolations(file, text), ...gateViolations(file, text)];
  });

for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
