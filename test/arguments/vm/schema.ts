// The VM's arguments, as the provider publishes them.
import { createServer } from "../../../src/provider.ts";
import { impactOf } from "../../../tools/reference/changes.ts";

const { fields } = createServer(() => {}).resources.get("vsphere_virtual_machine");

const isArgument = (field) =>
  field.kind === "block" ? Object.values(field.fields).some(isArgument) : field.mode !== "computed";

function walk(siblings, prefix, outer) {
  return Object.entries(siblings).flatMap(([name, field]) => {
    // Every resource has an `id`, which is optional only because the incumbent's is.
    if (!isArgument(field) || prefix + name === "id") return [];
    // A write-only value and its version are tried as one, at the version's cost.
    if (siblings[name.replace(/_version$/, "")]?.writeOnly && !field.writeOnly) return [];
    const cost = impactOf(field.writeOnly ? siblings[`${name}_version`] : field, outer);
    const inner = field.kind === "block" ? walk(field.fields, `${prefix}${name}.`, cost) : [];
    return [{ path: prefix + name, field, cost }, ...inner];
  });
}

/** Each has its dotted `path`, its `field`, and the `cost` of a change. */
export const vmArguments = walk(fields, "", "in-place");

/** Two values to try, the first of which is not the default. Undefined where the schema does not tell. */
export function derivedValues({ type, choices, default: usual, check }) {
  const numbers = [2, 4, 8, 512, 1024].map((step) => Math.max(usual ?? 0, 0) + step).filter((it) => !check?.(it));
  const all = choices ?? { bool: [true, false], number: numbers }[type];
  return all && [...all.filter((it) => it !== usual), ...all.filter((it) => it === usual)].slice(0, 2);
}
