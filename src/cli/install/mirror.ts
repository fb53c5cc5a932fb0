import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { dataDirectory } from "../configuration/files.ts";
import { ADDRESSES } from "./addresses.ts";
import { ENGINE_FILE, LAUNCHER, LOADER, LOADER_FILE, PLUGIN_FILE } from "./launcher.ts";

/** Where both CLIs look for providers without being told to. */
export const PROJECT_MIRROR = join("terraform.d", "plugins");

const PLATFORMS = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"];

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
        return { directory, version, ours: existsSync(join(directory, LOADER_FILE)) };
      }),
    ),
  );
}

/** Our packages in this project. The links that `init` made come first: once dangling, they cannot be recognised. */
export function projectPackages(): Package[] {
  return [join(dataDirectory(), "providers"), PROJECT_MIRROR].flatMap(findPackages).filter(({ ours }) => ours);
}

/** Installs the provider that was built in `built` under every address and platform. Another provider's files are never overwritten. */
export function fillMirror(mirror: string, built: string, version: string): void {
  const foreign = findPackages(mirror).find((found) => found.version === version && !found.ours);
  if (foreign) {
    throw new Error(`${foreign.directory} holds another provider. Move it away, or choose another --as-version.`);
  }
  const files = [PLUGIN_FILE, ENGINE_FILE].map((name) => ({ name, code: readFileSync(join(built, name)) }));
  for (const address of ADDRESSES) {
    for (const platform of PLATFORMS) {
      const directory = join(mirror, address, version, platform);
      const launcher = join(directory, `terraform-provider-vsphere_v${version}`);
      mkdirSync(directory, { recursive: true });
      writeFileSync(join(directory, LOADER_FILE), LOADER);
      for (const { name, code } of files) writeFileSync(join(directory, name), code);
      writeFileSync(launcher, LAUNCHER);
      chmodSync(launcher, 0o755);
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
