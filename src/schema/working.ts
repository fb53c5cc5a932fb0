import { isLeftToServer } from "./compare.ts";
import { type Draft, type Fields, mapFields, type Values } from "./fields.ts";
import { isWhollyKnown, type ObjectValue, withoutNulls } from "./value.ts";

/** Planned or stored values as a resource's code sees them: what is unknown, blank or left to the server is null. */
export function workingValues<F extends Fields>(
  fields: F,
  values: NoInfer<Draft<F>> | ObjectValue,
): Values<F> & ObjectValue {
  return mapFields(fields, (field, name) => {
    const value = (values as ObjectValue)[name] ?? null;
    if (field.kind === "block") {
      return Array.isArray(value) ? value.map((element) => workingValues(field.fields, element as ObjectValue)) : [];
    }
    if (!isWhollyKnown(value) || isLeftToServer(field, value)) return null;
    if (value === "" && (field.choices || field.mode === "optional")) return null;
    return withoutNulls(value);
  }) as Values<F> & ObjectValue;
}
