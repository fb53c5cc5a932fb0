/** What registries and mirrors want beside the zips. */
import { execFileSync } from "node:child_process";
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { checksums, type Entry } from "../../src/cli/install/package-files.ts";
import { type Hashes, jsonEntry, VERSION } from "./packages.ts";

export const PROVIDER_PREFIX = `terraform-provider-vsphere_${VERSION}`;
export const COMMAND_PREFIX = `holdfast_${VERSION}`;

export const zipName = (platform: string): string => `${PROVIDER_PREFIX}_${platform}.zip`;

export const MANIFEST = jsonEntry(`${PROVIDER_PREFIX}_manifest.json`, {
  version: 1,
  metadata: { protocol_versions: ["6.0"] },
});

/** A binary, detached signature, by a key in GnuPG's keyring. */
export function sign(data: Buffer, key: string): Buffer {
  return execFileSync("gpg", ["--batch", "--no-armor", "--local-user", key, "--detach-sign"], { input: data });
}

/** The list of the files' hashes and, given a key, its signature. */
export function sumsOf(prefix: string, files: Entry[], key: string | undefined): Entry[] {
  const sums = { name: `${prefix}_SHA256SUMS`, data: Buffer.from(checksums(files)) };
  return key ? [sums, { name: `${sums.name}.sig`, data: sign(sums.data, key) }] : [sums];
}

/** The indexes of a network mirror that has the zips at its top, so that every address shares them. */
export function mirrorIndexes(hashes: Hashes): Entry[] {
  const archives = Object.fromEntries(
    Object.entries(hashes).map(([platform, hashes]) => [platform, { url: `../../../${zipName(platform)}`, hashes }]),
  );
  return ADDRESSES.flatMap((address) => [
    jsonEntry(`${address}/index.json`, { versions: { [VERSION]: {} } }),
    jsonEntry(`${address}/${VERSION}.json`, { archives }),
  ]);
}
