import { isDeepStrictEqual } from "node:util";
import { isLeftToServer, isOutput, sameField } from "../schema/compare.ts";
import type { Path } from "../schema/diagnostics.ts";
import { type Attribute, type Block, type Field, type Fields, mapFields } from "../schema/fields.ts";
import { entriesOf } from "../schema/records.ts";
import { isEmpty, isWhollyKnown, type ObjectValue, UNKNOWN, type Value } from "../schema/value.ts";
import { planTwins } from "./write-only.ts";

/**
 * Plans from the configuration and the prior state. Core's proposed state is never used: it cannot show that an
 * argument was removed, and it merges blocks by position, which gives one disk another's UUID.
 *
 * `moved` says that the prior element stood at another position. Core accepts a prior spelling in place of a
 * configured value only from the same position.
 */
export function planFields(fields: Fields, config: ObjectValue, prior?: ObjectValue, moved = false): ObjectValue {
  const planned = mapFields(fields, (field, name) => {
    const configured = config[name] ?? null;
    const stored = prior && (prior[name] ?? null);
    if (field.kind === "block") return planBlock(field, name, configured, prior, moved);
    if (configured === null || isOutput(field)) return planOmitted(field, stored);
    if (stored === undefined || stored === null || moved) return configured;
    return isLeftToServer(field, configured) || sameField(field, configured, stored) ? stored : configured;
  });
  return planTwins(fields, config, planned, prior);
}

function planOmitted(attribute: Attribute, stored: Value | undefined): Value {
  switch (attribute.mode) {
    case "computed":
    case "inherited":
      return stored === undefined ? UNKNOWN : stored;
    case "default": {
      const fallback = attribute.default as Value;
      return stored !== undefined && sameField(attribute, fallback, stored) ? stored : fallback;
    }
    case "optional":
      return stored !== undefined && isEmpty(stored) ? stored : null;
    default:
      return null;
  }
}

function planBlock(
  block: Block,
  name: string,
  configured: Value,
  prior: ObjectValue | undefined,
  moved: boolean,
): Value {
  if (configured === UNKNOWN) return UNKNOWN;
  const stored = prior?.[name] as ObjectValue[] | undefined;
  const elements = (configured ?? []) as ObjectValue[];
  if (elements.length === 0 && block.inherited) return stored ?? UNKNOWN;
  const partners =
    block.pair?.(elements as never, (stored ?? []) as never, prior ?? {}) ??
    pairElements(block, elements, stored ?? []);
  return elements.map((element, index) => {
    const partner = partners[index];
    const displaced = moved || (block.nesting === "list" && partner !== index);
    return planFields(block.fields, element, partner === undefined ? undefined : stored?.[partner], displaced);
  });
}

function pairElements(block: Block, configured: ObjectValue[], stored: ObjectValue[]): (number | undefined)[] {
  if (block.nesting === "list") return configured.map((_, index) => (index < stored.length ? index : undefined));
  const taken = new Set<number>();
  return configured.map((element) => {
    const unchanged = (candidate: ObjectValue, index: number): boolean =>
      !taken.has(index) && sameField(block, [planFields(block.fields, element, candidate)], [candidate]);
    const partner = stored.findIndex(unchanged);
    taken.add(partner);
    return partner < 0 ? undefined : partner;
  });
}

/**
 * The paths of the changed fields that are marked as replacing the object. Adding or dropping an element of a list
 * replaces only if the block itself is marked.
 */
export function replacementPaths(fields: Fields, planned: ObjectValue, prior: ObjectValue, at: Path = []): Path[] {
  return entriesOf(fields).flatMap(([name, field]): Path[] => {
    if (!canReplace(field)) return [];
    const [after, before] = [planned[name] ?? null, prior[name] ?? null] as const;
    if (sameField(field, after, before)) return [];
    const path = [...at, name];
    if (field.kind === "attribute" || field.change === "replace" || after === UNKNOWN) return [path];
    if (field.nesting === "set") return sameField(replacingPart(field), after, before) ? [] : [path];
    const [elements, stored] = [after, before ?? []] as [ObjectValue[], ObjectValue[]];
    const partners = field.pair?.(elements as never, stored as never, prior) ?? pairElements(field, elements, stored);
    return elements.flatMap((element, index) => {
      const continued = stored[partners[index] ?? -1];
      const paths = continued ? replacementPaths(field.fields, element, continued, [...path, index]) : [];
      // Core drops a path whose value is unchanged at that position, which says nothing of an element that moved.
      return paths.length > 0 && partners[index] !== index ? [path] : paths;
    });
  });
}

/**
 * The planned value, with the stored one in place of each part that is not known yet. A part that names an object
 * which this run replaces is certain to change, and stays unknown.
 */
export function presumedUnchanged(planned: Value, stored: Value, isDoomed: (value: unknown) => boolean): Value {
  if (planned === UNKNOWN) return isDoomed(stored) ? UNKNOWN : stored;
  if (typeof planned !== "object" || planned === null || isWhollyKnown(planned)) return planned;
  if (Array.isArray(planned)) {
    // An element that is known claims its stored equal, wherever that stands: a set has no order.
    const unclaimed = (Array.isArray(stored) ? stored : []).filter(
      (element) => !planned.some((other) => isDeepStrictEqual(other, element)),
    );
    return planned.map((element) =>
      isWhollyKnown(element) || unclaimed.length === 0
        ? element
        : presumedUnchanged(element, unclaimed.shift() as Value, isDoomed),
    );
  }
  const before = (stored ?? {}) as ObjectValue;
  return Object.fromEntries(
    Object.entries(planned).map(([name, part]) => [name, presumedUnchanged(part, before[name] ?? null, isDoomed)]),
  );
}

function replacingPart(block: Block): Block {
  if (block.change === "replace") return block;
  const parts = Object.entries(block.fields)
    .filter(([, field]) => canReplace(field))
    .map(([name, field]) => [name, field.kind === "block" ? replacingPart(field) : field]);
  return { ...block, fields: Object.fromEntries(parts) };
}

function canReplace(field: Field): boolean {
  return field.change === "replace" || (field.kind === "block" && Object.values(field.fields).some(canReplace));
}
