import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isOurSource } from "./addresses.ts";
import { findBlocks, quotedSetting } from "./hcl-text.ts";
import { dataDirectory } from "./mirror.ts";

export interface Pin {
  file: string;
  constraint: string;
}

/** The version constraints on vSphere in this directory's configuration and in the modules that `init` recorded. */
export function findPins(): Pin[] {
  return configurationFiles().flatMap((file) =>
    constraintsIn(readFileSync(file, "utf8")).map((constraint) => ({ file, constraint })),
  );
}

export function configurationFiles(): string[] {
  return moduleDirectories().flatMap((directory) =>
    readdirSync(directory, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && /^[^.].*\.(tf|tofu)(\.json)?$/.test(entry.name))
      .map((entry) => join(directory, entry.name)),
  );
}

/** Reads the native syntax and JSON alike: they differ only in quotes and separators here. */
export function constraintsIn(text: string): string[] {
  const requirements = findBlocks(text, String.raw`required_providers(?:"\s*:(?:\s*\[)?)?`).flatMap(({ body }) => [
    quotedSetting(body, "vsphere"),
    ...findBlocks(body, String.raw`([\w-]+)"?\s*[=:]`)
      .filter((entry) => isOurSource(quotedSetting(entry.body, "source") ?? entry.label))
      .map((entry) => quotedSetting(entry.body, "version")),
  ]);
  const providers = findBlocks(text, String.raw`provider\s+"?vsphere"?`);
  const constraints = [...requirements, ...providers.map(({ body }) => quotedSetting(body, "version"))];
  return constraints.filter((constraint) => constraint !== undefined);
}

function moduleDirectories(): string[] {
  const record = join(dataDirectory(), "modules", "modules.json");
  const modules: { Dir: string }[] = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")).Modules : [];
  return [...new Set([".", ...modules.map((module) => module.Dir)])].filter((directory) => existsSync(directory));
}
