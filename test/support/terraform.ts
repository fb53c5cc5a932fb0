import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { scratchDirectory, start } from "./processes.ts";
import { withResident } from "./residents.ts";

export const clis = ["terraform", "tofu"];

const PRELUDE = readFileSync(new URL("../incumbent/cases/prelude.tf", import.meta.url), "utf8");
const REQUIREMENTS = PRELUDE.slice(0, PRELUDE.indexOf("data "));
const NAMES_A_LOOKUP =
  /data\.vsphere_(datacenter\.dc|compute_cluster\.cluster|datastore\.ds|network\.net|virtual_machine\.template)\b/;
/** With one thread, Go spends no time looking for work. Resources are still applied side by side. */
const CLI_SETTINGS = { TF_CLI_ARGS: "-no-color", GOMAXPROCS: "1" };

/**
 * A working directory whose provider talks to `sandbox`. It needs no `init` unless it calls a module.
 * Its prelude has the ids `local.sandbox.{datacenter,cluster,pool,datastore,networks[0..2],template}`. The data sources
 * `dc`, `cluster`, `ds`, `net[0..2]` and `template` double the cost of a command, so they join it once a file names one.
 * Without a prelude, only `required_providers` is written. A variable that `env` sets to undefined is removed.
 *
 * The CLI attaches to a provider that is already running, which is several times cheaper. It launches the installed
 * one instead with `launch`, `env` or `mirror`, in `start`, and when HOLDFAST_TEST_LAUNCH or HOLDFAST_TEST_RELEASE is set.
 */
export async function workspace(sandbox, { cli = "terraform", env, prelude = true, mirror, launch } = {}) {
  const tf = new Workspace(cli, { ...sandbox?.env, ...env }, mirror ?? inject("mirror"));
  tf.launches =
    launch ?? Boolean(env || mirror || process.env.HOLDFAST_TEST_LAUNCH || process.env.HOLDFAST_TEST_RELEASE);
  tf.file("prelude.tf", REQUIREMENTS);
  if (prelude) tf.file("sandbox.tf.json", JSON.stringify({ locals: { sandbox: await sandbox.ids() } }));
  tf.offersLookups = prelude;
  return tf;
}

class Workspace {
  dir = scratchDirectory();

  constructor(cli, env, mirror) {
    this.cli = cli;
    this.file("cli.tfrc", `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
    this.env = { ...cleanEnvironment(), TF_CLI_CONFIG_FILE: join(this.dir, "cli.tfrc"), TF_INPUT: "0", ...env };

    // What `init` would leave behind, without the cost of running it.
    const addresses = ADDRESSES.filter((address) => address.includes(cli === "tofu" ? "opentofu" : "terraform"));
    const locks = addresses.map((address) => `provider "${address}" {\n  version = "${manifest.version}"\n}\n`);
    this.file(".terraform.lock.hcl", locks.join(""));
    for (const address of addresses) {
      const link = join(this.dir, ".terraform/providers", address, manifest.version, PLATFORM);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(mirror, address, manifest.version, PLATFORM), link);
    }
  }

  /** Replaces the configuration. */
  write(hcl) {
    this.file("main.tf", hcl);
  }

  /** Writes a file into the working directory, and returns its path. */
  file(name, content) {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    if (this.offersLookups && name.endsWith(".tf") && NAMES_A_LOOKUP.test(content)) this.declareLookups();
    return path;
  }

  /** Adds the data sources to the prelude, whether or not anything names them. */
  declareLookups() {
    this.offersLookups = false;
    this.file("prelude.tf", PRELUDE);
  }

  /** Starts the CLI in its own process group; see `start` for what the child offers. */
  start(...args) {
    return this.#start(args, {});
  }

  #start(args, env) {
    return start(this.cli, args, { cwd: this.dir, env: { ...CLI_SETTINGS, ...this.env, ...env } });
  }

  /** Resolves to `{ code, stdout, stderr, output }`, whatever the exit code. */
  run(...args) {
    if (this.launches || args[0] === "init") return this.start(...args).done;
    return withResident(this.dir, this.env, (env) => this.#start(args, env).done);
  }

  /**
   * Resolves to `{ code, output, diagnostics, warnings, errors }`. Diagnostics are the CLI's own objects
   * (`severity`, `summary`, `detail`, `address`, `snippet.code`); warnings and errors are "summary: detail" texts.
   */
  async tryApply(hcl, ...flags) {
    if (hcl !== undefined) this.write(hcl);
    return readEvents(await this.run("apply", "-json", "-auto-approve", ...flags));
  }

  /** Like `tryApply`, but throws with the output on failure. */
  async apply(hcl, ...flags) {
    const result = await this.tryApply(hcl, ...flags);
    if (result.code !== 0) throw new Error(`${this.cli} apply ${flags.join(" ")} failed:\n${result.output}`);
    return result;
  }

  destroy(...flags) {
    return this.apply(undefined, "-destroy", ...flags);
  }

  /**
   * Resolves to what `tryApply` does, and `changes`: address → `{ actions, before, after, afterUnknown,
   * replacePaths }`. A resource that is neither changed nor imported has no entry. The plan is saved as `tfplan`.
   */
  async plan(hcl, ...flags) {
    if (hcl !== undefined) this.write(hcl);
    const result = readEvents(await this.run("plan", "-json", "-out=tfplan", ...flags));
    if (result.code !== 0) return { ...result, changes: {} };
    const shown = await this.run("show", "-json", "tfplan");
    if (shown.code !== 0) throw new Error(`${this.cli} show failed:\n${shown.output}`);
    const changes = {};
    for (const { address, change } of JSON.parse(shown.stdout).resource_changes ?? []) {
      const { actions, before, after, after_unknown: afterUnknown, replace_paths: replacePaths, importing } = change;
      if (importing || actions[0] !== "no-op")
        changes[address] = { actions, before, after, afterUnknown, replacePaths };
    }
    return { ...result, changes };
  }

  /** Fails, showing the plan, unless the plan is empty. */
  async expectSettled() {
    const { code, output } = await this.run("plan", "-detailed-exitcode");
    if (code !== 0) throw new Error(`Expected ${this.cli} to plan no changes:\n${output}`);
  }

  stateFile() {
    return JSON.parse(readFileSync(join(this.dir, "terraform.tfstate"), "utf8"));
  }

  /** The stored attributes of a resource or data source, or undefined if there is none at that address. */
  state(address) {
    return instancesOf(this.stateFile())[address]?.attributes;
  }

  outputs() {
    return Object.fromEntries(Object.entries(this.stateFile().outputs).map(([name, { value }]) => [name, value]));
  }
}

/** The instances in a state file, by address. */
export function instancesOf(state) {
  const entries = state.resources.flatMap(({ module, mode, type, name, instances }) => {
    const address = [module, mode === "data" && "data", type, name].filter(Boolean).join(".");
    return instances.map((instance) => [
      instance.index_key === undefined ? address : `${address}[${JSON.stringify(instance.index_key)}]`,
      instance,
    ]);
  });
  return Object.fromEntries(entries);
}

export function readEvents({ code, stdout, stderr }) {
  const lines = stdout.split("\n").filter(Boolean);
  const events = lines.map((line) => (line.startsWith("{") ? JSON.parse(line) : { "@message": line }));
  const diagnostics = events.flatMap((event) => event.diagnostic ?? []);
  const texts = (severity) =>
    diagnostics.filter((found) => found.severity === severity).map(({ summary, detail }) => `${summary}: ${detail}`);
  const messages = events.flatMap(({ "@message": message, diagnostic }) => [
    message,
    diagnostic?.snippet?.code,
    diagnostic?.detail,
  ]);
  const output = [...messages, stderr].filter(Boolean).join("\n");
  return { code, output, diagnostics, warnings: texts("warning"), errors: texts("error") };
}
