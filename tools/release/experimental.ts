/** Compiling ahead of time halves the provider's CPU. Bun calls it experimental, so that very file has to pass the tests. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { type Entry, writeEntries } from "../../src/cli/install/package-files.ts";
import { ROOT } from "../bundle.ts";
import type { PlatformName } from "./platforms.ts";

export const EXPERIMENTAL_FLAGS: string[] = ["--aot", "--trim"];

/** The first flag cannot build for another platform, and no test could run there. */
export const EXPERIMENTAL_PLATFORM: PlatformName = "linux_amd64";

/** Each CLI of these runs launches the file. The last fails every request of the VM's applies in turn. */
const RUNS = [
  { args: ["--project=end-to-end", "--project=full"], env: {} },
  { args: ["test/faults/sweep-vm.test.ts"], env: { SWEEP_POINTS: "0", SWEEP_CLI_POINTS: "all" } },
];

/** `command` has the files of a command archive. */
export function qualify(command: Entry[], scratch: string): void {
  const folder = join(scratch, "candidate");
  writeEntries(folder, command);
  for (const { args, env } of RUNS) {
    console.error(`Testing the provider for ${EXPERIMENTAL_PLATFORM}: vitest run ${args.join(" ")}`);
    const { status } = spawnSync(join(ROOT, "node_modules/.bin/vitest"), ["run", ...args], {
      cwd: ROOT,
      env: { ...process.env, ...env, HOLDFAST_TEST_RELEASE: folder },
      stdio: ["ignore", 2, 2],
    });
    if (status !== 0) throw new Error("The tests failed, so nothing was released. --plain builds without those flags.");
  }
}
