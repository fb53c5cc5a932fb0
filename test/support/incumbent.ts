import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../incumbent", import.meta.url));

/** The schema of vmware/vsphere 2.16.1: `provider`, `resource_schemas` and `data_source_schemas`. */
export const incumbentSchema = JSON.parse(readFileSync(join(ROOT, "schema.json"), "utf8"));

/** Configurations that vmware/vsphere was run on. A step that it completed has the `resources` that it stored. */
export const cases = readdirSync(join(ROOT, "cases"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => loadCase(entry.name));

function loadCase(name) {
  const directory = join(ROOT, "cases", name);
  const read = (file) => (existsSync(join(directory, file)) ? readFileSync(join(directory, file), "utf8") : undefined);
  const steps = [];
  for (let number = 1; read(`${number}.tf`); number++) {
    steps.push({ number, hcl: read(`${number}.tf`), resources: JSON.parse(read(`${number}.state.json`) ?? "null") });
  }
  const setup = (read("setup") ?? "").split("\n").filter(Boolean);
  return {
    name,
    steps,
    esx: read("flags")?.includes("-esx") ?? false,
    files: join(directory, "files"),
    /** What the incumbent took of the sandbox for all steps and the destroy. Undefined if not recorded. */
    privileges: read("privileges")?.split("\n").filter(Boolean),
    privilegesFile: join(directory, "privileges"),
    /** The arguments of each govc command to run first. */
    setup: setup.map((line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""))),
  };
}
