// One sandbox for a file of tests, and a client that acts as another user.
import { afterAll, expect } from "vitest";
import { Client } from "../../../src/vsphere/index.ts";
import { fullConfig } from "../../support/core-checks.ts";
import { startProvider } from "../../support/driver.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";
import { startSandbox } from "../../support/sandbox.ts";

class Managed extends ResourceDriver {
  /** Plans and applies without an error, and gives the action and every warning. */
  async converge(wanted, options) {
    const { action, ...planned } = await this.plan(wanted, options);
    expect(planned.errors).toEqual([]);
    const applied = await this.apply();
    expect(applied.errors).toEqual([]);
    return { action, warnings: [...planned.warnings, ...applied.warnings] };
  }

  /** Applies, and requires that the next plan is empty. */
  async settle(wanted, options) {
    const result = await this.converge(wanted, options);
    expect(await this.plan(wanted)).toMatchObject({ action: "no-op", errors: [] });
    return result;
  }
}

export async function site(options) {
  const sandbox = await startSandbox(options);
  const { server, user, password, certificatePath } = sandbox;
  const vc = new Client({ server, user, password, caCertificate: certificatePath });
  afterAll(() => vc.close().then(() => sandbox.stop()));
  async function lookUp(name, config) {
    const [provider, type] = [await startProvider(sandbox), `vsphere_${name}`];
    const { fields } = provider.dataSources.get(type);
    return provider.readDataSource(type, fullConfig(fields, config)).finally(() => provider.close());
  }
  return { sandbox, vc, lookUp, manage: (type) => new Managed(sandbox, `vsphere_${type}`) };
}
