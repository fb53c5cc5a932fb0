/** The privileges that a configuration needs, from what the definitions of its resources state. */
import { DEFINITIONS, membersOf } from "../definitions.ts";

export function statesPrivileges(type: string): boolean {
  return DEFINITIONS.get(type)?.privileges !== undefined;
}

/** What calls for each privilege, given the paths of the arguments that each type, or `provider`, uses. */
export function neededPrivileges(used: ReadonlyMap<string, ReadonlySet<string>>): Map<string, string[]> {
  const reasons = new Map<string, string[]>();
  function add(reason: string, privileges: readonly string[] = []): void {
    for (const id of privileges) reasons.set(id, [...new Set(reasons.get(id)).add(reason)]);
  }
  for (const [type, paths] of used) {
    add(type, DEFINITIONS.get(type)?.privileges);
    for (const { path, name, field } of membersOf(type))
      if (paths.has(path)) add(`${type} (${name})`, field.privileges);
  }
  return reasons;
}
