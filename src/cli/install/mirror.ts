import { existsSync, linkSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { dataDirectory } from "../configuration/files.ts";
import { ADDRESSES } from "./addresses.ts";
import { LOADER_FILE } from "./launcher.ts";
import type { OwnPackage } from "./own-package.ts";
import { writeEntries } from "./package-files.ts";

/** Where both CLIs look for providers without being told to. */
export const PROJECT_MIRROR = join("terraform.d", "plugins");

/** Beside the launcher in a released package. */
export const RUNTIME_FILE = "holdfast-runtime";

export function isOurPackage(directory: string): boolean {
  return [LOADER_FILE, RUNTIME_FILE, `${RUNTIME_FILE}.exe`].some((name) => existsSync(join(directory, name)));
}

/** One version of the provider for one address and platform, in a mirror or in `.terraform/providers`. */
export interface Package {
  directory: string;
  version: string;
  ours: boolean;
}

export function findPackages(mirror: string): Package[] {
  return ADDRESSES.flatMap((address) =>
    subdirectories(join(mirror, address)).flatMap((version) =>
      subdirectories(join(mirror, address, version)).map((platform) => {
        const directory = join(mirror, address, version, platform);
        return { directory, version, ours: isOurPackage(directory) };
      }),
    ),
  );
}

/** Zips that someone copied from a release. Holdfast's versions start at 2.100. */
export function packedReleases(mirror: string): string[] {
  return ADDRESSES.map((address) => join(mirror, address))
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []))
    .filter((file) => /-vsphere_2\.\d{3}\.\d+_\w+\.zip$/.test(file));
}

/** Our packages in this project. The links that `init` made come first: once dangling, they cannot be recognised. */
export function projectPackages(): Package[] {
  return [join(dataDirectory(), "providers"), PROJECT_MIRROR].flatMap(findPackages).filter(({ ours }) => ours);
}

/** Where each provider was first written, by file system. Every other copy there is a set of hard links. */
const originals = new WeakMap<OwnPackage, Map<number, string>>();

/** Installs the provider under every address. Another provider's files are never overwritten. */
export function fillMirror(mirror: string, provider: OwnPackage, version: string): void {
  const foreign = findPackages(mirror).find((found) => found.version === version && !found.ours);
  if (foreign) {
    throw new Error(`${foreign.directory} holds another provider. Move it away, or choose another --as-version.`);
  }
  const written = originals.get(provider) ?? new Map<number, string>();
  originals.set(provider, written);
  // The file that marks a package as ours comes first, so that an interrupted install can be repeated.
  const files = provider.files.toSorted((a, b) => +b.name.startsWith("holdfast") - +a.name.startsWith("holdfast"));
  for (const directory of ADDRESSES.flatMap((it) => provider.platforms.map((os) => resolve(mirror, it, version, os)))) {
    // Writing into an earlier install would change whatever shares its files.
    rmSync(directory, { recursive: true, force: true });
    mkdirSync(directory, { recursive: true });
    const { dev } = statSync(directory);
    const original = written.get(dev) ?? directory;
    written.set(dev, original);
    if (original === directory) writeEntries(directory, files);
    for (const { name } of original === directory ? [] : files) {
      mkdirSync(dirname(join(directory, name)), { recursive: true });
      linkSync(join(original, name), join(directory, name));
    }
  }
}

/** Removes a package, and the version, type, namespace and host directories that this leaves empty. */
export function removePackage({ directory }: Package): void {
  rmSync(directory, { recursive: true });
  removeEmpty(dirname(directory), 4);
}

/** Removes up to `levels` directories, from this one upwards, while they are empty. */
export function removeEmpty(directory: string, levels: number): void {
  if (levels === 0 || !existsSync(directory) || readdirSync(directory).length > 0) return;
  rmdirSync(directory);
  removeEmpty(dirname(directory), levels - 1);
}

function subdirectories(directory: string): string[] {
  if (!existsSync(directory)) return [];
  const entries = readdirSync(directory, { withFileTypes: true });
  return entries.filter((entry) => !entry.isFile()).map((entry) => entry.name);
}
