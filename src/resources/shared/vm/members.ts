/** The VMs that a group or a rule lists. Each is noted, so that a replica is not taken for it. */

import type { MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import type { Clue, NotedVm } from "./ids.ts";
import { followNote, narrowed, readIds, vmByUuid, vmsWithUuid } from "./ids.ts";

/** By the id that the configuration has, in lower case. */
type NotedMembers = Record<string, NotedVm & { name?: string | undefined }>;

function membersIn({ notes }: Context): NotedMembers {
  return (notes.vms ?? {}) as NotedMembers;
}

async function noteOf(ref: MoRef, { vc }: Context): Promise<NotedMembers[string]> {
  const ids = await readIds(vc, ref);
  return { moid: ref.value, instanceUuid: ids?.["config.instanceUuid"], name: ids?.name };
}

async function findMember(id: string, context: Context, isEligible: Clue): Promise<MoRef> {
  const { vc } = context;
  const note = membersIn(context)[id.toLowerCase()];
  if (!note) return vmByUuid(vc, id, isEligible);
  const same = await followNote(vc, id, note);
  if (same) return same;
  // A VM that was restored from a backup keeps nothing else.
  const hasItsName = async (ref: MoRef): Promise<boolean> => (await readIds(vc, ref))?.name === note.name;
  const [restored, other] = await narrowed(await vmsWithUuid(vc, id), [hasItsName, isEligible]);
  if (!restored) return vmByUuid(vc, id);
  if (!other && (await hasItsName(restored))) return restored;
  throw new Error(
    `The VM ${JSON.stringify(note.name)} is gone, and ${restored.value}, which has its UUID ${id}, may be a replica. Remove the UUID, or put that moid in its place.`,
  );
}

/** The VMs to send. `isEligible` says which could be a member at all. */
export async function refsOfVms(ids: readonly string[], context: Context, isEligible: Clue): Promise<MoRef[]> {
  const found = await Promise.all(ids.map(async (id) => [id, await findMember(id, context, isEligible)] as const));
  const noted = found.map(async ([id, ref]) => [id.toLowerCase(), await noteOf(ref, context)]);
  context.notes.vms = { ...membersIn(context), ...Object.fromEntries(await Promise.all(noted)) };
  return found.map(([, ref]) => ref);
}

/**
 * What the configuration calls each of the server's members. The replica of a noted VM goes by its managed object id,
 * and a VM that reports no UUID by nothing.
 */
export async function idsOfVms(
  refs: readonly MoRef[],
  listed: readonly string[],
  context: Context,
): Promise<(string | undefined)[]> {
  const noted = membersIn(context);
  const all = await Promise.all(refs.map((ref) => readIds(context.vc, ref)));
  return refs.map(({ value: moid }, index) => {
    const { name, "config.uuid": uuid, "config.instanceUuid": instanceUuid } = all[index] ?? {};
    if (listed.includes(moid)) return moid;
    if (!uuid) return undefined;
    const note = noted[uuid];
    const isAlone = all.filter((it) => it?.["config.uuid"] === uuid).length === 1;
    const isNoted = note?.moid === moid || note?.instanceUuid === instanceUuid || (isAlone && note?.name === name);
    if (note && !isNoted) return moid;
    if ((note || isAlone) && listed.some((id) => id.toLowerCase() === uuid))
      context.notes.vms = { ...membersIn(context), [uuid]: { moid, instanceUuid, name } };
    return uuid;
  });
}

/** Call once a list is written. A VM that it no longer has is looked up afresh should it return. */
export function forgetVmsBesides(listed: readonly string[], context: Context): void {
  const kept = Object.entries(membersIn(context)).filter(([id]) => listed.some((it) => it.toLowerCase() === id));
  context.notes.vms = kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
