// Manages one resource of any type, given as an object of arguments: in this process, or through a real CLI.
import { statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { decodeValue, encodeValue } from "../../src/plugin/codec.ts";
import { typeOf } from "../../src/schema/fields.ts";
import { mapRecord } from "../../src/schema/records.ts";
import { CliDriver } from "./cli-driver.ts";
import { brokenPromises, fullConfig } from "./core-checks.ts";
import { startProvider } from "./driver.ts";
import { startRelay } from "./relay.ts";
import { workspace } from "./terraform.ts";

const NOTHING = { state: null, private: new Uint8Array() };

/** To core, a set has no order. */
function sorted(type, value) {
  if (typeof value !== "object" || value === null) return value;
  const [kind, inner] = type;
  if (!Array.isArray(value))
    return mapRecord(value, (part, name) => sorted(kind === "object" ? inner[name] : inner, part));
  const elements = value.map((element) => sorted(inner, element));
  return kind === "set" ? elements.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b))) : elements;
}

function isSameState(fields, a, b) {
  return isDeepStrictEqual(a, b) || isDeepStrictEqual(sorted(typeOf(fields), a), sorted(typeOf(fields), b));
}

export class ResourceCliDriver extends CliDriver {
  static async open(sandbox, type) {
    return Object.assign(new ResourceCliDriver(), { type, tf: await workspace(sandbox, { prelude: false }) });
  }

  configure(it, { importId } = {}) {
    const resource = it ? { [this.type]: { it } } : undefined;
    const imports = importId && [{ to: `${this.type}.it`, id: importId }];
    this.tf.file("main.tf.json", JSON.stringify({ resource, import: imports }));
    return this.tf;
  }

  state() {
    // A CLI that is killed before its first write leaves an empty file.
    const written = statSync(join(this.tf.dir, "terraform.tfstate"), { throwIfNoEntry: false })?.size;
    return written ? this.tf.state(`${this.type}.it`) : undefined;
  }
}

/** Plays core's part. It has the methods of `ResourceCliDriver`. */
export class ResourceDriver {
  #stored = NOTHING;
  #saved;

  /** With `provider`, every command shares that one and its login. Otherwise each starts its own, as in a CLI. */
  constructor(sandbox, type, provider) {
    this.sandbox = sandbox;
    this.type = type;
    this.provider = provider;
  }

  state() {
    return this.#stored.state ?? undefined;
  }

  /** As a spell with another provider does. */
  loseNotes() {
    this.#stored = { ...this.#stored, private: NOTHING.private };
  }

  plan(wanted, { importId, refresh = true } = {}) {
    return this.#command(this.sandbox, async (ask, { fields, version }) => {
      const config = wanted && fullConfig(fields, wanted);
      const { state, tainted } = this.#stored;
      if (state) await ask("upgrade", version, JSON.stringify(state));
      const found = importId ? await ask("import", importId) : this.#stored;
      const prior = !found.state ? NOTHING : refresh ? await ask("refresh", found) : found;
      const before = config && tainted ? null : prior.state;
      let reply = config || before ? await ask("plan", { config, prior: before, private: prior.private }) : NOTHING;
      let action = !config ? "delete" : before ? "update" : prior.state ? "replace" : "create";
      if (isSameState(fields, reply.state, before)) action = "no-op";
      else if (reply.requiresReplace.length > 0) {
        action = "replace";
        reply = await ask("plan", { config, prior: null, private: reply.private });
      }
      this.#saved = { action, config, prior: { ...prior, tainted: tainted && !!prior.state }, private: reply.private };
      return { action };
    });
  }

  apply() {
    return this.#command(this.sandbox, (ask) => this.#apply(ask));
  }

  /** After `kill()` the provider reaches nothing, and its reply is discarded. */
  async startApply() {
    const relay = await startRelay(this.sandbox);
    const life = { killed: false };
    const server = { ...this.sandbox, server: relay.server };
    const done = this.#command(server, (ask) => this.#apply(ask, life)).finally(relay.close);
    const kill = async () => {
      life.killed = true;
      relay.cut();
    };
    return { done, kill };
  }

  async #apply(ask, life = { killed: false }) {
    const { action, config, prior, private: bytes } = this.#saved;
    this.#stored = prior;
    const write = (request) =>
      ask("apply", request, (reply, failed) => {
        if (life.killed || (failed && !reply.state)) return;
        const tainted = failed && (!request.prior || prior.tainted);
        this.#stored = reply.state ? { ...reply, tainted } : NOTHING;
      });
    if (action === "delete" || action === "replace")
      await write({ config: null, planned: null, prior: prior.state, private: bytes });
    if (action === "delete" || action === "no-op") return;
    const before = action === "update" ? prior : NOTHING;
    const final = await ask("plan", { config, prior: before.state, private: before.private });
    const { state } = await write({ config, prior: before.state, planned: final.state, private: final.private });
    expect(brokenPromises(final.state, state)).toEqual([]);
  }

  /** As in core, the first error ends the command. A function among a call's arguments sees the reply first. */
  async #command(server, work) {
    const provider = (server === this.sandbox && this.provider) || (await startProvider(server));
    const schema = provider.resources.get(this.type);
    const wireType = typeOf(schema.fields);
    const said = { errors: [], warnings: [] };
    const ask = async (method, ...args) => {
      const observe = typeof args.at(-1) === "function" ? args.pop() : undefined;
      const raw = await provider[method](this.type, ...args);
      const reply = { ...raw, state: decodeValue(wireType, encodeValue(wireType, raw.state)) };
      for (const { severity, summary, detail } of reply.diagnostics) said[`${severity}s`].push(`${summary}: ${detail}`);
      observe?.(reply, said.errors.length > 0);
      if (said.errors.length > 0) throw said;
      return reply;
    };
    try {
      return { ...(await work(ask, schema)), ...said };
    } catch (error) {
      if (error === said) return said;
      throw error;
    } finally {
      if (provider !== this.provider) await provider.close();
    }
  }
}
