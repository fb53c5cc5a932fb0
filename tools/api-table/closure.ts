/** Chooses the part of the API that the roots file reaches. */
import type { Api, Declaration, Member } from "./wheel.ts";

export interface Selection {
  /** By dotted name, in the order of their WSDL names. Managed types hold only the chosen methods. */
  types: Map<string, Declaration>;
  /** Every selected subtype, at any depth. */
  descendantsOf(type: Declaration): Declaration[];
}

/** The two fault bases are built into pyvmomi, so its tables do not declare them. */
function faultBases(): Declaration[] {
  const version = "vmodl.version.version1";
  const common = { kind: "data" as const, service: "vim" as const, version: "vmodl.version.version0" };
  const field = { version, optional: true, secret: false };
  const fault = (name: string, base: string, members: Member[]): Declaration => {
    return { ...common, dotted: `vmodl.${name}`, name, base, members, methods: [], values: [] };
  };
  return [
    fault("MethodFault", "", [
      { ...field, name: "faultCause", type: "vmodl.LocalizedMethodFault", array: false },
      { ...field, name: "faultMessage", type: "vmodl.LocalizableMessage", array: true },
    ]),
    fault("RuntimeFault", "vmodl.MethodFault", []),
    fault("LocalizedMethodFault", "", [
      { ...field, name: "fault", type: "vmodl.MethodFault", array: false, optional: false },
      { ...field, name: "localizedMessage", type: "string", array: false },
    ]),
  ];
}

function membersOf(type: Declaration): Member[] {
  const ofMethods = type.methods.flatMap((method) => [...method.parameters, method.result, method.taskResult ?? []]);
  return [...type.members, ...ofMethods.flat()];
}

/** All types as they are on the wire, where a fault in a field is wrapped together with its message. */
function wireTypes(api: Api): Map<string, Declaration> {
  const all = structuredClone(api.types);
  all.delete("vmodl.DynamicData");
  const isFault = (dotted: string): boolean =>
    /^vmodl\.(Method|Runtime)Fault$/.test(dotted) || (all.has(dotted) && isFault(all.get(dotted)?.base ?? ""));
  for (const member of [...all.values()].flatMap(membersOf)) {
    if (isFault(member.type)) member.type = "vmodl.LocalizedMethodFault";
  }
  for (const type of faultBases()) all.set(type.dotted, type);
  return all;
}

export function select(api: Api, roots: string): Selection {
  const all = wireTypes(api);
  const byName = new Map([...all.values()].map((type) => [type.name, type]));
  const children = new Map<string, Declaration[]>();
  for (const type of all.values()) children.set(type.base, [...(children.get(type.base) ?? []), type]);
  const chosen = new Set<Declaration>();
  const expanded = new Set<Declaration>();

  function include(type: Declaration | undefined): void {
    if (!type || chosen.has(type)) return;
    chosen.add(type);
    include(all.get(type.base));
    for (const member of membersOf(type)) includeWithSubtypes(all.get(member.type));
  }
  function includeWithSubtypes(type: Declaration | undefined): void {
    if (!type || type.kind === "managed" || expanded.has(type)) return;
    expanded.add(type);
    include(type);
    children.get(type.dotted)?.forEach(includeWithSubtypes);
  }
  function named(name: string): Declaration {
    const type = byName.get(name);
    if (!type) throw new Error(`The roots file names ${name}, which the API does not have.`);
    return type;
  }

  const lines = roots.split("\n").filter((line) => line !== "" && !line.startsWith("#"));
  const wanted = new Map<Declaration, string[]>();
  for (const [name = "", ...rest] of lines.map((line) => line.split(" "))) {
    if (name === "+") rest.map(named).forEach(includeWithSubtypes);
    else wanted.set(named(name), rest);
  }
  for (const type of all.values()) {
    const names = wanted.get(type) ?? [];
    if (names.includes("*")) continue;
    type.methods = type.methods.filter((method) => names.includes(method.name));
    const unknown = names.find((name) => !type.methods.some((method) => method.name === name));
    if (unknown) throw new Error(`The roots file names ${unknown}, which ${type.name} does not have.`);
  }
  for (const type of wanted.keys()) include(type);
  // Many fields are declared as strings and take their values from an enum nested in their type.
  for (const type of all.values()) {
    const owner = all.get(type.dotted.replace(/\.\w+$/, ""));
    if (type.kind === "enum" && owner && chosen.has(owner)) include(type);
  }

  const descendantsOf = (type: Declaration): Declaration[] =>
    (children.get(type.dotted) ?? []).filter((child) => chosen.has(child)).flatMap((c) => [c, ...descendantsOf(c)]);
  const sorted = [...chosen].sort((a, b) => (a.name < b.name ? -1 : 1));
  return { types: new Map(sorted.map((type) => [type.dotted, type])), descendantsOf };
}

const PRIMITIVES: Record<string, string> = {
  "vmodl.DateTime": "dateTime",
  "vmodl.Binary": "base64Binary",
  "vmodl.URI": "anyURI",
  "vmodl.TypeName": "string",
  "vmodl.MethodName": "string",
  "vmodl.PropertyPath": "string",
};

/** The name that the WSDL gives to a member's type. */
export function wireName(api: Api, selection: Selection, dotted: string): string {
  if (dotted === "vmodl.ManagedObject" || api.types.get(dotted)?.kind === "managed") return "ManagedObjectReference";
  if (dotted === "vmodl.DynamicData" || dotted === "vmodl.DataObject") return "anyType";
  const name = selection.types.get(dotted)?.name ?? PRIMITIVES[dotted] ?? dotted;
  if (name.includes(".")) throw new Error(`The type ${dotted} is used but not declared.`);
  return name;
}
