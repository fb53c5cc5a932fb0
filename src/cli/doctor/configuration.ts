/** What can be learned of a configuration without evaluating it. */
import { dirname } from "node:path";
import { inOverrideOrder, vsphereFiles } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, valuesAt } from "../configuration/syntax.ts";
import type { Uses } from "./needs.ts";

/** An argument whose value only Terraform can work out. */
export const EXPRESSION: unique symbol = Symbol("expression");
export type Arguments = Record<string, unknown>;

export interface Configuration {
  /** The arguments of each `provider "vsphere"` block of the root module, in the order in which they apply. */
  providers: Arguments[];
  uses: Uses;
}

const PREFIXES = { resource: "", data: "data.", action: "action." };

export async function readConfiguration(given?: { file: string; text: string }[]): Promise<Configuration> {
  const files = given ?? (await vsphereFiles());
  const providers: Arguments[] = [];
  const uses = new Map<string, unknown[]>();
  const use = (key: string, bodies: unknown[]): void => {
    if (bodies.length > 0) uses.set(key, [...(uses.get(key) ?? []), ...bodies]);
  };
  for (const { file, text } of inOverrideOrder(files)) {
    const root = await parseConfiguration(file, text);
    if (dirname(file) === ".") providers.push(...valuesAt(root, "provider", "vsphere").map(argumentsOf));
    use("provider", valuesAt(root, "provider", "vsphere"));
    // A data source may also stand inside a check.
    const scopes = [root, ...entriesIn(valuesAt(root, "check")).map(([, check]) => check)];
    for (const [keyword, prefix] of Object.entries(PREFIXES)) {
      for (const [type, blocks] of entriesIn(valuesAt(scopes, keyword))) {
        const bodies = entriesIn(blocks).map(([, body]) => (keyword === "action" ? valuesAt(body, "config") : body));
        if (type.startsWith("vsphere_")) use(prefix + type, bodies);
      }
    }
  }
  return { providers, uses };
}

function argumentsOf(block: unknown): Arguments {
  return Object.fromEntries(
    entriesIn(block).map(([name, it]) => [name, typeof it === "string" ? untemplated(it) : it]),
  );
}

function untemplated(text: string): unknown {
  return /(?<!\$)\$\{|(?<!%)%\{/.test(text) ? EXPRESSION : text.replace(/([$%])\1\{/g, "$1{");
}
