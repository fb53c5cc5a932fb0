/** The files of the configuration in this directory, and of the modules that `init` recorded. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Where `init` keeps modules and providers. */
export function dataDirectory(): string {
  return process.env.TF_DATA_DIR || ".terraform";
}

/** Those that mention vSphere. No other can declare anything of ours, so none other is worth parsing. */
export function vsphereFiles(): { file: string; text: string }[] {
  return moduleDirectories()
    .flatMap((directory) =>
      readdirSync(directory, { withFileTypes: true })
        .filter((entry) => !entry.isDirectory() && /^[^.].*\.(tf|tofu)(\.json)?$/.test(entry.name))
        .map((entry) => join(directory, entry.name)),
    )
    .map((file) => ({ file, text: new TextDecoder().decode(readFileSync(file)) }))
    .filter(({ text }) => /vsphere/i.test(text));
}

function moduleDirectories(): string[] {
  const record = join(dataDirectory(), "modules", "modules.json");
  const modules: { Dir: string }[] = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")).Modules : [];
  return [...new Set([".", ...modules.map((module) => module.Dir)])].filter((directory) => existsSync(directory));
}
