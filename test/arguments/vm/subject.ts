// One VM under test: what the provider does to it, and what the server then has.
import { onTestFinished } from "vitest";
import { InProcessDriver } from "../../support/driver.ts";
import { inspect } from "../../support/machines.ts";
import { lab, operator, provider, sandbox } from "./inventory.ts";

let count = 0;

export class Subject {
  driver = new InProcessDriver(sandbox, provider);
  /** The least that a configuration needs: a blank VM with no disk and no card. */
  base = { name: `vm${++count}`, ...lab.placement };
  #requests = [];
  #configs = [];

  constructor() {
    onTestFinished(() => this.#remove());
  }

  plan(config) {
    if (config) this.#configs.push({ ...this.base, ...config });
    return this.driver.plan(config && { ...this.base, ...config });
  }

  /** Plans and, unless that is refused, applies. Resolves to the plan's action, and to the diagnostics of both. */
  async apply(config) {
    const plan = await this.plan(config);
    if (plan.errors.length > 0) return { ...plan, refused: true };
    const { errors, warnings } = await this.driver.apply();
    return { ...plan, errors, warnings: [...plan.warnings, ...warnings] };
  }

  /** Holds the privileges that were used since the last audit against those that its configurations state. */
  audit() {
    return operator.audit("vsphere_virtual_machine", this.#configs, []);
  }

  /** Plans the import of the VM into an empty state. */
  planImport(config) {
    const importId = this.driver.state().moid;
    return new InProcessDriver(sandbox, provider).plan({ ...this.base, ...config }, { importId });
  }

  /** What `inspect` gives, with the VM's `power` history, its `state`, and the last request `sent` for a method. */
  async look() {
    const state = this.driver.state();
    const [vm, power] = await Promise.all([inspect(sandbox, state.name), sandbox.powerHistory(state.name)]);
    return { ...vm, power, state, sent: (method) => this.#lastRequest(method) };
  }

  async #lastRequest(method) {
    this.#requests.push(...(await sandbox.requests()));
    await sandbox.resetRequests();
    return this.#requests.findLast((request) => request.method.includes(method))?.body ?? "";
  }

  /** Frees the LUNs, files and addresses that the next sample may use. */
  async #remove() {
    const moid = this.driver.state()?.moid;
    const vm = moid && (await lab.inspect(moid));
    if (vm?.power === "poweredOn") await lab.other.task("PowerOffVM_Task", lab.ref(vm));
    if (vm) await lab.other.call("UnregisterVM", lab.ref(vm));
    await sandbox.resetRequests();
  }
}

export const plansRestart = ({ warnings }) => warnings.some((text) => text.includes("will restart"));
