import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { fillMirror } from "../../src/cli/install/mirror.ts";
import { npmPackage, releasedPackage } from "../../src/cli/install/own-package.ts";
import { buildSandbox } from "../../src/cli/sandbox-process.ts";
import { bundleCommand, bundleProgram, bundleProvider, DIST } from "../../tools/bundle.ts";
import { providePrograms } from "../../tools/programs.ts";

/** Builds what the end-to-end tests share, in a scratch directory that goes away with everything they put in it. */
export default async function setup({ provide }) {
  providePrograms("go", "terraform", "tofu");
  await Promise.all([bundleProvider(), bundleCommand(), buildSandbox().then(() => buildSandbox("govc"))]);

  // The sandboxes and CLIs are Go programs with small heaps, which by default spend much of their time collecting.
  process.env.GOGC ??= "400";

  const scratch = mkdtempSync(join(tmpdir(), "holdfast-test-"));
  const mirror = join(scratch, "mirror");
  const release = process.env.HOLDFAST_TEST_RELEASE;
  fillMirror(mirror, release ? releasedPackage(release) : npmPackage(DIST), manifest.version);
  const resident = join(scratch, "resident.cjs");
  await bundleProgram('import "./test/support/resident-provider.ts";', resident);
  provide("resident", resident);
  provide("scratch", scratch);
  provide("mirror", mirror);
  return () => rmSync(scratch, { recursive: true, force: true });
}
