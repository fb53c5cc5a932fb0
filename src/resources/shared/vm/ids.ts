/** Configurations name a VM by its BIOS UUID, which a replica shares, or else by its managed object id. */

import { type Client, type MoRef, moRef, type Properties } from "../../../vsphere/index.ts";
import { NotFoundError, pathOf } from "../../../vsphere/inventory.ts";
import { refsWithUuid } from "../../../vsphere/vm/find.ts";
import type { Context } from "../../define.ts";

type Ids = Properties<"VirtualMachine", "name" | "config.uuid" | "config.instanceUuid">;

/** Tells apart VMs that share a UUID. */
export type Clue<Vm = MoRef> = (vm: Vm) => boolean | Promise<boolean>;

/** What a resource remembers of a VM that it has dealt with. */
export interface NotedVm {
  moid?: string | undefined;
  instanceUuid?: string | undefined;
}

export function sameUuid(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function readIds(vc: Client, { value }: MoRef): Promise<Ids | undefined> {
  return vc.read("VirtualMachine", value, ["name", "config.uuid", "config.instanceUuid"]);
}

export async function vmsWithUuid(vc: Client, id: string): Promise<MoRef[]> {
  if (/^(vm-)?\d+$/.test(id))
    return (await vc.read("VirtualMachine", id, ["name"])) ? [moRef("VirtualMachine", id)] : [];
  return refsWithUuid(vc, id.toLowerCase(), false);
}

/** Applies the clues in their order while more than one VM is left, and passes over a clue that fits none. */
export async function narrowed<Vm>(twins: Vm[], [clue, ...others]: Clue<Vm>[]): Promise<Vm[]> {
  if (!clue || twins.length < 2) return twins;
  const verdicts = await Promise.all(twins.map(clue));
  return narrowed(verdicts.includes(true) ? twins.filter((_, index) => verdicts[index]) : twins, others);
}

/** Undefined if no VM has the UUID. It never guesses between those that the clues leave. */
export async function findVmByUuid(vc: Client, uuid: string, ...clues: Clue[]): Promise<MoRef | undefined> {
  const refs = await narrowed(await vmsWithUuid(vc, uuid), clues);
  if (refs.length < 2) return refs[0];
  const paths = await Promise.all(refs.map(async (ref) => `${await pathOf(vc, ref)} (${ref.value})`));
  throw new Error(`Several VMs have the UUID ${uuid}: ${paths.join(", ")}. Give the moid of one in its place.`);
}

/** A VM that was registered again has another managed object id, and still its instance UUID. */
export async function followNote(
  vc: Client,
  id: string,
  { moid = "", instanceUuid }: NotedVm,
): Promise<MoRef | undefined> {
  const known = moRef("VirtualMachine", moid);
  const ids = await readIds(vc, known);
  // A VM whose host is lost reports no UUID.
  if (ids && (id === moid || sameUuid(ids["config.uuid"] ?? id, id))) return known;
  for (const ref of instanceUuid ? await vmsWithUuid(vc, id) : []) {
    if ((await readIds(vc, ref))?.["config.instanceUuid"] === instanceUuid) return ref;
  }
  return undefined;
}

/** The VM that a resource belongs to, whose other ids it notes. From then on a replica is not taken for it. */
export async function findNotedVm(id: string, { vc, notes }: Context, ...clues: Clue[]): Promise<MoRef | undefined> {
  const note: NotedVm = notes;
  const ref = note.moid ? await followNote(vc, id, note) : await findVmByUuid(vc, id, ...clues);
  if (!ref || (ref.value === note.moid && note.instanceUuid)) return ref;
  note.moid = ref.value;
  note.instanceUuid = (await readIds(vc, ref))?.["config.instanceUuid"] ?? note.instanceUuid;
  return ref;
}

export async function vmByUuid(vc: Client, uuid: string, ...clues: Clue[]): Promise<MoRef> {
  const found = await findVmByUuid(vc, uuid, ...clues);
  if (!found) throw new NotFoundError(`No VM has the UUID ${JSON.stringify(uuid)}.`);
  return found;
}

/** The VM that a resource is about to change. */
export async function requireNotedVm(id: string, context: Context, ...clues: Clue[]): Promise<MoRef> {
  const found = await findNotedVm(id, context, ...clues);
  if (!found) throw new Error(`No VM has the UUID ${JSON.stringify(id)}, or only a replica. Check it, and plan again.`);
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
