import { vsphereFiles } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, SyntaxProblem, valuesAt } from "../configuration/syntax.ts";
import { isOurSource } from "./addresses.ts";

export interface Pin {
  file: string;
  constraint: string;
}

/** The version constraints on vSphere in this directory's configuration and in the modules that `init` recorded. */
export async function findPins(): Promise<Pin[]> {
  const pins: Pin[] = [];
  // Most files pin nothing, and then the parser need not start.
  for (const { file, text } of vsphereFiles().filter((it) => /version|required_providers/.test(it.text))) {
    try {
      pins.push(...constraintsIn(await parseConfiguration(file, text)).map((constraint) => ({ file, constraint })));
    } catch (error) {
      // `init` comes next, and explains a broken file better.
      if (!(error instanceof SyntaxProblem)) throw error;
    }
  }
  return pins;
}

export function constraintsIn(root: unknown): string[] {
  const requirements = entriesIn(valuesAt(root, "terraform", "required_providers")).flatMap(([name, entry]) => {
    if (!isOurSource(String(valuesAt(entry, "source")[0] ?? name))) return [];
    return typeof entry === "string" ? [entry] : valuesAt(entry, "version");
  });
  const constraints = [...requirements, ...valuesAt(root, "provider", "vsphere", "version")];
  return constraints.filter((constraint) => typeof constraint === "string");
}
