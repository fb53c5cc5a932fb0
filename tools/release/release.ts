import { join } from "node:path";
import { contentHash, type Entry, inFolder, type Level, sha256, tarGz, zip } from "./archives.ts";
import { bundleExecutable } from "./executable.ts";
import { commandFiles, type Hashes, providerFiles } from "./packages.ts";
import type { PlatformName } from "./platforms.ts";
import { COMMAND_PREFIX, MANIFEST, mirrorIndexes, PROVIDER_PREFIX, sumsOf, zipName } from "./publication.ts";

export interface ReleaseOptions {
  platforms: PlatformName[];
  level: Level;
  /** Names a key in GnuPG's keyring. */
  key?: string;
}

/** Returns every file of a release. */
export async function buildRelease({ platforms, level, key }: ReleaseOptions, scratch: string): Promise<Entry[]> {
  const bundle = await bundleExecutable(join(scratch, "holdfast.cjs"));
  const providers = platforms.map((platform) => {
    console.error(`Building the provider for ${platform}`);
    const files = providerFiles(bundle, platform, [], scratch);
    return { platform, files, archive: { name: zipName(platform), data: Buffer.from(zip(files, level)) } };
  });
  const hashes: Hashes = Object.fromEntries(
    providers.map(({ platform, files, archive }) => [platform, [contentHash(files), `zh:${sha256(archive.data)}`]]),
  );

  const commands: Entry[] = [];
  for (const { platform, files } of providers) {
    console.error(`Building the command for ${platform}`);
    const folder = `${COMMAND_PREFIX}_${platform}`;
    const entries = inFolder(folder, commandFiles(files, platform, hashes, scratch));
    const [extension, packed] = platform.startsWith("windows")
      ? ["zip", zip(entries, level)]
      : ["tar.gz", await tarGz(entries, level)];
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
