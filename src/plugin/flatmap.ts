import type { Type } from "../schema/value.ts";

type Flat = Record<string, string>;

/**
 * Reads state that Terraform 0.11 wrote, in which `disk.0.size` is one key and every value is a string.
 * Attributes that the schema no longer has stay as strings, for the resource's upgrade to use.
 */
export function unflatten(type: Type | undefined, flat: Flat, prefix = ""): unknown {
  const text = flat[prefix.slice(0, -1)];
  if (type === undefined || type === "string") return text ?? null;
  if (type === "number") return text ? Number(text) : null;
  if (type === "bool") return text ? text === "true" || text === "1" : null;

  const inside = Object.keys(flat)
    .filter((key) => key.startsWith(prefix))
    .map((key) => key.slice(prefix.length))
    .filter((key) => key !== "#" && key !== "%");
  // A map's keys may hold dots themselves.
  const steps = type[0] === "map" ? inside : [...new Set(inside.map((key) => key.replace(/\..*/s, "")))];
  const at = (step: string): unknown =>
    unflatten(type[0] === "object" ? type[1][step] : type[1], flat, `${prefix}${step}.`);
  if (type[0] === "list" || type[0] === "set") return steps.sort((a, b) => Number(a) - Number(b)).map(at);
  return Object.fromEntries(steps.map((step) => [step, at(step)]));
}
