/** Writes the static types of one service. */
import { type Selection, wireName } from "./closure.ts";
import type { Api, Declaration, Member, Method, Service } from "./wheel.ts";

/** Faults and events have hundreds of subtypes; unions that large slow the compiler and help nobody. */
const MAX_UNION = 100;

const SCALARS: Record<string, string> = {
  ...Object.fromEntries(["byte", "short", "int", "long", "float", "double"].map((name) => [name, "number"])),
  ...Object.fromEntries(["string", "dateTime", "base64Binary", "anyURI"].map((name) => [name, "string"])),
  boolean: "boolean",
  void: "undefined",
  anyType: "AnyValue",
  ManagedObjectReference: "MoRef",
};

export function emitTypes(api: Api, selection: Selection, service: Service): string {
  const imports = new Set<Service>();
  const own = [...selection.types.values()].filter((type) => type.service === service);

  function reference(type: Declaration, prefix = "", suffix = ""): string {
    if (type.service === service) return prefix + type.name + suffix;
    imports.add(type.service);
    return `${type.service}.${prefix}${type.name}${suffix}`;
  }
  function hasUnion(type: Declaration): boolean {
    const count = selection.descendantsOf(type).length;
    return count > 0 && count <= MAX_UNION;
  }
  function typeOf(member: Member): string {
    const type = selection.types.get(member.type);
    const scalar = SCALARS[wireName(api, selection, member.type)];
    const item = scalar ?? (type && reference(type, hasUnion(type) ? "Some" : ""));
    if (!item) throw new Error(`No static type for ${member.type}.`);
    return member.array ? `${item}[]` : item;
  }
  const field = (member: Member): string =>
    member.optional ? `${member.name}?: ${typeOf(member)} | undefined;` : `${member.name}: ${typeOf(member)};`;
  const result = (member: Member): string =>
    member.optional && !member.array && member.type !== "void" ? `${typeOf(member)} | undefined` : typeOf(member);

  function declaration(type: Declaration): string[] {
    if (type.kind === "enum") return [`export type ${type.name} = ${type.values.map((v) => `"${v}"`).join(" | ")};`];
    const suffix = type.kind === "managed" ? "Properties" : "";
    const base = selection.types.get(type.base);
    const head = `export interface ${type.name}${suffix}${base ? ` extends ${reference(base, "", suffix)}` : ""}`;
    const fields = type.members.map(field);
    if (type.kind === "managed") return [`${head} { ${fields.join(" ")} }`];
    const family = [type, ...selection.descendantsOf(type)];
    const tag = family.length > MAX_UNION + 1 ? "string" : family.map(({ name }) => `"${name}"`).join(" | ");
    const lines = [`${head} { ${[`_type?: ${tag};`, ...fields].join(" ")} }`];
    if (hasUnion(type)) lines.push(`export type Some${type.name} = ${family.map((t) => reference(t)).join(" | ")};`);
    return lines;
  }
  function signature(method: Method): string {
    const args = method.parameters.length ? `{ ${method.parameters.map(field).join(" ")} }` : "Record<string, never>";
    const task = method.taskResult ? ` task: ${result(method.taskResult)};` : "";
    return `  ${method.name}: { args: ${args}; result: ${result(method.result)};${task} };`;
  }
  const index = (name: string, lines: string[]): string[] => ["", `export interface ${name} {`, ...lines.sort(), "}"];
  const entries = (kind: Declaration["kind"], suffix: string): string[] =>
    own.filter((type) => type.kind === kind).map(({ name }) => `  ${name}: ${name}${suffix};`);

  const body = [
    ...own.flatMap(declaration),
    ...index("DataTypes", entries("data", "")),
    ...index("ManagedTypes", entries("managed", "Properties")),
    ...index("Methods", own.flatMap((type) => type.methods).map(signature)),
  ];
  return [
    'import type { AnyValue, MoRef } from "../values.ts";',
    ...[...imports].sort().map((other) => `import type * as ${other} from "./${other}.ts";`),
    "",
    "export type { AnyValue, MoRef };",
    ...body,
    "",
  ].join("\n");
}
