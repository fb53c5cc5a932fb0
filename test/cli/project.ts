import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { COMMAND_BUNDLE } from "../../tools/bundle.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { scratchDirectory, start } from "../support/processes.ts";

export const LOCK = ".terraform.lock.hcl";
export const requiring = (source, version) =>
  `terraform {\n  required_providers {\n    vsphere = { source = "${source}", version = "${version}" }\n  }\n}\n`;

/** A user's directory, with an empty home: no CLI configuration and no `init` yet. */
export function project(files = {}, variables = {}) {
  const cwd = scratchDirectory();
  const env = { ...cleanEnvironment(), HOME: scratchDirectory(), XDG_CONFIG_HOME: undefined, ...variables };
  const write = (name, content) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const run = (command, ...args) => start(command, args, { cwd, env }).done;
  return {
    cwd,
    env,
    write,
    run,
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    list: (name = ".") => readdirSync(join(cwd, name)).sort(),
    holdfast: (...args) => run(process.execPath, COMMAND_BUNDLE, ...args),
    async succeed(command, ...args) {
      const { code, output } = await run(command, ...args);
      expect(code, output).toBe(0);
      return output;
    },
  };
}
