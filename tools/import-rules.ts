import { posix } from "node:path";
import { circlesIn } from "./import-circles.ts";

/** What each layer of src/ may import besides itself. */
const ALLOWED: Record<string, string[]> = {
  schema: [],
  xml: [],
  ovf: ["xml"],
  vsphere: ["xml"],
  engine: ["schema"],
  plugin: ["engine", "schema"],
  resources: ["engine", "schema", "vsphere", "ovf", "xml"],
  provider: ["resources", "engine", "schema", "vsphere"],
  cli: ["provider", "resources", "ovf", "vsphere", "package"],
};

/** The VM's parts and the code that loops over them meet only in the contract, and in the list. */
const APART: [importer: RegExp, imported: RegExp, remedy: string][] = [
  [
    /^resources\/vm\/(parts|edit)\//,
    /^resources\/vm\/((plan|apply|read)\/|(parts|fields)\.ts)/,
    "A part sees only what it declares in `reads`",
  ],
  [/^resources\/vm\/(plan|apply|read|edit)\//, /^resources\/vm\/parts\//, "Go through a member of `Part`"],
];

/** Type imports count. Paths are relative to src/. */
function importsOf(file: string, source: string): string[] {
  const specifiers = [...source.matchAll(/\b(?:from|import)\s*\(?"(\.[^"]*)"/g)];
  return specifiers.map(([, specifier = ""]) => posix.join(posix.dirname(file), specifier));
}

/** `file` is relative to src/. */
export function importViolations(file: string, source: string): string[] {
  const layer = layerOf(file);
  const allowed = ALLOWED[layer];
  if (!allowed) return [`src/${file}: "${layer}" has no entry in tools/import-rules.ts`];
  return importsOf(file, source).flatMap((target) => {
    const other = layerOf(target);
    if (other !== layer && !allowed.includes(other)) return `src/${file}: ${layer} must not import ${other}`;
    const remedy = APART.find(([importer, imported]) => importer.test(file) && imported.test(target))?.[2];
    return remedy ? `src/${file} must not import src/${target}. ${remedy}.` : [];
  });
}

/** Circles among the files, and among the folders of src/resources. The API's generated types do refer to each other. */
export function circleViolations(sources: ReadonlyMap<string, string>): string[] {
  const circlesAmong = (nodeOf: (file: string) => string | undefined): string[] => {
    const imports = new Map<string, Set<string>>();
    for (const [file, source] of sources) {
      const node = nodeOf(file);
      const others = importsOf(file, source)
        .flatMap((target) => nodeOf(target) ?? [])
        .filter((other) => other !== node);
      if (node) imports.set(node, new Set([...(imports.get(node) ?? []), ...others]));
    }
    return circlesIn(imports).map((circle) => `These import each other: ${circle.join(" > ")}`);
  };
  return [
    ...circlesAmong((file) => (file.includes("/generated/") ? undefined : file)),
    ...circlesAmong((file) => /^resources\/[\w-]+\//.exec(file)?.[0]),
  ];
}

function layerOf(path: string): string {
  return /\w+/.exec(path)?.[0] ?? path;
}
