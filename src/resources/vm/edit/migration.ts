import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath } from "../../../schema/diagnostics.ts";
import type { Unknown } from "../../../schema/value.ts";
import { isKnown } from "../../../schema/value.ts";
import type { PlannedEffects } from "./effects.ts";

/** A standalone host cannot move a VM's files. */
export function whenMoved(id: string, { stored }: { stored: unknown }): string | false {
  return Boolean(id && stored) && id !== stored && "vCenter to move";
}

export function planMigration(
  subject: string,
  path: Path,
  configured: string | null | Unknown,
  stored: string | null,
  { effects }: { effects: PlannedEffects },
): void {
  if (!isKnown(configured)) effects.mayHave("migrate", formatPath(path));
  else if (configured && configured !== stored) {
    const from = stored ? ` from ${stored}` : "";
    effects.add("migrate", `moves ${subject}${from} to ${configured}, because ${path.at(-1)} changes`, path);
  }
}
