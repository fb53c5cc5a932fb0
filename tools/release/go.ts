import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bundle.ts";
import type { PlatformName } from "./platforms.ts";

/** Another Go fetches this one, and checks it against Go's checksum database. */
export const GO_TOOLCHAIN = "go1.26.8";

export const LAUNCHER = join(ROOT, "tools/release/launcher");
export const SANDBOX = join(ROOT, "sandbox");

/** Runs Go with none of the developer's settings that would change what it builds. */
export function go(cwd: string, platform: PlatformName, ...args: string[]): string {
  const [GOOS, GOARCH] = platform.split("_");
  const fixed = { GOTOOLCHAIN: GO_TOOLCHAIN, CGO_ENABLED: "0", GOWORK: "off", GOFLAGS: "-mod=readonly" };
  const env = { ...process.env, ...fixed, GOOS, GOARCH, GOAMD64: "v1", GOARM64: "v8.0", GOEXPERIMENT: "" };
  return execFileSync("go", args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

/** Builds the program in a folder so that it needs no C library. */
export function buildGo(folder: string, platform: PlatformName, scratch: string): Buffer {
  const outfile = join(scratch, "go-program");
  go(folder, platform, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", outfile, ".");
  return readFileSync(outfile);
}
