import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { providePrograms } from "./programs.ts";

providePrograms("go");
const cwd = join(ROOT, "sandbox");
const gofmt = join(execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim(), "bin", "gofmt");
const unformatted = execFileSync(gofmt, ["-l", "."], { cwd, encoding: "utf8" });
if (unformatted) console.error(`Run gofmt -w on these files in sandbox/:\n${unformatted}`);

// With the sandbox's own build flag, so that the two share Go's build cache.
const passes = (command: string): boolean =>
  spawnSync("go", [command, "-trimpath", "./..."], { cwd, stdio: "inherit" }).status === 0;
process.exitCode = !unformatted && passes("vet") && passes("test") ? 0 : 1;
