import type { Property, ResolvedValue } from "../../../../ovf/index.ts";
import { canonicalValue, findProperties, propertyFromApi, resolveProperties } from "../../../../ovf/index.ts";
import type { Path } from "../../../../schema/diagnostics.ts";
import { ArgumentError } from "../../../../schema/diagnostics.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { VappValues } from "./fields.ts";

/** A property of an existing VM or template. */
export interface LiveProperty extends Property {
  /** The number by which an edit addresses it. */
  number: number;
  value: string;
}

export function liveProperties({ vAppConfig }: vim.VirtualMachineConfigInfo): LiveProperty[] {
  return (vAppConfig?.property ?? []).map((info) => ({
    ...propertyFromApi(info),
    number: info.key,
    value: info.value ?? "",
  }));
}

export function configuredProperties({ vapp: [vapp] }: Pick<VappValues, "vapp">): Record<string, string> {
  return vapp?.properties ?? {};
}

export function isVappDisabled({ vapp: [vapp] }: Pick<VappValues, "vapp">): boolean {
  return vapp?.enabled === false;
}

export function propertyPath(name: string): Path {
  return ["vapp", 0, "properties", { key: name }];
}

/** Matches values to the properties that a source or a VM has. An undefined value is one that is not known yet. */
export function matchProperties<P extends Property>(
  properties: readonly P[],
  { vapp: [vapp], ovf_deploy: [ovf] }: VappValues,
  values: Record<string, string | undefined>,
): ReturnType<typeof resolveProperties<P>> {
  return resolveProperties(properties, values, {
    allowHidden: Boolean(vapp?.allow_hidden_properties || ovf?.enable_hidden_properties),
    allowNew: Boolean(vapp?.allow_new_properties),
  });
}

/** Like `matchProperties`, but the first mistake throws. */
export function requireProperties<P extends Property>(
  properties: readonly P[],
  vm: VappValues,
  values: Record<string, string> = configuredProperties(vm),
): ResolvedValue<P>[] {
  const { values: resolved, errors } = matchProperties(properties, vm, values);
  const [error] = errors;
  if (error) throw new ArgumentError(propertyPath(error.name), error.message);
  return resolved;
}

/** An empty value stands for the default, and the server trims what it stores. */
export function holds(property: LiveProperty, value: string): boolean {
  const wanted = canonicalValue(property.type, value).trim();
  return wanted === property.value.trim() || (property.value === "" && wanted === property.defaultValue.trim());
}

/** The stored properties as the server has them. It never reveals a password, so those stay as stored. */
function observeProperties(
  config: vim.VirtualMachineConfigInfo,
  stored: Record<string, string>,
): Record<string, string> {
  const live = liveProperties(config);
  const observed = Object.entries(stored).flatMap(([name, value]) => {
    const [property] = findProperties(live, name);
    if (!property) return [];
    return [
      [
        name,
        property.type.kind === "password" || holds(property, value) ? value : property.value || property.defaultValue,
      ],
    ];
  });
  return Object.fromEntries(observed);
}

export function observeVapp(
  config: vim.VirtualMachineConfigInfo,
  stored: VappValues,
  isVCenter: boolean,
): VappValues["vapp"] {
  const [vapp] = stored.vapp;
  // A standalone host keeps no vApp configuration.
  if (!vapp || !isVCenter) return stored.vapp;
  const enabled = vapp.enabled === false && config.vAppConfig ? true : vapp.enabled;
  return [{ ...vapp, enabled, properties: observeProperties(config, vapp.properties ?? {}) }];
}

/** The values that a VM has beyond its defaults, as the data source shows them. */
export function describeVapp(config: vim.VirtualMachineConfigInfo): { properties: Record<string, string> }[] {
  const set = liveProperties(config).filter(
    ({ hidden, value, defaultValue }) => !hidden && value && value !== defaultValue,
  );
  return set.length > 0 ? [{ properties: Object.fromEntries(set.map(({ key, value }) => [key, value])) }] : [];
}
