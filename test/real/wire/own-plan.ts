import { expect } from "vitest";
import { mapFields } from "../../../src/schema/fields.ts";
import { InProcessDriver } from "../../support/driver.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";

/** What `-generate-config-out` writes before Terraform 1.14, which then began to ask the provider. */
function everyArgument(fields, state) {
  return mapFields(fields, (field, name) => {
    if (field.kind === "block") return (state[name] ?? []).map((element) => everyArgument(field.fields, element));
    return field.mode === "computed" || field.sensitive || name === "id" ? null : state[name];
  });
}

/** Imports an object. Both kinds of generated configuration must be valid, plan nothing, and be able to take `edit`. */
export async function expectEmptyOwnPlan(provider, type, importId, edit) {
  const imported = await provider.import(type, importId);
  expect(imported.diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  const { state } = await provider.refresh(type, imported);
  const { fields } = provider.resources.get(type);
  for (const config of [everyArgument(fields, state), provider.generateConfig(type, state)]) {
    const driver =
      type === "vsphere_virtual_machine"
        ? new InProcessDriver(undefined, provider)
        : new ResourceDriver(undefined, type, provider);
    const { diagnostics } = await provider.validateResource(type, config);
    expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
    const { action, errors, changes = [] } = await driver.plan(config, { importId });
    expect({ action, errors, changes }).toEqual({ action: "no-op", errors: [], changes: [] });
    if (edit)
      expect(await driver.plan({ ...config, ...edit }, { importId })).toMatchObject({ action: "update", errors: [] });
  }
  return { state, warnings: imported.diagnostics.map(({ summary }) => summary) };
}
