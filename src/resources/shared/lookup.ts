import { string } from "../../schema/attributes.ts";
import type { Client, ManagedTypeName, MoRef, Paths, Properties } from "../../vsphere/index.ts";
import { findOne, NotFoundError, nearMatches, type Search, unescapeName } from "../../vsphere/inventory.ts";

/** The arguments of a data source that finds an inventory object. */
export const lookupFields = {
  name: string({ doc: "Its name, or its relative or absolute path. It may hold wildcards.", required: true }),
  datacenter_id: string({ doc: "The datacenter to search. Without it, all are searched." }),
};

export type Kind = Omit<Search, "name" | "datacenterId">;

export function lookUp(vc: Client, kind: Kind, by: { name: string; datacenter_id?: string | null }): Promise<MoRef> {
  return findOne(vc, { ...kind, name: by.name, datacenterId: by.datacenter_id || undefined });
}

/** No name means the only one. So does any name on ESXi, which has just one datacenter and one host. */
export async function nameOrOnly(vc: Client, name: string | null): Promise<string> {
  return name && (await vc.about()).isVCenter ? name : "*";
}

/** Reads an object that must exist. */
export async function propertiesOf<Type extends ManagedTypeName, const Path extends string>(
  vc: Client,
  type: Type,
  id: string,
  paths: Paths<Type, Path>,
): Promise<Properties<Type, Path>> {
  const properties = await vc.read<Type, Path>(type, id, paths);
  if (!properties) throw new Error(`No ${type} has the id ${JSON.stringify(id)}.`);
  return properties;
}

/** The names of those objects that still exist. One that the user may not see goes by its id. */
export async function namesOf(vc: Client, refs: readonly MoRef[] = []): Promise<string[]> {
  const names = refs.map(async ({ type, value }) => {
    const entity = await vc.read(type as "ManagedEntity", value, ["name"], { tolerateForbidden: true });
    return entity ? [unescapeName(entity.name ?? value)] : [];
  });
  return (await Promise.all(names)).flat();
}

/** Terraform normalises every string to NFC; the server does not. */
export function hasName(name: string): (item: { name: string }) => boolean {
  return (item) => item.name.normalize() === name.normalize();
}

/** The one item with this name, among things that are not in the inventory tree. */
export function pickNamed<Item extends { id: string; name: string }>(what: string, name: string, items: Item[]): Item {
  const [first, ...others] = items.filter(hasName(name));
  if (!first) {
    const names = items.map((item) => item.name);
    throw new NotFoundError(`No ${what} is named "${name}".`, nearMatches(name, names));
  }
  if (others.length === 0) return first;
  const ids = [first, ...others].map(({ id }) => id).join(", ");
  throw new Error(`More than one ${what} is named "${name}". Use the id of one instead: ${ids}.`);
}
