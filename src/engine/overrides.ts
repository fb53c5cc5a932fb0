/**
 * Values that the server accepted and then overrode, where trying again would cost a restart. They stay visible as
 * drift, but the resource is told that they are applied, for as long as both the wish and the server's answer stand.
 */
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Notes } from "../schema/definition.ts";
import type { Path } from "../schema/diagnostics.ts";
import { isWhollyKnown, type ObjectValue } from "../schema/value.ts";
import { valueAt, withValueAt } from "./paths.ts";

interface Override {
  path: Path;
  /** Of the wanted and the found value, either of which may be a secret. */
  digest: string;
}

const overridesIn = (notes: Notes): Override[] => (notes.overridden ?? []) as Override[];

function digestAt(path: Path, wanted: ObjectValue, found: ObjectValue): string {
  const values = [wanted, found].map((it) => valueAt(it, path) || null);
  return createHash("sha256").update(JSON.stringify(values)).digest("base64url");
}

/** Where this change would only repeat what the server has overridden before. */
export function futilePaths(notes: Notes, planned: ObjectValue, prior: ObjectValue): Path[] {
  return overridesIn(notes).flatMap(({ path, digest }) =>
    isWhollyKnown(valueAt(planned, path)) && digestAt(path, planned, prior) === digest ? [path] : [],
  );
}

export function asIfApplied(prior: ObjectValue, planned: ObjectValue, paths: Path[]): ObjectValue {
  return paths.reduce((values, path) => withValueAt(values, path, valueAt(planned, path)) as ObjectValue, prior);
}

/** Notes the overrides of a write, and forgets those of the values that it changed. */
export function noteOverrides(
  notes: Notes,
  paths: Path[],
  { prior, planned, actual }: { prior: ObjectValue | null; planned: ObjectValue; actual: ObjectValue },
): void {
  const overrides = [
    ...overridesIn(notes).filter(({ path }) => isDeepStrictEqual(valueAt(planned, path), valueAt(prior, path))),
    ...paths.map((path) => ({ path, digest: digestAt(path, planned, actual) })),
  ];
  notes.overridden = overrides.length > 0 ? overrides : undefined;
}
