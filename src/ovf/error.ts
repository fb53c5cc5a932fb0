/** A fault in an appliance or in how it was asked for. The message is written for the user. */
export class OvfError extends Error {
  override name = "OvfError";
}

/** A file that is not there, which is an answer rather than a fault for optional files. */
export class MissingFileError extends OvfError {}

export function reason(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(reason).join("; ");
  return error instanceof Error ? error.message : String(error);
}

export function quoted(names: readonly string[]): string {
  return names.length === 0 ? "none" : names.map((name) => JSON.stringify(name)).join(", ");
}
