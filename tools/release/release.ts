import { join } from "node:path";
import { npmPackage } from "../../src/cli/install/own-package.ts";
import { contentHash, type Entry, sha256 } from "../../src/cli/install/package-files.ts";
import { bundleProvider } from "../bundle.ts";
import { inFolder, type Level, tarGz, zip } from "./archives.ts";
import { bundleExecutable } from "./executable.ts";
import { EXPERIMENTAL_PLATFORM, qualify } from "./experimental.ts";
import { commandFiles, type Hashes, providerFiles } from "./packages.ts";
import type { PlatformName } from "./platforms.ts";
import { COMMAND_PREFIX, MANIFEST, mirrorIndexes, PROVIDER_PREFIX, sumsOf, zipName } from "./publication.ts";

export interface ReleaseOptions {
  platforms: PlatformName[];
  level: Level;
  /** Whether a file may be built with experimental flags, and then has to pass the tests. */
  experimental: boolean;
  /** Names a key in GnuPG's keyring. */
  key?: string;
}

/** Returns every file of a release. */
export async function buildRelease(options: ReleaseOptions, scratch: string): Promise<Entry[]> {
  const { platforms, level, experimental, key } = options;
  const isExperimental = (platform: PlatformName): boolean => experimental && platform === EXPERIMENTAL_PLATFORM;
  const bundle = await bundleExecutable(join(scratch, "holdfast.cjs"));
  const providers = platforms.map((platform) => {
    console.error(`Building the provider for ${platform}`);
    const files = providerFiles(bundle, platform, isExperimental(platform), scratch);
    return { platform, files, archive: { name: zipName(platform), data: Buffer.from(zip(files, level)) } };
  });
  const hashes: Hashes = Object.fromEntries(
    providers.map(({ platform, files, archive }) => [platform, [contentHash(files), `zh:${sha256(archive.data)}`]]),
  );
  await bundleProvider(join(scratch, "npm"));
  const everyHash = { ...hashes, npm: npmPackage(join(scratch, "npm")).hashes };

  const commands: Entry[] = [];
  for (const { platform, files } of providers) {
    console.error(`Building the command for ${platform}`);
    const folder = `${COMMAND_PREFIX}_${platform}`;
    const command = commandFiles(files, platform, everyHash, scratch);
    if (isExperimental(platform)) qualify(command, scratch);
    const [extension, packed] = platform.startsWith("windows")
      ? ["zip", zip(inFolder(folder, command), level)]
      : ["tar.gz", await tarGz(inFolder(folder, command), level)];
    commands.push({ name: `${folder}.${extension}`, data: Buffer.from(packed) });
  }

  const zips = providers.map(({ archive }) => archive);
  return [
    ...zips,
    MANIFEST,
    // The CLIs copy every hash of this list into lock files, so the command's archives have a list of their own.
    ...sumsOf(PROVIDER_PREFIX, [...zips, MANIFEST], key),
    ...commands,
    ...sumsOf(COMMAND_PREFIX, commands, key),
    ...inFolder("mirror", [...zips, ...mirrorIndexes(hashes)]),
  ];
}
