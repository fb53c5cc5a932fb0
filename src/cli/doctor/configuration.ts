/** What can be learned of a configuration without evaluating it. */
import { dirname } from "node:path";
import { vsphereFiles } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, valuesAt } from "../configuration/syntax.ts";

/** An argument whose value only Terraform can work out. */
export const EXPRESSION: unique symbol = Symbol("expression");
export type Arguments = Record<string, unknown>;

export interface Configuration {
  /** The arguments of each `provider "vsphere"` block of the root module, in the order in which they apply. */
  providers: Arguments[];
  /** For each vSphere resource type, the dotted paths of the arguments and blocks in use. */
  resources: Map<string, Set<string>>;
}

export async function readConfiguration(files = vsphereFiles()): Promise<Configuration> {
  const isOverride = (file: string): number => Number(/(^|[/_])override\.\w+(\.json)?$/.test(file));
  const { providers, resources }: Configuration = { providers: [], resources: new Map() };
  for (const { file, text } of files.toSorted((a, b) => isOverride(a.file) - isOverride(b.file))) {
    const root = await parseConfiguration(file, text);
    if (dirname(file) === ".") providers.push(...valuesAt(root, "provider", "vsphere").map(argumentsOf));
    for (const [type, blocks] of entriesIn(valuesAt(root, "resource"))) {
      if (!type.startsWith("vsphere_")) continue;
      const paths = entriesIn(blocks).flatMap(([, body]) => pathsIn(body));
      resources.set(type, new Set([...(resources.get(type) ?? []), ...paths]));
    }
  }
  return { providers, resources };
}

function argumentsOf(block: unknown): Arguments {
  return Object.fromEntries(
    entriesIn(block).map(([name, it]) => [name, typeof it === "string" ? untemplated(it) : it]),
  );
}

function untemplated(text: string): unknown {
  return /(?<!\$)\$\{|(?<!%)%\{/.test(text) ? EXPRESSION : text.replace(/([$%])\1\{/g, "$1{");
}

/** A `dynamic` block counts as the block that it makes. A map's keys come too, and match no argument's path. */
function pathsIn(body: unknown): string[] {
  const written = entriesIn(body).filter(([name, value]) => name !== "dynamic" && value !== null);
  const made = entriesIn(valuesAt(body, "dynamic")).map(([name, it]) => [name, valuesAt(it, "content")] as const);
  return [...written, ...made].flatMap(([name, inner]) => [name, ...pathsIn(inner).map((path) => `${name}.${path}`)]);
}
