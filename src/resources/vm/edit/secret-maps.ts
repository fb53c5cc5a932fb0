/** What a change to a write-only map costs. Its values are out of sight, so its version and keys decide. */

import { isDeepStrictEqual } from "node:util";
import type { Unknown } from "../../../schema/value.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";

export type SecretMarks = [
  version: number | null | Unknown | undefined,
  keys: (string | Unknown)[] | null | Unknown | undefined,
];

export function secretsDiffer(
  [version, keys]: SecretMarks,
  [storedVersion, storedKeys]: SecretMarks,
): boolean | Unknown {
  if (!isKnown(keys)) return UNKNOWN;
  if (!isDeepStrictEqual(keys ?? [], storedKeys ?? [])) return true;
  if (!keys?.length) return false;
  return isKnown(version) ? version !== storedVersion : UNKNOWN;
}

/** Never the map itself: the CLI quotes the line that a warning points at, which may hold a secret. */
export function causeOf(name: string, [version]: SecretMarks, [storedVersion]: SecretMarks): string {
  return `${name}_wo_${version === storedVersion ? "keys" : "version"}`;
}
