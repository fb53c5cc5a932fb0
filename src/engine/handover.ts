/** What a plan tells the call that follows it. It travels in private state, and is never stored. */
import type { Notes } from "../schema/definition.ts";
import { type Fields, mapFields } from "../schema/fields.ts";
import { entriesOf } from "../schema/records.ts";
import type { ObjectValue } from "../schema/value.ts";

/** The arguments that a configuration sets, and for a block those of each element. */
export type Given = { [name: string]: true | Given[] };

export interface Handover {
  /** The id of the object that was planned for. A plan of a creation that is handed one is a replacement's. */
  from?: unknown;
  /** The CLI hands the second plan's private state to the destroying half of a replacement, too. */
  replaced?: Notes | undefined;
  given?: Given | undefined;
  /** What the plan of a creation has put in `notes.successor`. */
  successor?: unknown;
}

export function takeHandover(notes: Notes): Handover {
  const { handover = {} } = notes;
  delete notes.handover;
  delete notes.successor;
  return handover as Handover;
}

export function givenIn(fields: Fields, config: ObjectValue): Given {
  const entries = entriesOf(fields).flatMap(([name, field]): [string, Given[string]][] => {
    const value = config[name] ?? null;
    if (field.kind === "attribute" || !Array.isArray(value)) return value === null ? [] : [[name, true]];
    if (value.length === 0) return [];
    return [[name, field.nesting === "set" || value.map((element) => givenIn(field.fields, element as ObjectValue))]];
  });
  return Object.fromEntries(entries);
}

/**
 * The configuration as the plan saw it. The one that the CLI hands to an apply ignores `ignore_changes`, so it gives
 * only the write-only `secrets`, which no plan holds.
 */
export function plannedConfig(
  fields: Fields,
  planned: ObjectValue,
  given: Given | undefined,
  secrets: ObjectValue | undefined,
): ObjectValue {
  if (!given) return planned;
  return mapFields(fields, (field, name) => {
    const [value, parts] = [planned[name] ?? null, given[name]] as const;
    if (!parts) return field.kind === "block" ? [] : null;
    if (field.kind === "attribute") return field.writeOnly ? (secrets?.[name] ?? null) : value;
    if (parts === true) return value;
    const beside = secrets?.[name] as ObjectValue[] | undefined;
    return (value as ObjectValue[]).map((it, index) => plannedConfig(field.fields, it, parts[index], beside?.[index]));
  });
}
