import { isDeepStrictEqual } from "node:util";
import { formatPath, type Path } from "../schema/diagnostics.ts";
import { type Block, type Fields, flagsOf } from "../schema/fields.ts";
import { entriesOf } from "../schema/records.ts";
import { isEmpty, type ObjectValue, UNKNOWN, type Value } from "../schema/value.ts";

function keeps(block: Block, configured: Value, planned: Value): boolean {
  return block.inherited === true && configured !== UNKNOWN && isEmpty(configured) && !isEmpty(planned);
}

/** Whether the plan holds blocks that the configuration omits. Core then checks nothing of that plan. */
export function keepsOmittedBlocks(fields: Fields, config: ObjectValue, planned: ObjectValue): boolean {
  return entriesOf(fields).some(([name, field]) => {
    if (field.kind !== "block") return false;
    const [configured, value] = [config[name] ?? null, planned[name] ?? null] as const;
    if (keeps(field, configured, value)) return true;
    if (!Array.isArray(configured) || !Array.isArray(value)) return false;
    return configured.some((element, index) =>
      keepsOmittedBlocks(field.fields, element as ObjectValue, (value[index] ?? {}) as ObjectValue),
    );
  });
}

/** Core's own check of a plan against its configuration, for the plans that core does not check. */
export function assertPlanValid(
  fields: Fields,
  config: ObjectValue,
  planned: ObjectValue,
  prior: ObjectValue | undefined,
  at: Path = [],
): void {
  for (const [name, field] of entriesOf(fields)) {
    const [configured, value, stored] = [config[name] ?? null, planned[name] ?? null, prior?.[name] ?? null] as const;
    const invalid = (): never => {
      throw new TypeError(`The planned ${formatPath([...at, name])} disagrees with the configuration.`);
    };
    if (field.kind === "attribute") {
      const valid =
        isDeepStrictEqual(value, configured) ||
        (configured === null ? flagsOf(field).computed : stored !== null && isDeepStrictEqual(value, stored)) ||
        field.mode === "computed" ||
        field.writeOnly;
      if (!valid) invalid();
    } else if (configured === UNKNOWN) {
      if (value !== UNKNOWN) invalid();
    } else if (field.nesting === "list" && !keeps(field, configured, value)) {
      const elements = (configured ?? []) as ObjectValue[];
      if (!Array.isArray(value) || value.length !== elements.length) invalid();
      for (const [index, element] of elements.entries()) {
        const [after, before] = [value, stored].map((list) => (list as ObjectValue[] | null)?.[index]);
        assertPlanValid(field.fields, element, after ?? {}, before, [...at, name, index]);
      }
    }
  }
}
