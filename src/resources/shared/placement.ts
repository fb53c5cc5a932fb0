/** Names and places of inventory objects. */

import { type Client, type MoRef, sameRef } from "../../vsphere/index.ts";
import { escapeName, unescapeName } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import type { Effect } from "../gate/gate.ts";
import { propertiesOf } from "./lookup.ts";

/** A name as the server stores it. Configurations may write `/` either plainly or as `%2f`. */
export function storedName(name: string): string {
  return escapeName(unescapeName(name));
}

export function sameName(a: string, b: string): boolean {
  return storedName(a).normalize() === storedName(b).normalize();
}

/** The one of these objects that has the name. */
export async function findNamed(vc: Client, name: string, refs: readonly MoRef[] = []): Promise<MoRef | undefined> {
  const entities = await Promise.all(
    refs.map(({ type, value }) => vc.read(type as "ManagedEntity", value, ["name"], { tolerateForbidden: true })),
  );
  return refs[entities.findIndex((entity) => sameName(entity?.name ?? "", name))];
}

export async function childNamed(vc: Client, folder: MoRef, name: string): Promise<MoRef | undefined> {
  return findNamed(vc, name, (await propertiesOf(vc, "Folder", folder.value, ["childEntity"])).childEntity);
}

export async function rename(ref: MoRef, name: string, { vc, signal }: Context): Promise<void> {
  await vc.task("Rename_Task", ref, { newName: storedName(name) }, { signal });
}

/** Does nothing if the object is there already, as it is after the folder itself was renamed. */
export async function moveIntoFolder(ref: MoRef, folder: MoRef, { vc, gate, signal }: Context): Promise<void> {
  const { parent } = await propertiesOf(vc, ref.type as "ManagedEntity", ref.value, ["parent"]);
  if (!sameRef(parent, folder)) await gate.task("MoveIntoFolder_Task", folder, { list: [ref] }, { signal });
}

/** The effects on an inventory object: a destroy deletes it, and an edit of one of `places` moves it. */
export function deletedOrMoved<It extends object>(
  { prior, planned }: { prior: It | null; planned: NoInfer<Omit<It, "id">> | null },
  target: Effect["target"],
  ...places: Exclude<keyof It, "id">[]
): Effect[] {
  if (!planned) return [{ harm: "delete", target }];
  return prior && places.some((place) => planned[place] !== prior[place]) ? [{ harm: "move", target }] : [];
}
