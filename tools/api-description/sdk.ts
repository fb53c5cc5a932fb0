/** Reads the REST services that the stubs of VMware's Automation SDK declare. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unpackWheel } from "../wheels.ts";

export interface Parameter {
  name: string;
  optional: boolean;
  /** string, number, boolean, any, a structure's or an enumeration's name, `[]item` or `{}value`. */
  type: string;
  isId: boolean;
}

export interface Operation {
  service: string;
  name: string;
  parameters: Parameter[];
  method: string;
  /** Without `/api`. It holds the query that selects the operation, unless the stub is of the `/rest` generation. */
  template: string;
  isRestGeneration: boolean;
  inPath: string[];
  inQuery: string[];
  inHeader: string[];
  /** The parameter that is the whole body. */
  body: string | undefined;
  /** The release that added it, if that is later than 6.0. */
  since: string;
  task: "never" | "optional" | "always";
}

export interface Sdk {
  structures: Map<string, Parameter[]>;
  enumerations: Map<string, string[]>;
  operations: Operation[];
}

export function readSdk(): Sdk {
  const sdk: Sdk = { structures: new Map(), enumerations: new Map(), operations: [] };
  for (const folder of [unpackWheel("vmware_vcenter"), unpackWheel("vmware_vapi_common_client")]) {
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
    for (const file of files.filter((name) => name.endsWith("_client.py")).sort()) {
      const source = readFileSync(join(folder, file), "utf8");
      const module = file.slice(0, -".py".length).replaceAll("/", ".");
      readTypes(sdk, source, module);
      const classes = source.split(/^class /m);
      for (const stub of classes.filter((text) => /^_\w+Stub\(/.test(text))) {
        const documented = classes.find((text) => text.startsWith(`${stub.slice(1, stub.indexOf("Stub("))}(`));
        sdk.operations.push(...operationsOf(stub, documented ?? "", module));
      }
    }
  }
  return sdk;
}

function qualified(module: string, name: string): string {
  return `${module.replace(/^com\.vmware\.|_client$/g, "")}.${name}`;
}

const DECLARATION =
  /^( *)(?:class (\w+)\(\w+\):|(\w+)\._set_values\(\{([^}]*)\}|(\w+)\._set_binding_type\(type\.StructType\(\s*'[^']*', \{$([\s\S]*?)^ *\},$)/gm;

function readTypes(sdk: Sdk, source: string, module: string): void {
  const classes: string[] = [];
  for (const [, indent = "", opened, enumeration, values, structure, members] of source.matchAll(DECLARATION)) {
    classes.length = indent.length / 4;
    const name = qualified(module, [...classes, enumeration ?? structure].join("."));
    if (opened) classes.push(opened);
    else if (enumeration) sdk.enumerations.set(name, captures(values, /\('([^']+)'\)/g));
    else sdk.structures.set(name, parametersOf(members ?? "", module));
  }
}

function captures(text: string | undefined, pattern: RegExp): string[] {
  return [...(text ?? "").matchAll(pattern)].map((match) => match[1] ?? "");
}

function parametersOf(python: string, module: string): Parameter[] {
  return [...python.matchAll(/^ *'(\w+)': (type\.OptionalType\()?(type\..*)$/gm)].map(
    ([, name = "", optional, type = ""]) => ({
      name,
      optional: Boolean(optional),
      type: typeOf(type, module),
      isId: type.startsWith("type.IdType"),
    }),
  );
}

const SCALARS: Record<string, string> = {
  Boolean: "boolean",
  Integer: "number",
  Double: "number",
  DynamicStruct: "any",
  Opaque: "any",
  AnyError: "any",
};

function typeOf(python: string, module: string): string {
  const [, kind = "", inner = ""] = /^type\.(\w+)Type\((.*)/.exec(python) ?? [];
  if (kind === "Optional") return typeOf(inner, module);
  if (kind === "List" || kind === "Set") return `[]${typeOf(inner, module)}`;
  if (kind === "Map") return `{}${typeOf(inner.slice(inner.indexOf("), type.") + 3), module)}`;
  if (kind !== "Reference") return SCALARS[kind] ?? "string";
  const [, other, name = ""] = /^(?:__name__|'([^']+)'), '([^']+)'/.exec(inner) ?? [];
  return qualified(other ?? module, name);
}

function operationsOf(stub: string, documented: string, module: string): Operation[] {
  const service = /iface_name='([^']+)'/.exec(stub)?.[1] ?? "";
  const sections = stub.split(/^ +# properties for /m).slice(1);
  return sections.flatMap((section): Operation[] => {
    const part = (pattern: RegExp): string | undefined => pattern.exec(section)?.[1];
    const name = part(/^(\w+)/) ?? "";
    const template = part(/url_template='([^']+)'/);
    if (!template) return [];
    const task = new RegExp(`'${name}(?:\\$task)?': \\{[\\s\\S]*?TaskType\\.(\\w+)`).exec(stub)?.[1];
    const docstring = documented.split(new RegExp(`^    def ${name}(?:_task)?\\(self`, "m"))[1]?.split('"""')[1] ?? "";
    return [
      {
        service,
        name,
        template,
        parameters: parametersOf(part(/'operation-input', \{([\s\S]*?)\}\)\n +\w+_error_dict/) ?? "", module),
        method: part(/http_method='(\w+)'/) ?? "",
        isRestGeneration: !section.includes("dispatch_parameters"),
        inPath: captures(part(/path_variables=\{([^}]*)/), /'(\w+)':/g),
        inQuery: captures(part(/query_parameters=[^{]*\{([^}]*)/), /'(\w+)':/g),
        inHeader: captures(part(/ header_parameters=\{([^}]*)/), /: '(\w+)'/g),
        body: part(/request_body_parameter='(\w+)'/),
        since: /method\s+was\s+added\s+in\s+\**vSphere\s+API\s+([\d.]*\d)/.exec(docstring)?.[1] ?? "",
        task: task === "TASK_ONLY" ? "always" : task === "TASK" ? "optional" : "never",
      },
    ];
  });
}
