import { posix } from "node:path";

/** What each part of src/ may import besides itself. */
const ALLOWED: Record<string, string[]> = {
  schema: [],
  ovf: [],
  vsphere: [],
  engine: ["schema"],
  plugin: ["engine", "schema"],
  resources: ["engine", "schema", "vsphere", "ovf"],
  provider: ["resources", "engine", "schema", "vsphere"],
  cli: ["provider", "resources", "ovf", "vsphere", "package"],
};

/** `file` is relative to src/. */
export function importViolations(file: string, source: string): string[] {
  const part = partOf(file);
  const allowed = ALLOWED[part];
  if (!allowed) return [`src/${file}: "${part}" has no entry in tools/import-rules.ts`];
  return [...source.matchAll(/\b(?:from|import)\s*\(?"(\.[^"]*)"/g)]
    .map(([, specifier = ""]) => partOf(posix.join(posix.dirname(file), specifier)))
    .filter((target) => target !== part && !allowed.includes(target))
    .map((target) => `src/${file}: ${part} must not import ${target}`);
}

function partOf(path: string): string {
  return /\w+/.exec(path)?.[0] ?? path;
}
