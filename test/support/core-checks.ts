// What Terraform core demands of a provider's replies. It shares no code with the engine, so that it can judge it.
import { isDeepStrictEqual } from "node:util";
import { flagsOf } from "../../src/schema/fields.ts";
import { UNKNOWN } from "../../src/schema/value.ts";

/** A configuration as core sends it: null for an omitted argument, and an empty list for an omitted block. */
export function fullConfig(fields, given) {
  for (const name of Object.keys(given)) if (!fields[name]) throw new Error(`Unsupported argument ${name}`);
  const fill = (field, value) =>
    field.kind === "block" ? (value ?? []).map((element) => fullConfig(field.fields, element)) : (value ?? null);
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, fill(field, given[name])]));
}

/** Where a plan contradicts its configuration: "Provider produced invalid plan". */
export function invalidInPlan(fields, config, planned, prior, at = "") {
  return Object.entries(fields).flatMap(([name, field]) => {
    const [configured, value, stored] = [config[name], planned[name], prior?.[name] ?? null];
    if (field.kind === "block") {
      if (!Array.isArray(value) || value.length !== configured.length) return [`${at}${name}`];
      return configured.flatMap((element, index) =>
        invalidInPlan(field.fields, element, value[index], stored?.[index], `${at}${name}[${index}].`),
      );
    }
    if (field.writeOnly) return value === null ? [] : [`${at}${name}`];
    if (isDeepStrictEqual(value, configured)) return [];
    const valid = configured === null ? flagsOf(field).computed : stored !== null && isDeepStrictEqual(value, stored);
    return valid ? [] : [`${at}${name}`];
  });
}

/** Where `actual` differs from a known part of `promised`: "inconsistent final plan" and "inconsistent result". */
export function brokenPromises(promised, actual, at = "") {
  if (promised === UNKNOWN || promised === actual) return [];
  const comparable = [promised, actual].every((value) => typeof value === "object" && value !== null);
  if (!comparable || !isDeepStrictEqual(Object.keys(promised).sort(), Object.keys(actual).sort())) {
    return [`${at}: ${show(promised)}, then ${show(actual)}`];
  }
  return Object.keys(promised).flatMap((key) => brokenPromises(promised[key], actual[key], `${at}.${key}`));
}

function show(value) {
  return JSON.stringify(value, (_, part) => (part === UNKNOWN ? "(unknown)" : part));
}
