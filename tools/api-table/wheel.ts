/** Reads the API declarations out of the pyvmomi wheel. They are parsed as data; no Python runs. */
import { readFileSync } from "node:fs";
import { unpackWheel } from "../wheels.ts";

export type Service = "vim" | "pbm" | "vsan";
const MODULES: Record<string, Service> = { core: "vim", query: "vim", vim: "vim", pbm: "pbm", vsanhealth: "vsan" };

export interface Member {
  name: string;
  /** The dotted name of the type, without brackets. */
  type: string;
  version: string;
  array: boolean;
  optional: boolean;
  secret: boolean;
  /** What it takes to read this property, or to name an object in this parameter. */
  privilege?: string | undefined;
}

export interface Method {
  name: string;
  version: string;
  parameters: Member[];
  result: Member;
  taskResult: Member | undefined;
  /** Undefined where the server decides by the arguments. */
  privilege: string | undefined;
}

export interface Declaration {
  kind: "data" | "managed" | "enum";
  service: Service;
  dotted: string;
  name: string;
  base: string;
  version: string;
  members: Member[];
  methods: Method[];
  values: string[];
}

export interface Version {
  namespace: string;
  wire: string;
  includes: Set<string>;
}

export interface Api {
  /** By dotted name. */
  types: Map<string, Declaration>;
  versions: Map<string, Version>;
}

type RawMember = [name: string, type: string, version: string, flags: string | 0, privilege?: string | null];
type RawResult = [flags: string | 0, string, string];
type RawMethod = [string, name: string, version: string, RawMember[], RawResult, privilege: string | null];
type RawType = [dotted: string, name: string, base: string, version: string, RawMember[] | null, (RawMethod[] | null)?];

export function readWheel(): Api {
  const folder = unpackWheel("pyvmomi");
  const api: Api = { types: new Map(), versions: new Map() };
  for (const [module, service] of Object.entries(MODULES)) {
    const source = readFileSync(`${folder}/pyVmomi/_typeinfo_${module}.py`, "utf8");
    for (const [, call = "", tuple = ""] of source.matchAll(/^(AddVersion\w*|Create\w+)(\(.*\))$/gm)) {
      declare(api, service, call, parseTuple(tuple));
    }
  }
  return api;
}

function parseTuple(python: string): unknown {
  return JSON.parse(
    python
      .replaceAll("(", "[")
      .replaceAll(")", "]")
      .replace(/(?<=[ [])None\b/g, "null")
      .replace(/(?<=[ [])F_\w+( \| F_\w+)*/g, '"$&"')
      .replace(/,\s*]/g, "]"),
  );
}

function declare(api: Api, service: Service, call: string, values: unknown): void {
  if (call === "AddVersion") {
    const [name, namespace, wire] = values as [string, string, string];
    if (!api.versions.has(name)) api.versions.set(name, { namespace, wire, includes: new Set() });
  } else if (call === "AddVersionParent") {
    const [name, parent] = values as [string, string];
    api.versions.get(name)?.includes.add(parent);
  } else if (call === "CreateEnumType") {
    const [dotted, name, version, list] = values as [string, string, string, string[]];
    const empty = { base: "", members: [], methods: [] };
    api.types.set(dotted, { kind: "enum", service, dotted, name, version, values: list, ...empty });
  } else {
    const [dotted, name, base, version, members, methods] = values as RawType;
    api.types.set(dotted, {
      kind: call === "CreateDataType" ? "data" : "managed",
      ...{ service, dotted, name, base, version, values: [] },
      members: (members ?? []).map(member),
      methods: (methods ?? []).map(method),
    });
  }
}

function member([name, type, version, flags, privilege]: RawMember): Member {
  const has = (flag: string): boolean => String(flags).split(" | ").includes(flag);
  return {
    name,
    // A link travels as the key of the object that it points to.
    type: has("F_LINK") ? "string" : type.replace("[]", ""),
    version,
    array: type.endsWith("[]"),
    optional: has("F_OPTIONAL"),
    secret: has("F_SECRET"),
    privilege: privilege ?? undefined,
  };
}

function method([, name, version, parameters, [flags, result, taskResult], privilege]: RawMethod): Method {
  const isTask = result === "vim.Task";
  return {
    name,
    version,
    parameters: parameters.map(member),
    result: member(["returnval", result, version, isTask ? 0 : flags]),
    taskResult: isTask ? member(["result", taskResult, version, flags]) : undefined,
    privilege: privilege ?? undefined,
  };
}
