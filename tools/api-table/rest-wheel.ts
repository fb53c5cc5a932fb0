/** Reads the REST API's routes, and the privileges that their docstrings state, out of the vmware-vcenter wheel. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unpackWheel } from "../wheels.ts";

export interface RestNeed {
  privilege: string;
  /** The type of the object that it is checked on, and the parameter or attribute that names that object. */
  on?: { kind: string; argument: string };
}

export interface Operation {
  /** Such as "com.vmware.content.library.item". */
  service: string;
  name: string;
  verb: string;
  /** Its variables have the names of the parameters, as in `/content/library/{library_id}`. */
  path: string;
  action: string | undefined;
  needs: RestNeed[];
}

export function readOperations(): Operation[] {
  const folder = join(unpackWheel("vmware_vcenter"), "com/vmware");
  const modules = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((it) => it.endsWith("_client.py"));
  return modules.flatMap((module) => {
    const classes = readFileSync(join(folder, module), "utf8").split(/^class /m);
    // A service's class has the docstrings, and its stub the routes.
    return classes.flatMap((documented) => {
      const stub = classes.find((it) => it.startsWith(`_${/^\w+/.exec(documented)}Stub(`));
      return stub ? operationsOf(documented, stub) : [];
    });
  });
}

function operationsOf(documented: string, stub: string): Operation[] {
  const service = /_VAPI_SERVICE_ID = '(.*)'/.exec(documented)?.[1] ?? "";
  const routes =
    /(\w+)_rest_metadata = \w+\(\s+http_method='(\w+)',\s+url_template='(.*)',[^{]*path_variables={([^}]*)}/g;
  return [...stub.matchAll(routes)].map(([, name = "", verb = "", template = "", variables = ""]) => {
    const parameters = new Map([...variables.matchAll(/'(\w+)': '(\w+)'/g)].map(([, own, inPath]) => [inPath, own]));
    const [path = "", query] = template.split("?");
    const docstring = new RegExp(`def ${name}(?:_task)?\\(self[^]*?"""([^]*?)"""`).exec(documented)?.[1] ?? "";
    return {
      ...{ service, name, verb },
      path: path.replace(/(?<={)\w+(?=})/g, (variable) => parameters.get(variable) ?? variable),
      action: new URLSearchParams(query).get("action") ?? undefined,
      needs: needsIn(docstring.replace(/\s+/g, " ")),
    };
  });
}

function needsIn(docstring: string): RestNeed[] {
  const clauses = /\* (?:Method execution|The resource ``([\w.]+)``(.*?)) requires ((?:``[\w.]+``(?:,| and)? ?)+)/g;
  return [...docstring.matchAll(clauses)].flatMap(([, kind, naming = "", list = ""]) => {
    const argument = /(\w+)`+$/.exec(naming)?.[1];
    const on = kind && argument ? { on: { kind, argument } } : {};
    return (list.match(/\w+\.[\w.]+/g) ?? []).map((privilege) => ({ privilege, ...on }));
  });
}
