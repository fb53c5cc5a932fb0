import type { Plan } from "../../../schema/definition.ts";
import type { Context } from "../../define.ts";
import type { VmFields, VmState } from "../fields.ts";
import { notesOf } from "../notes.ts";

const REMEDY = "Set deletion_protection = false, and apply that first.";

export function refuseDestroy({ deletion_protection: guarded, name }: VmState, { report }: Context): void {
  if (guarded) report.error(`VM ${JSON.stringify(name)} is protected from deletion`, REMEDY);
}

/** The CLI asks for no plan of the destruction of a tainted VM, so the apply checks too. */
export function requireUnprotected({ deletion_protection: guarded }: VmState): void {
  if (guarded) throw new Error(`It is protected from deletion. If it is tainted, untaint it. ${REMEDY}`);
}

/**
 * Whatever its cause, `-replace` included, a replacement is planned twice: as an update, and then as a creation that is
 * handed the first plan's notes. Returns whether this is the second plan of a protected VM.
 */
export function refusesReplacement({ prior, predecessor }: Plan<VmFields>, context: Context): boolean {
  const notes = notesOf(context);
  notes.guarded = predecessor?.deletion_protection ? predecessor.name : undefined;
  if (prior || notes.guarded === undefined) return false;
  const summary = `VM ${JSON.stringify(notes.guarded)} is protected from deletion`;
  context.report.error(summary, `This plan would replace it. ${REMEDY}`, ["deletion_protection"]);
  return true;
}
