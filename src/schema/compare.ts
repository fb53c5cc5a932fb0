import type { Draft, Field, Fields, Observed, Values } from "./fields.ts";
import { entriesOf } from "./records.ts";
import { isWhollyKnown, type ObjectValue, sameElements, sameValue, UNKNOWN, type Value } from "./value.ts";

/** Whether two values of a field mean the same. Outputs inside blocks do not count. */
export function sameField(field: Field, a: Value, b: Value): boolean {
  if (a === UNKNOWN || b === UNKNOWN) return false;
  if (field.kind === "block") {
    return sameElements(field.nesting, (a ?? []) as ObjectValue[], (b ?? []) as ObjectValue[], (x, y) =>
      sameArguments(field.fields, x, y),
    );
  }
  if (sameValue(field.type, a, b)) return true;
  return a !== null && b !== null && isWhollyKnown([a, b]) && field.same?.(a, b) === true;
}

export function sameArguments(fields: Fields, a: ObjectValue, b: ObjectValue): boolean {
  return entriesOf(fields).every(
    ([name, field]) => isOutput(field) || sameField(field, a[name] ?? null, b[name] ?? null),
  );
}

export function isOutput(field: Field): boolean {
  return field.kind === "attribute" && field.mode === "computed";
}

/** Whether a value leaves the choice to the server. */
export function isLeftToServer(field: Field, value: Value | undefined): boolean {
  return field.kind === "attribute" && field.mode === "inherited" && (value === null || value === "");
}

export type Baseline<F extends Fields> = Observed<F> | Values<F> | null | undefined;

/**
 * The arguments whose wanted value differs from every baseline given. With the prior state and the live object
 * as baselines, these are the planned changes that are not yet made. An unknown value counts as different.
 * A baseline that did not read an argument has no say in it, as long as another did.
 */
export function changedArguments<F extends Fields>(
  fields: F,
  wanted: NoInfer<Draft<F> | Values<F>>,
  ...baselines: NoInfer<Baseline<F>>[]
): (keyof F & string)[] {
  const given = baselines.filter(Boolean) as ObjectValue[];
  return Object.keys(fields).filter((name) => {
    const field = fields[name] as Field;
    const value = (wanted as ObjectValue)[name] ?? null;
    if (isOutput(field) || isLeftToServer(field, value)) return false;
    const held = given.map((baseline) => baseline[name]).filter((other) => other !== undefined);
    if (held.length === 0 && given.length > 0) return !sameField(field, value, null);
    return held.every((other) => !sameField(field, value, other));
  });
}
