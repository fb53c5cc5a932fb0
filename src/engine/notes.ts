import type { Notes } from "../schema/definition.ts";

/**
 * Private state is a JSON object with the incumbent's `schema_version` key, because the incumbent crashes on
 * anything else. Our notes live under a key of their own.
 */
export function encodeNotes(notes: Notes, version: number): Uint8Array {
  const holdfast = Object.values(notes).some((note) => note !== undefined) ? notes : undefined;
  return Buffer.from(JSON.stringify({ schema_version: String(version), holdfast }));
}

/** Private state that another provider wrote holds no notes of ours, whatever its form. */
export function decodeNotes(bytes: Uint8Array): Notes {
  try {
    return { ...JSON.parse(new TextDecoder().decode(bytes)).holdfast };
  } catch {
    return {};
  }
}
