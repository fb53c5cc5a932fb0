import type { XmlElement } from "../xml/tree.ts";
import type { Descriptor } from "./descriptor.ts";
import { type PropertyType, typeFromApi, typeFromOvf } from "./property-type.ts";
import { all, inOption, isTrue, textOf } from "./xml.ts";

export interface Property {
  /** The qualified id, `[class.]key[.instance]`: unique, and what the guest sees. */
  readonly id: string;
  /** The bare id. */
  readonly key: string;
  readonly classId: string;
  readonly instanceId: string;
  readonly type: PropertyType;
  /** Always empty for a password. */
  readonly defaultValue: string;
  /** Not user-configurable. */
  readonly hidden: boolean;
  readonly label: string;
  readonly description: string;
  readonly category: string;
}

export function qualifiedId(classId: string | undefined, key: string, instanceId: string | undefined): string {
  return [classId, key, instanceId].filter(Boolean).join(".");
}

/** The fields of the API's VAppPropertyInfo that define a property. */
export type PropertyInfo = {
  readonly [field in "classId" | "id" | "instanceId" | "type" | "defaultValue" | "label" | "description" | "category"]?:
    | string
    | undefined;
} & { readonly userConfigurable?: boolean | undefined };

/** A property of a live VM or template, so that the same checks serve every source. */
export function propertyFromApi(info: PropertyInfo): Property {
  return {
    id: qualifiedId(info.classId, info.id ?? "", info.instanceId),
    key: info.id ?? "",
    classId: info.classId ?? "",
    instanceId: info.instanceId ?? "",
    type: typeFromApi(info.type),
    defaultValue: info.defaultValue ?? "",
    hidden: !info.userConfigurable,
    label: info.label ?? "",
    description: info.description ?? "",
    category: info.category ?? "",
  };
}

interface Declaration extends Pick<Property, "id" | "classId" | "instanceId" | "category"> {
  readonly element: XmlElement;
}

export function* declarations(entity: XmlElement): Generator<Declaration> {
  for (const { attributes, children } of all(entity, "ProductSection")) {
    const { class: classId = "", instance: instanceId = "" } = attributes;
    let category = "";
    for (const element of children) {
      if (element.name === "Category") category = element.text.trim();
      if (element.name !== "Property") continue;
      yield {
        id: qualifiedId(classId, element.attributes.key ?? "", instanceId),
        classId,
        instanceId,
        category,
        element,
      };
    }
  }
}

function defaultOf(element: XmlElement, option: string | undefined): string {
  const values = all(element, "Value").filter((value) => inOption(value, option));
  const forOption = values.find((value) => value.attributes.configuration);
  return forOption?.attributes.value ?? element.attributes.value ?? values[0]?.attributes.value ?? "";
}

/** The properties of a VM or collection that exist in a deployment option. */
export function readProperties(entity: XmlElement, option: string | undefined): Property[] {
  return [...declarations(entity)]
    .filter(({ element }) => inOption(element, option))
    .map(({ element, ...declared }) => {
      const { key = "", type = "string", qualifiers = "", password, userConfigurable } = element.attributes;
      return {
        ...declared,
        key,
        type: typeFromOvf(type, qualifiers, isTrue(password)),
        defaultValue: isTrue(password) ? "" : defaultOf(element, option),
        hidden: !isTrue(userConfigurable),
        label: textOf(element, "Label"),
        description: textOf(element, "Description"),
      };
    });
}

/** Every default by qualified id, passwords included: for the guest's environment, never for display. */
export function defaultValues(descriptor: Descriptor, option: string | undefined): Map<string, string> {
  const present = [...declarations(descriptor.content)].filter(({ element }) => inOption(element, option));
  return new Map(present.map(({ id, element }) => [id, defaultOf(element, option)]));
}
