import { quoted } from "./error.ts";
import type { Property } from "./properties.ts";
import { canonicalValue, checkValue } from "./property-type.ts";

export interface ResolvedValue<P> {
  /** The id as the configuration spells it. */
  readonly name: string;
  /** Undefined for a new property. */
  readonly property: P | undefined;
  /** The qualified id. */
  readonly id: string;
  /** As vSphere spells it; undefined while unknown. */
  readonly value: string | undefined;
}

export interface PropertyProblem {
  readonly name: string;
  readonly message: string;
}

export interface PropertyRules {
  readonly allowHidden?: boolean | undefined;
  readonly allowNew?: boolean | undefined;
}

/** The properties that a name can mean: the one with that qualified id, or else all with that bare id. */
export function findProperties<P extends Property>(properties: readonly P[], name: string): P[] {
  const exact = properties.find((property) => property.id === name);
  return exact ? [exact] : properties.filter((property) => property.key === name);
}

function objection(properties: readonly Property[], name: string, rules: PropertyRules): string | undefined {
  const matches = findProperties(properties, name);
  const ids = (some: readonly Property[]): string => quoted(some.map((property) => property.id));
  if (matches.length > 1) return `is ambiguous. Use one of the qualified ids: ${ids(matches)}`;
  if (matches[0]?.hidden && !rules.allowHidden) {
    return "is not user-configurable. Set vapp.allow_hidden_properties = true to give it a value anyway";
  }
  if (matches[0]) return undefined;
  if (rules.allowNew) return /^\S+$/.test(name) ? undefined : "cannot be created: an id has no white space";
  const offered = properties.filter((property) => rules.allowHidden || !property.hidden);
  return `does not exist. The properties are: ${ids(offered)}. Set vapp.allow_new_properties = true to create it`;
}

/** Matches configured values to properties and checks them. An undefined value is one not known yet. */
export function resolveProperties<P extends Property>(
  properties: readonly P[],
  configured: Readonly<Record<string, string | undefined>>,
  rules: PropertyRules = {},
): { values: ResolvedValue<P>[]; errors: PropertyProblem[] } {
  const values = new Map<string, ResolvedValue<P>>();
  const errors: PropertyProblem[] = [];
  for (const [name, given] of Object.entries(configured)) {
    const [property] = findProperties(properties, name);
    const id = property?.id ?? name;
    const type = property?.type ?? { kind: "string" };
    const twin = values.get(id);
    const problem =
      objection(properties, name, rules) ??
      (twin && `is also set as ${quoted([twin.name])}. Remove one of the two`) ??
      checkValue(type, given ?? "");
    if (problem) errors.push({ name, message: `The vApp property ${quoted([name])} ${problem}.` });
    else values.set(id, { name, property, id, value: given === undefined ? undefined : canonicalValue(type, given) });
  }
  return { values: [...values.values()], errors };
}

/** Whether the guest needs a value that the appliance does not supply. vCenter refuses to power on without it. */
export function isRequired({ hidden, defaultValue, type }: Property): boolean {
  return !hidden && defaultValue === "" && (type.kind === "string" || type.kind === "password") && Number(type.min) > 0;
}
