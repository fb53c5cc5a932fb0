import { dirname } from "node:path";
import { isOverride, vsphereFiles } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, SyntaxProblem, valuesAt } from "../configuration/syntax.ts";
import { isOurSource } from "./addresses.ts";

export interface Pin {
  file: string;
  constraint: string;
}

/** The version constraints on vSphere in this directory's configuration and in its modules. */
export async function findPins(): Promise<Pin[]> {
  let pins: Pin[] = [];
  // Most files pin nothing, and then the parser need not start.
  const files = await vsphereFiles().catch(unlessBroken);
  for (const { file, text } of files.filter((it) => /version|required_providers/.test(it.text))) {
    const root = await parseConfiguration(file, text).catch(unlessBroken);
    if (isOverride(file) && valuesAt(root, "terraform", "required_providers", "vsphere").length > 0)
      pins = pins.filter((pin) => dirname(pin.file) !== dirname(file));
    pins.push(...constraintsIn(root).map((constraint) => ({ file, constraint })));
  }
  return pins;
}

/** `init` comes next, and explains a broken file better. */
export function unlessBroken(error: unknown): never[] {
  if (error instanceof SyntaxProblem) return [];
  throw error;
}

export function constraintsIn(root: unknown): string[] {
  const requirements = entriesIn(valuesAt(root, "terraform", "required_providers")).flatMap(([name, entry]) => {
    if (!isOurSource(String(valuesAt(entry, "source")[0] ?? name))) return [];
    return typeof entry === "string" ? [entry] : valuesAt(entry, "version");
  });
  const constraints = [...requirements, ...valuesAt(root, "provider", "vsphere", "version")];
  return constraints.filter((constraint) => typeof constraint === "string");
}
