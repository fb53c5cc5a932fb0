import type { Descriptor, Property } from "../../../ovf/index.ts";
import { canonicalValue, defaultValues, environmentXml, findProperties } from "../../../ovf/index.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { Server } from "../../define.ts";
import type { VmNotes } from "../edit/notes.ts";
import type { VmValues } from "../fields.ts";
import { configuredProperties, isVappDisabled } from "../parts/vapp/properties.ts";

/** A standalone host forgets an appliance's properties, so we remember them. */
export function rememberProperties(
  descriptor: Descriptor,
  properties: readonly Property[],
  option: string | undefined,
): Property[] {
  const defaults = defaultValues(descriptor, option);
  return properties.map((property) => ({
    ...property,
    defaultValue: defaults.get(property.id) ?? "",
    label: "",
    description: "",
  }));
}

/** Does on a standalone host what vCenter does at each power-on. The host drops the value at power-off. */
export async function provideEnvironment(
  { vc, gate }: Server,
  vm: MoRef,
  wanted: VmValues,
  { properties = [] }: VmNotes,
): Promise<void> {
  const { isVCenter, content } = await vc.about();
  const configured = Object.entries(configuredProperties(wanted));
  if (isVCenter || isVappDisabled(wanted) || properties.length + configured.length === 0) return;
  const values = [
    ...properties.map(({ id, defaultValue }) => [id, defaultValue] as const),
    ...configured.flatMap(([name, value]) => {
      const [property] = findProperties(properties, name);
      return value === "" && property
        ? []
        : [[property?.id ?? name, property ? canonicalValue(property.type, value) : value] as const];
    }),
  ];
  const { name: kind, version, vendor } = content.about;
  const spec = { extraConfig: [{ key: "guestinfo.ovfEnv", value: environmentXml(values, { kind, version, vendor }) }] };
  await repeatOnVm(vc, vm, () => gate.task("ReconfigVM_Task", vm, { spec }));
}
