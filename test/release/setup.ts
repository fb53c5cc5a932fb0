import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { ROOT } from "../../tools/bundle.ts";

/** Takes the release in the folder RELEASE, or else builds a quick one for this machine. */
export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), "holdfast-released-"));
  const release = resolve(process.env.RELEASE ?? join(scratch, "release"));
  if (!process.env.RELEASE) {
    const args = ["--import=tsx", "tools/release/main.ts", "--quick", "--platform", PLATFORM, "--out", release];
    execFileSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" });
  }
  const name = `holdfast_${manifest.version}_${PLATFORM}`;
  execFileSync("tar", ["xzf", join(release, `${name}.tar.gz`), "-C", scratch]);
  provide("release", release);
  provide("command", join(scratch, name, "holdfast"));
  return () => rmSync(scratch, { recursive: true });
}
