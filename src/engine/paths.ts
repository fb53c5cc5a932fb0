import type { Path } from "../schema/diagnostics.ts";
import type { ObjectValue, Value } from "../schema/value.ts";

const keyOf = (step: Path[number]): string | number => (typeof step === "object" ? step.key : step);

export function valueAt(values: Value, path: Path): Value {
  return path.reduce<Value>((part, step) => (part as ObjectValue | null)?.[keyOf(step)] ?? null, values);
}

/** A copy with another value at one path. */
export function withValueAt(values: Value, [step, ...rest]: Path, value: Value): Value {
  if (step === undefined) return value;
  const copy = Array.isArray(values) ? [...values] : { ...(values as ObjectValue | null) };
  return Object.assign(copy, { [keyOf(step)]: withValueAt(valueAt(values, [step]), rest, value) });
}
