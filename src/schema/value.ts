/** Stands for a value that Terraform learns only during apply. */
export const UNKNOWN: unique symbol = Symbol("unknown");
export type Unknown = typeof UNKNOWN;

/** A Terraform value. Lists and sets are arrays; maps and objects are records. */
export type Value = null | Unknown | string | number | boolean | Value[] | { [key: string]: Value };
export type ObjectValue = Record<string, Value>;

/** A Terraform type, in the JSON form that the protocol uses. */
export type Type = "string" | "number" | "bool" | ["list" | "set" | "map", Type] | ["object", Record<string, Type>];

export function isKnown<T>(value: T): value is Exclude<T, Unknown> {
  return value !== UNKNOWN;
}

export function isWhollyKnown(value: unknown): boolean {
  if (value === UNKNOWN) return false;
  return typeof value !== "object" || value === null || Object.values(value).every(isWhollyKnown);
}

/** The incumbent stores `""`, `0`, `false`, `[]` or `{}` for an unset argument, so they all mean null. */
export function isEmpty(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return !value;
  return Object.values(value).every((element) => element === null);
}

export function emptyOf(type: Type): Value {
  if (type === "string") return "";
  if (type === "number") return 0;
  if (type === "bool") return false;
  return type[0] === "list" || type[0] === "set" ? [] : {};
}

/** Drops the null elements that a conditional leaves in a list, set or map. */
export function withoutNulls(value: Value): Value {
  if (Array.isArray(value)) return value.filter((element) => element !== null);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).filter(([, element]) => element !== null));
}

/** Equality by meaning: null equals empty, sets have no order, and an unknown equals nothing. */
export function sameValue(type: Type, a: Value, b: Value): boolean {
  if (a === UNKNOWN || b === UNKNOWN) return false;
  if (a === b) return true;
  if (a === null || b === null) return isEmpty(a) && isEmpty(b);
  // Terraform normalises every string to NFC; the server does not.
  if (typeof type === "string") return typeof a === "string" && a.normalize() === String(b).normalize();
  if (type[0] === "object") {
    return Object.entries(type[1]).every(([name, field]) =>
      sameValue(field, (a as ObjectValue)[name] ?? null, (b as ObjectValue)[name] ?? null),
    );
  }
  const same = (x: Value, y: Value): boolean => sameValue(type[1], x, y);
  if (type[0] === "map") {
    const [left, right] = [withoutNulls(a), withoutNulls(b)] as [ObjectValue, ObjectValue];
    return Object.keys({ ...left, ...right }).every((key) => same(left[key] ?? null, right[key] ?? null));
  }
  return sameElements(type[0], withoutNulls(a) as Value[], withoutNulls(b) as Value[], same);
}

export function sameElements<T>(kind: "list" | "set", a: T[], b: T[], same: (x: T, y: T) => boolean): boolean {
  if (a.length !== b.length) return false;
  if (kind === "list") return a.every((element, index) => same(element, b[index] as T));
  return a.every((x) => b.some((y) => same(x, y))) && b.every((y) => a.some((x) => same(x, y)));
}
