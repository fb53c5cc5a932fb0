/** The files of the configuration in this directory, and of the modules that `init` recorded. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entriesIn, parseConfiguration, valuesAt } from "./syntax.ts";

/** Where `init` keeps modules and providers. */
export function dataDirectory(): string {
  return process.env.TF_DATA_DIR || ".terraform";
}

/** Those that mention vSphere. No other can declare anything of ours, so none other is worth parsing. */
export function vsphereFiles(): { file: string; text: string }[] {
  return [...new Set(recordedModules().values())].flatMap((directory) => filesIn(directory, /vsphere/i));
}

/** The modules that are called, and that `init` has not installed. */
export async function missingModules(): Promise<string[]> {
  const recorded = recordedModules();
  const called: string[] = [];
  for (const [key, directory] of recorded) {
    for (const { file, text } of filesIn(directory, /^\s*module\s|"module"/m)) {
      const names = entriesIn(valuesAt(await parseConfiguration(file, text), "module")).map(([name]) => name);
      called.push(...names.map((name) => (key ? `${key}.${name}` : name)));
    }
  }
  return called.filter((key) => !recorded.has(key));
}

/** An override file counts last. */
export function inOverrideOrder<File extends { file: string }>(files: File[]): File[] {
  const isOverride = ({ file }: File): number => Number(/(^|[/\\_])override\.\w+(\.json)?$/.test(file));
  return files.toSorted((a, b) => isOverride(a) - isOverride(b));
}

export function filesIn(directory: string, mention = /^/): { file: string; text: string }[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && /^[^.].*\.(tf|tofu)(\.json)?$/.test(entry.name))
    .map((entry) => join(directory, entry.name))
    .map((file) => ({ file, text: new TextDecoder().decode(readFileSync(file)) }))
    .filter(({ text }) => mention.test(text));
}

/** Each module's directory, by the names of the calls that lead to it. The root module has none. */
export function recordedModules(): Map<string, string> {
  const record = join(dataDirectory(), "modules", "modules.json");
  const modules: { Key: string; Dir: string }[] = existsSync(record)
    ? JSON.parse(readFileSync(record, "utf8")).Modules
    : [];
  const present = modules.filter(({ Dir }) => existsSync(Dir));
  return new Map([["", "."], ...present.map(({ Key, Dir }) => [Key, Dir] as const)]);
}
