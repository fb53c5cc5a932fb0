// Plays Terraform core's part for one VM, against the provider in this process. It has the methods of `CliDriver`.
import { isDeepStrictEqual } from "node:util";
import { decodeValue, encodeValue } from "../../src/plugin/codec.ts";
import { createServer } from "../../src/provider.ts";
import { mapFields, typeOf } from "../../src/schema/fields.ts";
import { isWhollyKnown } from "../../src/schema/value.ts";
import { brokenPromises, fullConfig, invalidInPlan } from "./core-checks.ts";
import { startRelay } from "./relay.ts";

const TYPE = "vsphere_virtual_machine";
const NO_PRIVATE = new Uint8Array();
const quiet = () => {};
const { fields, version } = createServer(quiet).resources.get(TYPE);
const wireType = typeOf(fields);
const overTheWire = (value) => decodeValue(wireType, encodeValue(wireType, value));

export async function startProvider({ server, user, password }) {
  const provider = createServer(quiet);
  const settings = { vsphere_server: server, user, password, allow_unverified_ssl: true };
  await provider.configure(fullConfig(provider.provider.fields, settings));
  return provider;
}

/** One command's calls to the provider. As in core, the first error ends the command. */
class Command {
  errors = [];
  warnings = [];
  killed = false;

  constructor(provider) {
    this.provider = provider;
  }

  async call(method, ...args) {
    const reply = await this.provider[method](TYPE, ...args);
    if (this.killed) throw this;
    for (const { severity, summary, detail } of reply.diagnostics) this[`${severity}s`].push(`${summary}: ${detail}`);
    return { ...reply, state: overTheWire(reply.state) };
  }

  stopOnError() {
    if (this.errors.length > 0) throw this;
  }

  async ask(method, ...args) {
    const reply = await this.call(method, ...args);
    this.stopOnError();
    return reply;
  }

  async plan(config, prior, bytes) {
    const reply = await this.ask("plan", { config, prior, private: bytes });
    if (config && !reply.keepsOmittedBlocks) refuse("invalid plan", invalidInPlan(fields, config, reply.state, prior));
    return reply;
  }

  async run(work) {
    const result = await work().catch((error) => (error === this ? undefined : Promise.reject(error)));
    return { ...result, errors: this.errors, warnings: this.warnings };
  }
}

function refuse(what, findings) {
  if (findings.length > 0) throw new Error(`Provider produced ${what}:\n${findings.join("\n")}`);
}

/** What core puts in place of an ignored argument: the stored value, without what only the provider may set. */
function asConfigured(field, value) {
  if (field.kind === "attribute") return field.mode === "computed" ? null : value;
  return value.map((element) => mapFields(field.fields, (inner, name) => asConfigured(inner, element[name])));
}

export class InProcessDriver {
  /** `{ json, private, tainted }`, as a state file holds it. */
  #stored;
  #saved;

  /** With `provider`, every command shares that one and its login. Otherwise each starts its own, as in a CLI. */
  constructor(sandbox, provider) {
    this.sandbox = sandbox;
    this.provider = provider;
  }

  state() {
    return this.#stored && JSON.parse(this.#stored.json);
  }

  /** `edit` gets the instance as a state file has it, and returns the one to store, if any. */
  editState(edit) {
    const { json, private: bytes, tainted } = this.#stored;
    const status = tainted ? "tainted" : undefined;
    const it = edit({ attributes: JSON.parse(json), private: Buffer.from(bytes).toString("base64"), status });
    const notes = Buffer.from(it?.private ?? "", "base64");
    this.#stored = it && { json: JSON.stringify(it.attributes), private: notes, tainted: it.status === "tainted" };
  }

  /** Plans `vm`, or with null its destruction, and saves the plan. The options are `import`, `-replace` and `ignore_changes`. */
  async plan(vm, { importId, replace, ignore = [] } = {}) {
    const command = new Command(this.provider ?? (await startProvider(this.sandbox)));
    const config = vm && fullConfig(fields, vm);
    this.#saved = undefined;
    return command
      .run(async () => {
        if (config) await command.ask("validateResource", config);
        const found = importId ? await command.ask("import", importId) : await this.#load(command);
        const prior = found.state ? await command.ask("refresh", found) : found;
        const ignored = ignore.map((name) => [name, asConfigured(fields[name], prior.state[name])]);
        const seen = config && { ...config, ...Object.fromEntries(ignored) };
        const { action, planned, changes, notes } = await this.#decide(command, seen, prior, replace);
        this.#saved = { action, config, seen, prior, planned, notes };
        const announced = command.warnings.some((text) => text.includes("will restart"));
        if (announced !== (planned?.reboot_required === true)) throw new Error("reboot_required has no warning.");
        return { action, changes, effects: planned?.planned_effects ?? [] };
      })
      .finally(() => this.provider ?? command.provider.close());
  }

  /** Applies the saved plan. */
  async apply() {
    const command = new Command(this.provider ?? (await startProvider(this.sandbox)));
    return command.run(() => this.#apply(command)).finally(() => this.provider ?? command.provider.close());
  }

  /** Starts to apply the saved plan. After `kill()` the provider reaches nothing, and its reply is discarded. */
  async startApply() {
    const relay = await startRelay(this.sandbox);
    const command = new Command(await startProvider({ ...this.sandbox, server: relay.server }));
    // The relay keeps its port until the provider has stopped trying it.
    const close = () => command.provider.close().then(relay.close);
    const kill = async () => {
      command.killed = true;
      relay.cut();
      void close();
    };
    return { done: command.run(() => this.#apply(command)).finally(close), kill };
  }

  async #load(command) {
    if (!this.#stored) return { state: null, private: NO_PRIVATE };
    return { state: (await command.ask("upgrade", version, this.#stored.json)).state, private: this.#stored.private };
  }

  #store({ state, private: bytes }, tainted) {
    this.#stored = state ? { json: JSON.stringify(state), private: bytes, tainted } : undefined;
  }

  /** `notes` is the private state that the destroying half gets, which is that of the last plan. */
  async #decide(command, config, prior, replace) {
    if (!config && !prior.state) return { action: "no-op" };
    const before = config && this.#stored?.tainted ? { state: null, private: NO_PRIVATE } : prior;
    const reply = await command.plan(config, overTheWire(before.state), before.private);
    if (!config) return { action: "delete", notes: reply.private };
    if (!before.state)
      return { action: prior.state ? "replace" : "create", planned: reply.state, notes: reply.private };
    const changes = Object.keys(fields).filter((name) => !isDeepStrictEqual(reply.state[name], prior.state[name]));
    if (!replace && reply.requiresReplace.length === 0) {
      if (isDeepStrictEqual(reply.state, prior.state)) return { action: "no-op", planned: prior.state };
      return { action: "update", planned: reply.state, changes };
    }
    // Core drops the warnings of a plan that it does not use.
    command.warnings = command.warnings.filter((text) => !text.includes("will restart"));
    const successor = await command.plan(config, null, reply.private);
    return { action: "replace", planned: successor.state, changes, notes: successor.private };
  }

  async #apply(command) {
    const { action, config, seen, prior, planned, notes } = this.#saved;
    const tainted = this.#stored?.tainted;
    this.#store(prior, tainted);
    if (action === "delete" || action === "replace") {
      const reply = await command.call("apply", {
        config: null,
        planned: null,
        prior: prior.state,
        private: notes,
      });
      if (reply.state || command.errors.length === 0) this.#store(reply, tainted);
      command.stopOnError();
    }
    if (action === "delete" || action === "no-op") return;

    const before = action === "update" ? prior : { state: null, private: NO_PRIVATE };
    const final = await command.plan(seen, overTheWire(before.state), before.private);
    refuse("inconsistent final plan", brokenPromises(planned, final.state));
    if (before.state) refuse("inconsistent final plan", final.requiresReplace);
    const request = { config, prior: before.state, planned: overTheWire(final.state), private: final.private };
    const reply = await command.call("apply", request);
    if (!isWhollyKnown(reply.state)) refuse("invalid result", ["it holds an unknown value"]);
    const failed = command.errors.length > 0;
    if (reply.state || !failed) this.#store(reply, failed && !before.state);
    if (!failed) refuse("inconsistent result after apply", brokenPromises(final.state, reply.state));
  }
}
