import type { XmlElement } from "../xml/tree.ts";
import { type Descriptor, isEntity, selectOption } from "./descriptor.ts";
import type { PropertyLookup } from "./devices.ts";
import { OvfError, quoted } from "./error.ts";
import { type Hardware, readHardware } from "./hardware.ts";
import { type Property, readProperties } from "./properties.ts";
import { findProperties } from "./property-values.ts";
import { all, textOf } from "./xml.ts";

export interface Machine {
  readonly name: string;
  readonly annotation: string;
  readonly properties: readonly Property[];
  readonly hardware: Hardware;
}

/** An appliance as one deployment option makes it. */
export interface Appliance {
  readonly name: string;
  readonly product: { readonly name: string; readonly vendor: string; readonly version: string };
  readonly deploymentOption: string | undefined;
  /** Whether it deploys as a vApp container rather than as a VM. */
  readonly isCollection: boolean;
  readonly hasEula: boolean;
  /** Every network's name, in the order in which the cards use them. */
  readonly networks: readonly string[];
  /** Those of the VM or, for a collection, of the container. */
  readonly properties: readonly Property[];
  readonly machines: readonly Machine[];
}

export interface Choices {
  readonly deploymentOption?: string | undefined;
  /** Values by bare or qualified id. They matter here because they can size disks. */
  readonly properties?: Readonly<Record<string, string | undefined>> | undefined;
}

function nameOf(entity: XmlElement): string {
  return textOf(entity, "Name") || (entity.attributes.id ?? "");
}

function lookupIn(properties: readonly Property[], given: Choices["properties"] = {}): PropertyLookup {
  return (name) => {
    const [property] = findProperties(properties, name);
    if (!property) return undefined;
    const entry = Object.entries(given).find(([id]) => findProperties(properties, id)[0] === property);
    return { id: property.id, value: entry && entry[1] !== "" ? (entry[1] ?? "") : property.defaultValue };
  };
}

export function describeAppliance(descriptor: Descriptor, choices: Choices = {}): Appliance {
  const option = selectOption(descriptor, choices.deploymentOption);
  const machinesIn = (entity: XmlElement, inherited: readonly Property[]): Machine[] => {
    const properties = readProperties(entity, option);
    const visible = [...properties, ...inherited];
    if (entity.name !== "VirtualSystem") return entity.children.filter(isEntity).flatMap((e) => machinesIn(e, visible));
    const hardware = readHardware(descriptor, entity, option, lookupIn(visible, choices.properties));
    return [
      { name: nameOf(entity), annotation: textOf(entity, "AnnotationSection", "Annotation"), properties, hardware },
    ];
  };

  const { content } = descriptor;
  let machines: Machine[];
  try {
    machines = machinesIn(content, []);
  } catch (error) {
    throw error instanceof OvfError ? new OvfError(`${descriptor.name} is inconsistent: ${error.message}.`) : error;
  }
  const declared = new Set(descriptor.networks.map((network) => network.name));
  const used = machines.flatMap(({ hardware }) => hardware.cards.map((card) => card.network));
  const product = all(content, "ProductSection").find((section) => textOf(section, "Product"));
  return {
    name: nameOf(content),
    product: {
      name: textOf(product, "Product"),
      vendor: textOf(product, "Vendor"),
      version: textOf(product, "Version"),
    },
    deploymentOption: option,
    isCollection: content.name !== "VirtualSystem",
    hasEula: all(content, "EulaSection").length > 0,
    networks: [...new Set([...used.filter((name) => declared.has(name)), ...declared])],
    properties: readProperties(content, option),
    machines,
  };
}

/** The appliance's one VM. A collection is refused, since the server would make a vApp container of it. */
export function soleMachine(appliance: Appliance): Machine {
  const [machine] = appliance.machines;
  if (machine && !appliance.isCollection) return machine;
  throw new OvfError(
    `The appliance ${quoted([appliance.name])} is a vApp of these virtual machines: ` +
      `${quoted(appliance.machines.map(({ name }) => name))}. A vsphere_virtual_machine is a single one: ` +
      "export each machine as its own OVF, or deploy the vApp in vCenter and import its machines.",
  );
}
