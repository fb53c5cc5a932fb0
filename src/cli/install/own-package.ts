/** The provider that this command comes with: a script for Node in the npm package, an executable in a release. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { PLATFORM, releaseFolder } from "../release-folder.ts";
import { ENGINE_FILE, LAUNCHER, LOADER, LOADER_FILE, PLUGIN_FILE } from "./launcher.ts";
import { contentHash, type Entry } from "./package-files.ts";

export interface OwnPackage {
  /** Those on which the files run. */
  platforms: string[];
  files: Entry[];
  /** A release knows those of every platform and of the npm package. The npm package knows only its own. */
  hashes: string[];
}

/** Beside a release's command: the hashes of each form of the provider. */
export const HASHES_FILE = "hashes.json";

export function ownPackage(): OwnPackage {
  const folder = releaseFolder();
  if (folder) return releasedPackage(folder);
  if (process.platform === "win32") {
    throw new Error("the npm package's provider does not run on Windows. Use the archive for windows_amd64.");
  }
  return npmPackage(fileURLToPath(new URL(".", import.meta.url)));
}

/** `built` is the folder of the bundles. */
export function npmPackage(built: string): OwnPackage {
  const files = [
    { name: `terraform-provider-vsphere_v${manifest.version}`, data: Buffer.from(LAUNCHER), executable: true },
    { name: LOADER_FILE, data: Buffer.from(LOADER) },
    ...[PLUGIN_FILE, ENGINE_FILE].map((name) => ({ name, data: readFileSync(join(built, name)) })),
  ];
  const platforms = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"];
  return { platforms, files, hashes: [contentHash(files)] };
}

export function releasedPackage(folder: string): OwnPackage {
  const provider = join(folder, "provider");
  const files = readdirSync(provider, { recursive: true, encoding: "utf8" })
    // File managers leave files of their own in a folder that they show.
    .filter((name) => !/^(\.|thumbs\.db$|desktop\.ini$)/i.test(basename(name)))
    .filter((name) => statSync(join(provider, name)).isFile())
    .map((name) => ({ name: name.replaceAll("\\", "/"), data: readFileSync(join(provider, name)), executable: true }));
  const hashes: Record<string, string[]> = JSON.parse(readFileSync(join(folder, HASHES_FILE), "utf8"));
  if (!hashes[PLATFORM]?.includes(contentHash(files))) {
    throw new Error(`${provider} is not the released provider for ${PLATFORM}. Unpack that platform's archive again.`);
  }
  return { platforms: [PLATFORM], files, hashes: Object.values(hashes).flat() };
}
