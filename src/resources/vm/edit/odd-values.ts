/** Values that a VM can have, and that nobody can ask for. A generated configuration repeats them. */
import { formatPath, type Path, type Report } from "../../../schema/diagnostics.ts";
import type { Attribute, Fields } from "../../../schema/fields.ts";
import { entriesOf } from "../../../schema/records.ts";
import { isKnown, type ObjectValue, type Value } from "../../../schema/value.ts";

type Check = NonNullable<Attribute["check"]>;

/** Lets such values pass validation, which cannot see state. The plan refuses one that the VM does not have already. */
export function toleratingOdd<T>(isOdd: (value: Value) => boolean, attribute: Attribute<T>): Attribute<T> {
  const strict = (attribute as Attribute).check as Check;
  const check: Check = (value) => (isOdd(value) ? undefined : strict(value));
  return Object.assign({}, attribute, { check, strict });
}

export function refuseNewOddValues(
  fields: Fields,
  config: ObjectValue,
  prior: ObjectValue | null | undefined,
  report: Report,
  at: Path = [],
): void {
  for (const [name, field] of entriesOf(fields)) {
    const [value, stored, path] = [config[name] ?? null, prior?.[name], [...at, name]];
    if (value === null || !isKnown(value) || value === stored) continue;
    if (field.kind === "block") {
      for (const [index, element] of (value as ObjectValue[]).entries())
        refuseNewOddValues(field.fields, element, (stored as ObjectValue[])?.[index], report, [...path, index]);
    } else if ("strict" in field && (value !== "" || field.mode === "required")) {
      const problem = (field.strict as Check)(value);
      if (problem) report.error(`Invalid ${formatPath(path)}`, `${formatPath(path)} ${problem}.`, path);
    }
  }
}
