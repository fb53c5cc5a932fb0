/** Writes the run-time table, whose format src/vsphere/table.ts describes. */
import { type Selection, wireName } from "./closure.ts";
import type { Api, Declaration, Member, Service, Version } from "./wheel.ts";

const SERVICES: Record<string, Service> = { vim25: "vim", pbm: "pbm", vsan: "vsan" };

function idOf({ namespace, wire }: Version): string {
  return namespace === "vim25" ? wire : `${namespace}/${wire.replaceAll(" ", "_")}`;
}

export function emitTable(api: Api, selection: Selection): string {
  // A version includes all older ones, so their number orders them.
  const versions = [...api.versions]
    .filter(([, version]) => version.namespace in SERVICES)
    .sort(([, a], [, b]) => a.includes.size - b.includes.size);
  const baseline = api.versions.get("vim.version.version5")?.includes;

  /** Nothing for what every server has; otherwise the oldest public version that has it. */
  function since(name: string): string {
    if (baseline?.has(name)) return "";
    const found = versions.find(([own]) => own === name) ?? versions.find(([, { includes }]) => includes.has(name));
    if (!found) throw new Error(`No public version includes ${name}.`);
    return `@${idOf(found[1])}`;
  }
  function member(owner: string, { name, type, array, secret, version }: Member): string {
    const suffix = `${array ? "[]" : ""}${secret ? "!" : ""}${version === owner ? "" : since(version)}`;
    return `${name}:${wireName(api, selection, type)}${suffix}`;
  }
  function entry(name: string, version: string, second: string, members: Member[]): string {
    return [name, since(version) || "-", second, ...members.map((each) => member(version, each))].join(" ");
  }
  const types = [...selection.types.values()];
  const typeLines = (kind: Declaration["kind"]): string[] =>
    types
      .filter((type) => type.kind === kind)
      .map((type) => entry(type.name, type.version, selection.types.get(type.base)?.name ?? "-", type.members));
  const methodLines = types
    .flatMap((type) => type.methods.map((method) => ({ ...method, name: `${type.service}.${method.name}` })))
    .map(({ name, version, result, parameters }) => entry(name, version, "-", [result, ...parameters]))
    .sort();
  const versionLines = versions.map(([, version]) => {
    const included = versions.filter(([name]) => version.includes.has(name) && !baseline?.has(name));
    return [idOf(version), ...included.map(([, each]) => idOf(each))].join(" ");
  });

  const tables = {
    VERSIONS: versionLines,
    DATA: typeLines("data"),
    MANAGED: typeLines("managed"),
    METHODS: methodLines,
  };
  return Object.entries(tables)
    .map(([name, lines]) => `export const ${name}: string = \`\n${lines.join("\n")}\n\`;\n`)
    .join("\n");
}
