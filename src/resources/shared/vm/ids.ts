/** Configurations name a VM by its BIOS UUID, and the API by its managed object id. */

import { type Client, type MoRef, moRef, type Properties } from "../../../vsphere/index.ts";
import { NotFoundError, pathOf } from "../../../vsphere/inventory.ts";
import type { Context } from "../../define.ts";

type Ids = Properties<"VirtualMachine", "config.uuid" | "config.instanceUuid">;

export function sameUuid(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** BIOS UUIDs are not unique: a replica has its original's. */
export async function vmsWithUuid(vc: Client, uuid: string): Promise<MoRef[]> {
  const index = (await vc.about()).content.searchIndex ?? moRef("SearchIndex", "SearchIndex");
  return (await vc.call("FindAllByUuid", index, { uuid: uuid.toLowerCase(), vmSearch: true })) ?? [];
}

/** Undefined if no VM has the UUID. It never guesses between duplicates. */
export async function findVmByUuid(vc: Client, uuid: string): Promise<MoRef | undefined> {
  const refs = await vmsWithUuid(vc, uuid);
  if (refs.length < 2) return refs[0];
  const paths = await Promise.all(refs.map((ref) => pathOf(vc, ref)));
  throw new Error(`Several VMs have the UUID ${uuid}: ${paths.join(", ")}. Give each its own.`);
}

/**
 * The VM that a resource belongs to, whose other ids it notes. From then on a VM that shares only the BIOS UUID is not
 * taken for it. One that was registered again has another managed object id, and still its instance UUID.
 */
export async function findNotedVm(uuid: string, { vc, notes }: Context): Promise<MoRef | undefined> {
  const idsOf = (ref: MoRef): Promise<Ids | undefined> =>
    vc.read("VirtualMachine", ref.value, ["config.uuid", "config.instanceUuid"]);
  const noted = (ref: MoRef, ids: Ids | undefined): MoRef => {
    Object.assign(notes, { moid: ref.value, instanceUuid: ids?.["config.instanceUuid"] ?? notes.instanceUuid });
    return ref;
  };
  if (typeof notes.moid !== "string") {
    const ref = await findVmByUuid(vc, uuid);
    return ref && noted(ref, await idsOf(ref));
  }
  const known = moRef("VirtualMachine", notes.moid);
  const ids = await idsOf(known);
  // A VM whose host is lost reports no UUID.
  if (ids && sameUuid(ids["config.uuid"] ?? uuid, uuid)) return noted(known, ids);
  for (const ref of notes.instanceUuid ? await vmsWithUuid(vc, uuid) : []) {
    const others = await idsOf(ref);
    if (others?.["config.instanceUuid"] === notes.instanceUuid) return noted(ref, others);
  }
  return undefined;
}

export async function vmByUuid(vc: Client, uuid: string): Promise<MoRef> {
  const found = await findVmByUuid(vc, uuid);
  if (!found) throw new NotFoundError(`No VM has the UUID ${JSON.stringify(uuid)}.`);
  return found;
}

export async function vmByBothIds(vc: Client, uuid: string, moid: string): Promise<MoRef> {
  const found = (await vmsWithUuid(vc, uuid)).find(({ value }) => value === moid);
  if (found) return found;
  throw new NotFoundError(
    `No VM has both the id ${JSON.stringify(moid)} and the UUID ${JSON.stringify(uuid)}. Check them, and plan again.`,
  );
}

/** Undefined if the VM is gone, or so inaccessible that the server has no configuration for it. */
export async function uuidOfVm(vc: Client, ref: MoRef): Promise<string | undefined> {
  return (await vc.read("VirtualMachine", ref.value, ["config.uuid"]))?.["config.uuid"];
}
