/** The privileges that a configuration needs, from what the definitions of its types and arguments state. */
import { domains } from "../../provider.ts";
import { entriesIn, valuesAt } from "../configuration/syntax.ts";
import { DEFINITIONS, type Definition } from "../definitions.ts";

/** The bodies of a configuration's blocks, by `provider`, a resource's type, or `data.` or `action.` and a type. */
export type Uses = ReadonlyMap<string, readonly unknown[]>;

export interface Need {
  /** False if every reason has a condition. */
  always: boolean;
  /** Such as "vsphere_folder (tags)" or "vsphere_folder, if it is renamed". A need that always holds has no conditions. */
  reasons: string[];
}

type Field = Definition["fields"][string];
type Statement = Pick<Field, "privileges" | "privilegesIf" | "readPrivileges" | "sparesPrivileges">;

const PRIVILEGED: ReadonlyMap<string, Definition> = new Map([
  ...DEFINITIONS,
  ...domains.flatMap(({ actions = [] }) => actions.map((it) => [`action.${it.type}`, it] as const)),
]);

/** Single Sign-On goes by its own groups, not by privileges. */
export function isBeyondRoles(type: string): boolean {
  return !/^(provider$|data\.|action\.)/.test(type) && PRIVILEGED.get(type)?.privileges === undefined;
}

/** By privilege, in order. */
export function neededPrivileges(uses: Uses): Map<string, Need> {
  const [always, atTimes] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  const note = (reasons: typeof always, ids: readonly string[], reason: string): void => {
    for (const id of ids) reasons.set(id, new Set(reasons.get(id)).add(reason));
  };
  for (const [type, bodies] of uses) {
    const definition = PRIVILEGED.get(type);
    if (!definition) continue;
    for (const body of bodies) {
      const given = argumentsIn(body, definition.fields).map(([name, it]) => [`${type} (${name})`, it] as const);
      const spared = given.flatMap(([, it]) => it.sparesPrivileges ?? []);
      for (const [subject, stated] of [[type, definition] as const, ...given]) {
        const { privileges = [], readPrivileges = [], privilegesIf = {} } = stated;
        note(always, [...privileges.filter((id) => !spared.includes(id)), ...readPrivileges], subject);
        for (const [condition, ids] of Object.entries(privilegesIf)) note(atTimes, ids, `${subject}, if ${condition}`);
      }
    }
  }
  const ids = [...new Set([...always.keys(), ...atTimes.keys()])].sort();
  return new Map(
    ids.map((id) => [id, { always: always.has(id), reasons: [...(always.get(id) ?? atTimes.get(id) ?? [])] }]),
  );
}

/** What each argument and block of a body states, at any depth. A `dynamic` block counts as the block that it makes. */
function argumentsIn(body: unknown, fields: Definition["fields"]): [name: string, Statement][] {
  const made = entriesIn(valuesAt(body, "dynamic")).map(
    ([name, it]) => [name, [{}, ...valuesAt(it, "content")]] as const,
  );
  return [...entriesIn(body), ...made].flatMap(([name, value]): [string, Statement][] => {
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!field || value === null || value === undefined) return [];
    if (field.kind === "attribute") return [[name, statementFor(field, value)]];
    if (Array.isArray(value) && value.length === 0) return [];
    return [[name, field], ...argumentsIn(value, field.fields)];
  });
}

function statementFor(field: Extract<Field, { kind: "attribute" }>, value: unknown): Statement {
  const { privileges = [], privilegesIf, privilegesByValue: choices } = field;
  if (choices && Object.hasOwn(choices, String(value))) return { privileges: choices[String(value)] ?? [] };
  if (choices) {
    return { privilegesIf: Object.fromEntries(Object.entries(choices).map(([it, ids]) => [`it is "${it}"`, ids])) };
  }
  const isEmpty = typeof value === "object" ? Object.keys(value as object).length === 0 : !value;
  const asksNothing = field.mode === "default" ? value === field.default : isEmpty;
  return asksNothing ? { privilegesIf: { ...privilegesIf, "it had another value": privileges } } : field;
}
