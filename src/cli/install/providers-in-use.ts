/** Which vSphere provider each module of this directory's configuration really gets. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { calledModules, dataDirectory, filesIn, inOverrideOrder } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, valuesAt } from "../configuration/syntax.ts";
import { PLATFORM } from "../release-folder.ts";
import { cliConfigurations } from "./cli-configuration.ts";
import { findBlocks } from "./hcl-text.ts";
import { lockedVersions } from "./lock-file.ts";
import { isOurPackage } from "./mirror.ts";

export interface ProviderInUse {
  /** The names of the calls that lead to each module. The root's is empty. */
  modules: string[];
  /** As in `vmware/vsphere`, with a host only if the configuration gives one. */
  source: string;
  /** Undefined until `init` has installed one. */
  isOurs: boolean | undefined;
  description: string;
}

const DEFAULT_HOST = /^registry\.(terraform\.io|opentofu\.org)\//;
const shortened = (source: string): string => source.toLowerCase().replace(DEFAULT_HOST, "");

export async function providersInUse(): Promise<ProviderInUse[]> {
  const users = new Map<string, string[]>();
  for (const [key, directory] of (await calledModules()).directories) {
    for (const source of await sourcesIn(directory)) users.set(source, [...(users.get(source) ?? []), key]);
  }
  return [...users].map(([source, modules]) => ({ source, modules, ...installedAs(source) }));
}

/** A module that names no source gets HashiCorp's. */
export async function sourcesIn(directory: string): Promise<string[]> {
  const named = new Map<string, string>();
  let isImplied = false;
  for (const { file, text } of inOverrideOrder(filesIn(directory, /vsphere/i))) {
    const root = await parseConfiguration(file, text);
    for (const [name, entry] of entriesIn(valuesAt(root, "terraform", "required_providers")))
      named.set(name, shortened(String(valuesAt(entry, "source")[0] ?? `hashicorp/${name}`)));
    const bodies = ["resource", "data"]
      .flatMap((mode) => entriesIn(valuesAt(root, mode)))
      .flatMap(([type, blocks]) => (type.startsWith("vsphere_") ? entriesIn(blocks) : []));
    isImplied ||= valuesAt(root, "provider", "vsphere").length > 0;
    isImplied ||= bodies.some(([, body]) =>
      /^(\$\{)?vsphere\b/.test(String(valuesAt(body, "provider")[0] ?? "vsphere")),
    );
  }
  if (isImplied && !named.has("vsphere")) named.set("vsphere", "hashicorp/vsphere");
  return [...new Set(named.values())].filter((source) => source.endsWith("/vsphere"));
}

function installedAs(source: string): Pick<ProviderInUse, "isOurs" | "description"> {
  const override = overrideOf(source);
  if (override) return described(isOurPackage(override), `from ${override}, by dev_overrides`);
  const installed = [...lockedVersions()]
    .filter(([address]) => shortened(address) === source)
    .map(([address, version]) => ({ version, path: join(dataDirectory(), "providers", address, version, PLATFORM) }))
    .find(({ path }) => existsSync(path));
  if (!installed) return { isOurs: undefined, description: "not installed yet" };
  return described(isOurPackage(installed.path), `as version ${installed.version}`);
}

function described(isOurs: boolean, detail: string): Pick<ProviderInUse, "isOurs" | "description"> {
  return { isOurs, description: `${isOurs ? "Holdfast" : "another provider"}, ${detail}` };
}

function overrideOf(source: string): string | undefined {
  const pairs = cliConfigurations()
    .flatMap((file) => findBlocks(readFileSync(file, "utf8"), "dev_overrides"))
    .flatMap(({ body }) => [...body.matchAll(/"([^"]+)"\s*=\s*"([^"]+)"/g)]);
  return pairs.find(([, address = ""]) => shortened(address) === source)?.[2]?.replaceAll("\\\\", "\\");
}
