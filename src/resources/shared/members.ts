/** Lists that several parties add to, such as a zone's clusters. A resource owns only the members that it declares. */

import type { Call } from "../../schema/definition.ts";
import { quoteAll } from "../../schema/diagnostics.ts";
import type { Gate } from "../gate/gate.ts";

type Members = readonly string[] | null | undefined;

/** Notes that state holds whatever an import found, some of which may belong to others. */
export function markImported({ notes }: Call): void {
  notes.imported = true;
}

export function isImported({ notes }: Call): boolean {
  return notes.imported === true;
}

/** Call after an update: state now holds only what the configuration declares. */
export function markDeclared({ notes }: Call): void {
  delete notes.imported;
}

/** The stored members that the server still has, in their stored order. */
export function stillThere(stored: Members, live: Members): string[] {
  return (stored ?? []).filter((member) => live?.includes(member));
}

export function without(members: Members, others: Members): string[] {
  return (members ?? []).filter((member) => !others?.includes(member));
}

/** The members to take away. Those that only an import put in state stay on the server, with a warning. */
export function dropped(what: string, prior: Members, wanted: Members, call: Call): string[] {
  const undeclared = without(prior, wanted);
  if (undeclared.length === 0 || !isImported(call)) return undeclared;
  call.report.warn(
    `Some ${what} are no longer managed`,
    `An import found ${quoteAll(undeclared)}, which the configuration does not declare. They stay in vSphere.`,
  );
  return [];
}

/** The whole list for a call that replaces it: what is wanted, and what others added. */
export function merged(live: Members, wanted: Members, removed: Members): string[] {
  return [...new Set([...without(live, removed), ...(wanted ?? [])])];
}

export function sameMembers(a: Members, b: Members): boolean {
  return without(a, b).length === 0 && without(b, a).length === 0;
}

/** Call before sending a whole list, since the gate cannot see from such a call whom it leaves out. */
export function admitList(gate: Gate, live: Members, sent: Members): Promise<void> {
  return gate.admit(without(live, sent).map((target) => ({ harm: "detach", target })));
}
