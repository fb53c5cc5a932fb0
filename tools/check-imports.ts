import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { gateViolations } from "./gate-rules.ts";
import { circleViolations, importViolations } from "./import-rules.ts";

const source = join(ROOT, "src");
const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) =>
  /(?<!\.test)\.ts$/.test(file),
);
const sources = new Map(files.map((file) => [file, readFileSync(join(source, file), "utf8")]));
const violations = [
  ...[...sources].flatMap(([file, text]) => [...importViolations(file, text), ...gateViolations(file, text)]),
  ...circleViolations(sources),
];

for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
