import type { Attribute, Field } from "../../schema/fields.ts";

/**
 * An argument whose change replaces the object, unless the resource's `plan` takes it out of `replace`.
 * With `change: "may replace"` it is the other way round: the object stays unless `plan` puts it in.
 */
export function sparable<T>(attribute: Attribute<T>): Attribute<T> {
  return Object.assign({}, attribute, { change: "replace", sparable: true } as const);
}

export function isSparable(field: Field): boolean {
  return "sparable" in field;
}
