// Plays Terraform core's part for one VM, against the provider in this process. It has the methods of `CliDriver`.
import { isDeepStrictEqual } from "node:util";
import { decodeValue, encodeValue } from "../../src/plugin/codec.ts";
import { createServer } from "../../src/provider.ts";
import { typeOf } from "../../src/schema/fields.ts";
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

  /** Plans `vm`, or with null its destruction, and saves the plan. */
  async plan(vm, { importId } = {}) {
    const command = new Command(this.provider ?? (await startProvider(this.sandbox)));
    const config = vm && fullConfig(fields, vm);
    this.#saved = undefined;
    return command
      .run(async () => {
        if (config) await command.ask("validateResource", config);
        const found = importId ? await command.ask("import", importId) : await this.#load(command);
        const prior = found.state ? await command.ask("refresh", found) : found;
        const { action, planned, changes } = await this.#decide(command, config, prior);
        this.#saved = { action, config, prior, planned };
        const announced = command.warnings.some((text) => text.includes("will restart"));
        if (announced !== (planned?.reboot_required === true)) throw new Error("reboot_required has no warning.");
        return { action, changes };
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

  async #decide(command, config, prior) {
    if (!config && !prior.state) return { action: "no-op" };
    const before = config && this.#stored?.tainted ? null : prior.state;
    const reply = await command.plan(config, overTheWire(before), prior.private);
    if (!config) return { action: "delete" };
    if (!before) return { action: prior.state ? "replace" : "create", planned: reply.state };
    if (isDeepStrictEqual(reply.state, before)) return { action: "no-op", planned: before };
    const changes = Object.keys(fields).filter((name) => !isDeepStrictEqual(reply.state[name], before[name]));
    if (reply.requiresReplace.length === 0) return { action: "update", planned: reply.state, changes };
    return { action: "replace", planned: (await command.plan(config, null, reply.private)).state, changes };
  }

  async #apply(command) {
    const { action, config, prior, planned } = this.#saved;
    const tainted = this.#stored?.tainted;
    this.#store(prior, tainted);
    if (action === "delete" || action === "replace") {
      const reply = await command.call("apply", {
        config: null,
        planned: null,
        prior: prior.state,
        private: prior.private,
      });
      if (reply.state || command.errors.length === 0) this.#store(reply, tainted);
      command.stopOnError();
    }
    if (action === "delete" || action === "no-op") return;

    const before = action === "update" ? prior : { state: null, private: NO_PRIVATE };
    const final = await command.plan(config, overTheWire(before.state), before.private);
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
