import { formatPath, type Path, type Report } from "../schema/diagnostics.ts";
import type { Attribute, Field, Fields } from "../schema/fields.ts";
import { entriesOf } from "../schema/records.ts";
import { isEmpty, isWhollyKnown, type ObjectValue, UNKNOWN, type Value, withoutNulls } from "../schema/value.ts";

/** Checks each argument alone and against its siblings. Unknown values pass: core asks again once it knows them. */
export function validateFields(fields: Fields, config: ObjectValue, report: Report, at: Path = []): void {
  for (const [name, field] of entriesOf(fields)) {
    const value = config[name] ?? null;
    const path = [...at, name];
    if (field.kind === "attribute") validateAttribute(field, value, report, path);
    else if (Array.isArray(value)) {
      for (const [index, element] of value.entries()) {
        // An element of a set has no address that the CLI could point at.
        const elementPath = field.nesting === "list" ? [...path, index] : path;
        if (element !== UNKNOWN) validateFields(field.fields, element as ObjectValue, report, elementPath);
      }
    }
    if (isSet(value)) validateRelations(field, config, report, path);
  }
}

function isSet(value: Value | undefined): boolean {
  return value !== UNKNOWN && !isEmpty(value);
}

function validateAttribute(attribute: Attribute, value: Value, report: Report, path: Path): void {
  if (value === null) {
    if (attribute.mode === "required") {
      report.error("Missing required argument", `${formatPath(path)} is required, but its value is null.`, path);
    }
    return;
  }
  // Modules pass "" for "not set", and so does configuration generated from an import.
  if (value === "" && (attribute.mode === "optional" || attribute.mode === "inherited")) return;
  const problem = isWhollyKnown(value) ? attribute.check?.(withoutNulls(value) as NonNullable<Value>) : undefined;
  if (problem) report.error(`Invalid ${formatPath(path)}`, `${formatPath(path)} ${problem}.`, path);
}

function validateRelations(field: Field, siblings: ObjectValue, report: Report, path: Path): void {
  const name = formatPath(path);
  if (field.deprecated) report.warn(`${name} is deprecated`, field.deprecated, path);
  for (const other of field.conflicts ?? []) {
    if (isSet(siblings[other])) {
      report.error("Conflicting arguments", `${name} cannot be set together with ${other}. Remove one of them.`, path);
    }
  }
  const missing = (field.needs ?? []).filter((other) => siblings[other] !== UNKNOWN && isAbsent(siblings[other]));
  if (missing.length > 0) {
    report.error("Missing required argument", `${name} is set, so ${missing.join(" and ")} must be set too.`, path);
  }
}

function isAbsent(value: Value | undefined): boolean {
  return value !== 0 && value !== false && isEmpty(value);
}
