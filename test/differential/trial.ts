// One provider's run through a batch of configurations, on a sandbox of its own.
import { readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { mapRecord } from "../../src/schema/records.ts";
import { serveFiles } from "../support/appliance.ts";
import { startLab } from "../support/lab.ts";
import { start } from "../support/processes.ts";
import { instancesOf, readEvents, workspace } from "../support/terraform.ts";
import { bodiesOf } from "./configurations.ts";
import { markOf, seedIn } from "./draft.ts";
import { importIdOf } from "./import-ids.ts";
import { Names } from "./names.ts";
import { siteSetup, writeSiteFiles } from "./site.ts";
import { customizationsIn, survey } from "./survey.ts";
import { serverView, stateView } from "./views.ts";

/** Attaching spares the CLI several launches, and the parsing of the incumbent's log. */
async function withIncumbent(tf, args) {
  const provider = start(resolve(process.env.INCUMBENT), ["-debug"], { cwd: tf.dir, env: tf.env });
  let greeting = "";
  provider.stdout.on("data", (text) => (greeting += text));
  await provider.printed("}}}");
  const [address] = Object.values(JSON.parse(/\{.*\}/.exec(greeting)[0]));
  const providers = JSON.stringify(Object.fromEntries(ADDRESSES.map((name) => [name, address])));
  const env = { ...tf.env, TF_REATTACH_PROVIDERS: providers };
  const result = await start(tf.cli, args, { cwd: tf.dir, env }).done;
  provider.kill("SIGKILL");
  const { stderr } = await provider.done;
  const panic = stderr.split(/^panic: /m)[1];
  return { ...result, crash: panic && `panic: ${panic.split("\n")[0]} at ${/(?<=vsphere\/)\S+\.go:\d+/.exec(panic)}` };
}

const withHoldfast = (tf, args) => tf.run(...args);

/** A working directory with one file for each configuration, so that one that fails can be taken out. */
class Directory {
  static async open(sandbox, run) {
    const tf = await workspace(sandbox, { prelude: false });
    await writeSiteFiles(tf.dir);
    return Object.assign(new Directory(), { tf, run, seeds: new Set() });
  }

  write(seed, json) {
    this.seeds.add(seed);
    this.tf.file(`${markOf(seed)}.tf.json`, json);
  }

  keepInState(keeps, state = this.tf.stateFile()) {
    const resources = state.resources.filter((it) => keeps(Object.keys(instancesOf({ resources: [it] }))[0] ?? ""));
    this.tf.file("terraform.tfstate", JSON.stringify({ ...state, resources }));
  }

  #drop(seed) {
    this.seeds.delete(seed);
    rmSync(join(this.tf.dir, `${markOf(seed)}.tf.json`));
    this.keepInState((address) => seedIn(address) !== seed);
  }

  /** Runs a command until the failures of some configurations no longer stop the others. Returns them, by seed. */
  async command(args) {
    const errors = {};
    for (let finished = false; !finished; ) {
      const result = await this.run(this.tf, [...args(), "-json"]);
      const { diagnostics, output } = readEvents(result);
      const lost = ({ summary }) => /^(Plugin did not respond|Request cancelled|Plugin error)/.test(summary);
      const failures = diagnostics.filter(({ severity }) => severity === "error");
      // After a crash every later resource fails too, so the first of those is the one to blame.
      const erred = (address) => result.stdout.search(`"${address}: \\w+ errored`) >>> 0;
      const crasher = failures.filter(lost).toSorted((a, b) => erred(a.address) - erred(b.address))[0];
      for (const failure of failures.filter((it) => !lost(it) || it === crasher)) {
        const { address, range, summary, detail } = failure;
        const seed = seedIn(`${address} ${range?.filename} ${summary} ${detail}`);
        if (!seed) throw new Error(`No configuration is to blame for this failure:\n${output}`);
        errors[seed] ??= `${address?.replace(/\.cfg.*/, "")}: ${lost(failure) ? result.crash : `${summary} ${detail}`}`;
        if (this.seeds.has(seed)) this.#drop(seed);
      }
      if (result.code !== 0 && failures.length === 0) throw new Error(output);
      const gotPastPlan = /"action":"(create|update|delete)"[^\n]*"type":"apply_start"/.test(result.stdout);
      finished = result.code === 0 || (gotPastPlan && !crasher);
    }
    return errors;
  }

  /** The incumbent's tasks share one property collector, and can hang when several run at once. */
  async apply(targets = () => []) {
    const errors = await this.command(() => ["apply", "-auto-approve", "-parallelism=1", ...targets()]);
    return { errors, states: mapRecord(instancesOf(this.tf.stateFile()), ({ attributes }) => attributes) };
  }

  /** The state as the plan refreshed or imported it, and the arguments that it would change. */
  async plan() {
    const errors = await this.command(() => ["plan", "-out=tfplan"]);
    const shown = JSON.parse((await this.run(this.tf, ["show", "-json", "tfplan"])).stdout);
    const resources = shown.prior_state?.values?.root_module.resources ?? [];
    const changes = (shown.resource_changes ?? []).filter(({ change }) => !/no-op|read/.test(change.actions));
    return {
      errors,
      states: Object.fromEntries(resources.map(({ address, values }) => [address, values])),
      plans: Object.fromEntries(changes.map(({ address, change }) => [address, plannedBy(change)])),
    };
  }
}

function plannedBy({ actions, before, after }) {
  if (String(actions) !== "update") return { [actions.join(" and ")]: true };
  const changed = Object.keys(after).filter((name) => !isDeepStrictEqual(before[name], after[name]));
  return Object.fromEntries(
    changed.map((name) => [name, `${JSON.stringify(before[name])} becomes ${JSON.stringify(after[name])}`]),
  );
}

async function prepare({ sandbox }, directory, configurations) {
  await sandbox.control("useRealKeys");
  for (const step of [...siteSetup, ...configurations.flatMap(({ setup }) => setup)]) {
    if (step.control) await sandbox.control(step.control, step.argument);
    else await sandbox.govc(...step, { cwd: directory.tf.dir });
  }
}

/**
 * Returns what was seen after each stage: `errors` by seed, `states` and `plans` by address, `server` and `customizations`.
 * The incumbent's trial also has `switch`, in which Holdfast plans from the incumbent's state.
 */
export async function runTrial(provider, configurations) {
  const run = provider === "incumbent" ? withIncumbent : withHoldfast;
  const lab = await startLab();
  const main = await Directory.open(lab.sandbox, run);
  const downloads = await serveFiles({ "appliance.ova": readFileSync(join(main.tf.dir, "appliance.ova")) });
  const addresses = { server: lab.sandbox.server, downloads: new URL(downloads.url("")).origin };
  const look = async () => new Names(await survey(lab), addresses);
  const seen = ({ errors, states, plans = {} }, names) => ({
    errors: names.named(errors),
    states: mapRecord(states, (state, address) => stateView(address, state, names)),
    plans: names.named(plans),
  });
  const applied = async (targets) => {
    await lab.sandbox.resetRequests();
    const result = await main.apply(targets);
    const names = await look();
    const customizations = names.named(customizationsIn(await lab.sandbox.requests(), names.survey));
    return { ...result, names, seen: { ...seen(result, names), server: serverView(names), customizations } };
  };

  try {
    await prepare(lab, main, configurations);
    const before = await look();
    main.tf.file("terraform.tfstate", JSON.stringify({ version: 4, serial: 0, resources: [] }));
    for (const { seed, blocks } of configurations) main.write(seed, before.resolved(blocks));
    const { states, names, seen: create } = await applied();
    const refresh = seen(await main.plan(), names);

    /** Plans in a copy of the directory, in which some resources are imported anew. */
    const planCopy = async (runner, idOf) => {
      const copy = await Directory.open(lab.sandbox, runner);
      for (const { seed, blocks } of configurations.filter((it) => main.seeds.has(it.seed))) {
        const imports = Object.keys(bodiesOf(blocks)).map((to) => ({ to, id: idOf(to) }));
        copy.write(seed, before.resolved({ ...blocks, import: imports.filter(({ id }) => id) }));
      }
      copy.keepInState((address) => !idOf(address), main.tf.stateFile());
      return seen(await copy.plan(), names);
    };
    const importId = (address) => importIdOf(address, states[address], names);
    const imported = await planCopy(run, importId);
    imported.states = Object.fromEntries(Object.entries(imported.states).filter(([address]) => importId(address)));
    const switched = provider === "incumbent" ? await planCopy(withHoldfast, () => undefined) : undefined;

    const edits = () => configurations.filter(({ seed, edit }) => edit && main.seeds.has(seed));
    for (const { seed, edit } of edits()) main.write(seed, before.resolved(edit));
    const edited = () => edits().flatMap(({ edit }) => Object.keys(bodiesOf(edit)));
    // With no target at all, the apply would take in what was not edited.
    const targets = () => ["vsphere_tag.none", ...edited()].map((address) => `-target=${address}`);
    const { seen: edit } = await applied(targets);
    return { create, refresh, import: imported, switch: switched, edit };
  } finally {
    await Promise.all([lab.stop(), downloads.close()]);
  }
}
