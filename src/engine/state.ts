import { changedArguments, isOutput, sameArguments, sameField } from "../schema/compare.ts";
import { type Block, type Fields, mapFields } from "../schema/fields.ts";
import { isWhollyKnown, type ObjectValue, UNKNOWN, type Value } from "../schema/value.ts";

/** What a resource's code read: any field may be missing. */
export type Findings = Record<string, Value | undefined>;

/** Gives every field a value: what is missing gets its default, and what the schema does not know is dropped. */
export function completed(fields: Fields, values: Findings): ObjectValue {
  return mapFields(fields, (field, name) => {
    const value = values[name];
    if (field.kind === "block") {
      return Array.isArray(value) ? value.map((element) => completed(field.fields, (element ?? {}) as Findings)) : [];
    }
    const { elements } = field;
    if (elements && Array.isArray(value)) return value.map((element) => completed(elements, element as Findings));
    return value ?? (field.mode === "default" ? (field.default as Value) : null);
  });
}

/** The state after a read. A stored value stays whenever it means the same as the server's. */
export function refreshed(fields: Fields, stored: ObjectValue, findings: Findings): ObjectValue {
  return mapFields(fields, (field, name) => {
    const [before, found] = [stored[name] ?? null, findings[name]] as const;
    if (found === undefined) return before;
    if (field.kind === "block") return refreshedBlock(field, (before ?? []) as ObjectValue[], found as Findings[]);
    // These are never null by choice, so they take the server's value even if that is 0 or false.
    if (before === null && (field.mode === "inherited" || field.mode === "required")) return found;
    return !isOutput(field) && sameField(field, before, found) ? before : found;
  });
}

function refreshedBlock(block: Block, stored: ObjectValue[], findings: Findings[]): ObjectValue[] {
  return findings.map((found, index) => {
    const continued = (before: ObjectValue): ObjectValue => refreshed(block.fields, before, found);
    const agrees = (before: ObjectValue): boolean =>
      changedArguments(block.fields, before as never, continued(before) as never).length === 0;
    const before = block.nesting === "list" ? stored[index] : stored.find(agrees);
    return before ? continued(before) : completed(block.fields, found);
  });
}

/** The state after a write: every known planned value, and the server's value for each unknown one. */
export function fulfilled(fields: Fields, planned: ObjectValue, actual: ObjectValue): ObjectValue {
  return mapFields(fields, (field, name) => {
    const [promised, found] = [planned[name] ?? null, actual[name] ?? null] as const;
    if (isWhollyKnown(promised)) return promised;
    if (field.kind === "attribute" || promised === UNKNOWN) return found;
    const [elements, existing] = [promised, found] as [ObjectValue[], ObjectValue[]];
    // With an element missing, its position would give it the ids of the next.
    const partners = elements.length > existing.length && field.pair?.(elements as never, existing as never, {});
    return elements.map((element, index) => {
      const counterpart = partners ? existing[partners[index] ?? -1] : counterpartOf(field, element, index, existing);
      return fulfilled(field.fields, element, counterpart ?? completed(field.fields, {}));
    });
  });
}

/** The element read back that stands for a planned one. */
export function counterpartOf(
  block: Block,
  planned: ObjectValue,
  index: number,
  found: ObjectValue[],
): ObjectValue | undefined {
  if (block.nesting === "list") return found[index];
  return found.find((candidate) => sameArguments(block.fields, fulfilled(block.fields, planned, candidate), candidate));
}
