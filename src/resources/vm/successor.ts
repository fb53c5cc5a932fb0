import { type ObjectValue, UNKNOWN } from "../../schema/value.ts";

export interface Successor {
  isProtected?: boolean;
  /** The ids of VMs that `deletion_protection` does not cover, since they never ran. */
  neverRan?: string[];
  /** The disks that it keeps or attaches. */
  labels?: string[];
  paths?: string[];
}

export function tellPredecessor(notes: { successor?: Successor | undefined }, word: Successor): void {
  notes.successor = { ...notes.successor, ...word };
}

/** The draft, with the predecessor's id in place of each that is not known yet. `presumed` collects their names. */
export function withFormerIds(
  draft: ObjectValue,
  former: ObjectValue,
  isDoomed: (id: unknown) => boolean,
  presumed: Set<string>,
  home: unknown = former.datastore_id,
): ObjectValue {
  const entries = Object.entries(draft).map(([name, value]) => {
    if (Array.isArray(value) && typeof value[0] === "object")
      return [
        name,
        value.map((it, index) =>
          withFormerIds(
            it as ObjectValue,
            (former[name] as ObjectValue[] | undefined)?.[index] ?? {},
            isDoomed,
            presumed,
            home,
          ),
        ),
      ];
    // Only a datastore that comes with a path is looked at.
    const id =
      name === "datastore_id"
        ? typeof draft.path === "string" && (former[name] || home)
        : /^(template_uuid|resource_pool_id)$/.test(name) && former[name];
    if (value !== UNKNOWN || !id || isDoomed(id)) return [name, value];
    presumed.add(name);
    return [name, id];
  });
  return Object.fromEntries(entries);
}
