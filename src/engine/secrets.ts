import type { Fields } from "../schema/fields.ts";
import type { ObjectValue, Value } from "../schema/value.ts";

function textsIn(value: Value | undefined): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** The texts in the attributes that are sensitive or write-only, at any depth. */
export function secretsIn(fields: Fields, values: ObjectValue): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const field = fields[name];
    const inner = field?.kind === "block" ? field.fields : field?.elements;
    if (inner) {
      const elements = Array.isArray(value) ? value.filter((it) => typeof it === "object" && it !== null) : [];
      return elements.flatMap((element) => secretsIn(inner, element as ObjectValue));
    }
    return field?.kind === "attribute" && (field.sensitive || field.writeOnly) ? textsIn(value) : [];
  });
}
