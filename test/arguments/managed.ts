// One object under the provider's management, whose every apply must succeed and leave an empty plan.
import { expect } from "vitest";
import { fullConfig } from "../support/core-checks.ts";
import { startProvider } from "../support/driver.ts";
import { ResourceDriver } from "../support/resource-driver.ts";

export class Managed extends ResourceDriver {
  #own;
  /** Every configuration that it was asked to plan, and those that it has reached. */
  configs = [];
  applied = [];

  /** With `remembers`, each plan and its apply get a provider of their own. */
  constructor(sandbox, type, provider, remembers = false) {
    super(sandbox, type, provider);
    this.remembers = remembers;
  }

  async close() {
    await this.#own?.close();
  }

  /** Validates first, as core does. It does not refresh unless asked, since the plan after every apply does. */
  async plan(config, { refresh = false } = {}) {
    if (config) this.configs.push(config);
    if (this.remembers) {
      await this.close();
      this.provider = this.#own = await startProvider(this.sandbox);
    }
    const { fields } = this.provider.resources.get(this.type);
    const reply = config && (await this.provider.validateResource(this.type, fullConfig(fields, config)));
    const said = (severity) =>
      (reply?.diagnostics ?? []).filter((it) => it.severity === severity).map((it) => `${it.summary}: ${it.detail}`);
    expect(said("error"), "validation").toEqual([]);
    const plan = await super.plan(config, { refresh });
    return { ...plan, warnings: [...said("warning"), ...plan.warnings] };
  }

  /** Applies the saved plan of `config`. */
  async settle(config) {
    expect((await this.apply()).errors, "the apply").toEqual([]);
    if (config) this.applied.push(config);
    if (config) expect(await super.plan(config), "the next plan").toMatchObject({ action: "no-op", errors: [] });
  }

  /** Plans and applies `config`, or with null a destroy. Gives the plan. */
  async reach(config) {
    const plan = await this.plan(config);
    expect(plan.errors, "the plan").toEqual([]);
    await this.settle(config);
    return plan;
  }

  /** Whether `config` can be planned and applied. */
  async succeeds(config) {
    return (await this.plan(config)).errors.length === 0 && (await this.apply()).errors.length === 0;
  }
}
