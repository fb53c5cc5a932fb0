/** The provider's own definitions, by the names that a configuration uses. */
import { domains } from "../provider.ts";
import { providerFields } from "../provider-settings.ts";
import type { Domain, Privileged } from "../resources/define.ts";

export type Definition = Pick<Domain["resources"][number], "fields"> & Privileged;
type Fields = Definition["fields"];

/** By `provider`, a resource's type, or `data.` and a data source's type. */
export const DEFINITIONS: ReadonlyMap<string, Definition> = new Map<string, Definition>([
  ["provider", { fields: providerFields }],
  ...domains.flatMap(({ resources }) => resources.map((it) => [it.type, it] as const)),
  ...domains.flatMap(({ dataSources }) => dataSources.map((it) => [`data.${it.type}`, it] as const)),
]);

export interface Member {
  /** The names from the outermost block down, joined by dots. */
  path: string;
  name: string;
  field: Fields[string];
}

/** Every attribute and block of a definition, at any depth. A block comes before what it holds. */
export function membersOf(key: string): Member[] {
  const within = (fields: Fields, prefix: string): Member[] =>
    Object.entries(fields).flatMap(([name, field]) => [
      { path: prefix + name, name, field },
      ...(field.kind === "block" ? within(field.fields, `${prefix}${name}.`) : []),
    ]);
  return within(DEFINITIONS.get(key)?.fields ?? {}, "");
}
