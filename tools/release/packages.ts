/** The files of a platform's provider package and of its command archive. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { RUNTIME_FILE } from "../../src/cli/install/mirror.ts";
import { HASHES_FILE } from "../../src/cli/install/own-package.ts";
import type { Entry } from "../../src/cli/install/package-files.ts";
import { ROOT } from "../bundle.ts";
import { inFolder } from "./archives.ts";
import { type Bundle, compile } from "./executable.ts";
import { glibcFiles, isLinux } from "./glibc.ts";
import { buildGo, LAUNCHER, SANDBOX } from "./go.ts";
import { thirdPartyNotices } from "./notices.ts";
import { executableName, type PlatformName } from "./platforms.ts";

export const VERSION = manifest.version;

/** For each platform, the hashes by which a lock file knows its zip, and that of the npm package's provider. */
export type Hashes = Partial<Record<PlatformName | "npm", string[]>>;

function program(name: string, platform: PlatformName, data: Buffer): Entry {
  return { name: executableName(name, platform), data, executable: true };
}

export function jsonEntry(name: string, value: unknown): Entry {
  return { name, data: Buffer.from(`${JSON.stringify(value, null, 2)}\n`) };
}

/** The CLIs run the first file whose name begins with `terraform-provider-vsphere`, so only the launcher's does. */
export function providerFiles(bundle: Bundle, platform: PlatformName, experimental: boolean, scratch: string): Entry[] {
  const runtime = join(scratch, executableName(RUNTIME_FILE, platform));
  compile(bundle.path, runtime, platform, experimental);
  return [
    program(`terraform-provider-vsphere_v${VERSION}`, platform, buildGo(LAUNCHER, platform, scratch)),
    program(RUNTIME_FILE, platform, readFileSync(runtime)),
    ...(isLinux(platform) ? glibcFiles(platform) : []),
    ...["LICENSE", "NOTICE"].map((name) => ({ name, data: readFileSync(join(ROOT, name)) })),
    { name: "THIRD-PARTY-NOTICES", data: Buffer.from(thirdPartyNotices(bundle.inputs, platform)) },
  ];
}

export function commandFiles(provider: Entry[], platform: PlatformName, hashes: Hashes, scratch: string): Entry[] {
  return [
    program("holdfast", platform, buildGo(LAUNCHER, platform, scratch)),
    program("holdfast-sandbox", platform, buildGo(SANDBOX, platform, scratch)),
    jsonEntry(HASHES_FILE, hashes),
    ...inFolder("provider", provider),
  ];
}
