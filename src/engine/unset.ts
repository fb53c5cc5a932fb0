/**
 * How state spells an optional argument that is not set: as `""`, `0`, `false` or empty, like the incumbent.
 * Expressions such as `length(vm.tags)` and `"/vm/${vm.folder}"` fail on null.
 */
import { type Field, type Fields, mapFields } from "../schema/fields.ts";
import { emptyOf, isEmpty, type ObjectValue, UNKNOWN } from "../schema/value.ts";
import type { Given } from "./handover.ts";

function isEmptyWhenUnset(field: Field): boolean {
  // An attribute that is one object, such as `timeouts`, is written as a block, which is null when it is left out.
  return field.kind === "attribute" && field.mode === "optional" && !field.nullable && field.type[0] !== "object";
}

/** Every state and plan leaves the engine through this, so that a stored null never differs from a planned empty. */
export function withEmpties(fields: Fields, values: ObjectValue): ObjectValue {
  return mapFields(fields, (field, name) => {
    const value = values[name] ?? null;
    if (field.kind === "attribute") return value === null && isEmptyWhenUnset(field) ? emptyOf(field.type) : value;
    if (!Array.isArray(value)) return value;
    return value.map((element) => (element === UNKNOWN ? element : withEmpties(field.fields, element as ObjectValue)));
  });
}

/** A plan as a write needs it: what the configuration does not set is null again, and so is left out of requests. */
export function withoutEmpties(fields: Fields, planned: ObjectValue, given: Given | undefined): ObjectValue {
  return mapFields(fields, (field, name) => {
    const [value, parts] = [planned[name] ?? null, given?.[name]] as const;
    if (field.kind === "attribute") return !parts && isEmptyWhenUnset(field) && isEmpty(value) ? null : value;
    if (!Array.isArray(value)) return value;
    const elements = value as ObjectValue[];
    return elements.map((it, index) =>
      withoutEmpties(field.fields, it, Array.isArray(parts) ? parts[index] : undefined),
    );
  });
}
