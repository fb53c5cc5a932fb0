/** What can be learned of a configuration without evaluating it. */
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { findBlocks } from "../install/hcl-text.ts";
import { configurationFiles } from "../install/version-pins.ts";

/** An argument whose value only Terraform can work out. */
export const EXPRESSION: unique symbol = Symbol("expression");
export type Arguments = Record<string, unknown>;

export interface Configuration {
  /** The arguments of each `provider "vsphere"` block of the root module, in the order in which they apply. */
  providers: Arguments[];
  /** For each vSphere resource type, the names of the arguments and blocks in use, at any depth. */
  resources: Map<string, Set<string>>;
}

interface Declarations {
  providers: Arguments[];
  resources: { type: string; words: string[] }[];
}

export function readConfiguration(): Configuration {
  const isOverride = (file: string): number => Number(/(^|[/_])override\.\w+(\.json)?$/.test(file));
  const configuration: Configuration = { providers: [], resources: new Map() };
  for (const file of configurationFiles().toSorted((a, b) => isOverride(a) - isOverride(b))) {
    const text = new TextDecoder().decode(readFileSync(file));
    const { providers, resources } = file.endsWith(".json") ? inJson(text, file) : inHcl(text);
    if (dirname(file) === ".") configuration.providers.push(...providers);
    for (const { type, words } of resources) {
      configuration.resources.set(type, new Set([...(configuration.resources.get(type) ?? []), ...words]));
    }
  }
  return configuration;
}

export function inHcl(text: string): Declarations {
  const providers = findBlocks(text, String.raw`provider\s+"?vsphere"?`).map(({ body, end }) => {
    // A heredoc is blank in `body`, so the text itself is asked for it.
    const original = text.slice(end - 1 - body.length, end - 1);
    const nested = findBlocks(body, String.raw`[\w-]+\s*=?`);
    const found = [...body.matchAll(/^[ \t]*([\w-]+)[ \t]*=(.*)/gm)]
      .filter(({ index }) => !nested.some((block) => index > block.start && index < block.end))
      .map(({ 1: name, 2: value = "", index }) => [name, literal(value.trim() || original.slice(index))]);
    return Object.fromEntries(found);
  });
  const resources = findBlocks(text, String.raw`resource\s+"?(vsphere_\w+)"?\s+"?[\w-]+"?`).map(({ label, body }) => ({
    type: label,
    words: [...body.matchAll(/(\w+)"?\s*[={]/g)].map(([, word = ""]) => word),
  }));
  return { providers, resources };
}

function literal(source: string): unknown {
  const heredoc = /^[^=\n]*=\s*<<-?([\w-]+)\r?\n([\s\S]*?\n)[ \t]*\1\r?$/my.exec(source)?.[2];
  if (heredoc !== undefined) return untemplated(heredoc);
  try {
    const value: unknown = JSON.parse(source);
    return typeof value === "string" ? untemplated(value) : value;
  } catch {
    return EXPRESSION;
  }
}

function untemplated(text: string): unknown {
  return /(?<!\$)\$\{|(?<!%)%\{/.test(text) ? EXPRESSION : text.replace(/([$%])\1\{/g, "$1{");
}

export function inJson(text: string, file: string): Declarations {
  let root: unknown;
  try {
    root = JSON.parse(text);
  } catch {
    // The parser's message would quote the file, which may hold a password.
    throw new Error(`${file} is not valid JSON. \`terraform validate\` shows where.`);
  }
  const members = (value: unknown): [string, unknown][] => [value].flat().flatMap((it) => Object.entries(it ?? {}));
  const named = (value: unknown, name: string): unknown[] =>
    members(value).flatMap(([key, member]) => (key === name ? member : []));
  const wordsIn = (value: unknown): string[] =>
    typeof value === "object" ? members(value).flatMap(([key, member]) => [key, ...wordsIn(member)]) : [];
  return {
    providers: named(named(root, "provider"), "vsphere").map((block) =>
      Object.fromEntries(members(block).map(([name, it]) => [name, typeof it === "string" ? untemplated(it) : it])),
    ),
    resources: members(named(root, "resource"))
      .filter(([type]) => type.startsWith("vsphere_"))
      .map(([type, blocks]) => ({ type, words: members(blocks).flatMap(([, body]) => wordsIn(body)) })),
  };
}
