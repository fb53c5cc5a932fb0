/**
 * Looks things up in the generated API table. Nothing is parsed until it is asked for, to keep start-up fast.
 *
 * A line is `Name @since Base member...`, with `-` for "none". A member is `name:Type`, then `[]` for an array,
 * `!` for a secret, and `@since` where that differs from its owner's. A method's first member is its result.
 */
import { DATA, MANAGED, METHODS } from "../generated/table.ts";

export interface Field {
  name: string;
  type: string;
  array: boolean;
  /** The API version that introduced it, unless every server has it. */
  since: string | undefined;
}

export interface Entry {
  name: string;
  since: string | undefined;
  /** Its own name, then those of its bases. */
  lineage: string[];
  /** In wire order: inherited fields first. */
  fields: Map<string, Field>;
}

function parseField(text: string, ownerSince: string | undefined): Field {
  const [, name = "", type = "", array, since] = /^(\w+):(\w+)(\[])?!?(?:@(.+))?$/.exec(text) ?? [];
  return { name, type, array: Boolean(array), since: since ?? ownerSince };
}

function lookupIn(table: string): (name: string) => Entry | undefined {
  const parsed = new Map<string, Entry | undefined>();
  function parse(name: string): Entry | undefined {
    const start = table.indexOf(`\n${name} `) + 1;
    if (start === 0) return undefined;
    const [, version = "-", baseName = "-", ...members] = table.slice(start, table.indexOf("\n", start)).split(" ");
    const since = version === "-" ? undefined : version.slice(1);
    const base = baseName === "-" ? undefined : lookup(baseName);
    const fields = new Map(base?.fields);
    for (const field of members.map((member) => parseField(member, since))) fields.set(field.name, field);
    return { name, since, lineage: [name, ...(base?.lineage ?? [])], fields };
  }
  function lookup(name: string): Entry | undefined {
    if (!parsed.has(name)) parsed.set(name, parse(name));
    return parsed.get(name);
  }
  return lookup;
}

export const dataType = lookupIn(DATA);
export const managedType = lookupIn(MANAGED);
/** By qualified name, such as `vim.CloneVM_Task`. */
export const methodEntry = lookupIn(METHODS);

/** Whether a data or managed type is `base` or descends from it. */
export function isSubtype(name: string, base: string): boolean {
  return name === base || ((managedType(name) ?? dataType(name))?.lineage.includes(base) ?? false);
}

/** The fields that a property path such as `config.hardware.device` passes through, as far as the table knows. */
export function fieldsAlong(start: Entry | undefined, path: string): Field[] {
  const fields: Field[] = [];
  let owner = start;
  for (const name of path.split(".")) {
    const field = owner?.fields.get(name);
    if (!field) break;
    fields.push(field);
    owner = dataType(field.type);
  }
  return fields;
}
