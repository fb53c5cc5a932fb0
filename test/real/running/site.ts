// One sandbox and one provider for a file, and VMs to edit on them.
import { afterAll, expect } from "vitest";
import { InProcessDriver, startProvider } from "../../support/driver.ts";
import { expectSettled, startLab } from "../../support/lab.ts";
import { inspect } from "../../support/machines.ts";
import { smallClone } from "../../support/vm-configs.ts";

export const RESTARTED = ["shutdown", "powerOn"];

export async function openSite(options) {
  const lab = await startLab(options);
  const { sandbox } = lab;
  const provider = await startProvider(sandbox);
  afterAll(() => provider.close().then(lab.stop));

  /** Makes a clone. Each of the methods then takes the arguments that differ from its first configuration. */
  async function made(name, more) {
    const driver = new InProcessDriver(sandbox, provider);
    const configOf = (changes) => smallClone(lab, name, { ...more, ...changes });
    const history = () => sandbox.powerHistory(name).catch(() => []);
    const plan = (changes) => driver.plan(configOf(changes));

    /** Resolves to the VM on the server, with what the run said and its `power` operations. */
    async function attempt(changes) {
      const before = await history();
      const planned = await plan(changes);
      expect(planned.errors).toEqual([]);
      const { errors, warnings } = await driver.apply();
      const power = (await history()).slice(before.length);
      return { ...(await inspect(sandbox, name)), errors, warnings: [...planned.warnings, ...warnings], power };
    }

    async function edit(changes) {
      const outcome = await attempt(changes);
      expect(outcome.errors).toEqual([]);
      await expectSettled(driver, configOf(changes));
      return outcome;
    }
    return { driver, configOf, plan, attempt, edit, born: await edit({}) };
  }
  return { lab, sandbox, made };
}
