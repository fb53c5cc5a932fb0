import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { importViolations } from "./import-rules.ts";

const source = join(ROOT, "src");
const violations = readdirSync(source, { recursive: true, encoding: "utf8" })
  .filter((file) => /(?<!\.test)\.ts$/.test(file))
  .flatMap((file) => importViolations(file, readFileSync(join(source, file), "utf8")));

for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
