/** The two kinds of thing that groups, rules and overrides refer to. */

import { sameElements } from "../../schema/value.ts";
import { type Client, type MoRef, sameRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { type Effect, each } from "../gate/gate.ts";
import { admitList, without } from "../shared/members.ts";
import { anObject, type Need } from "../shared/needs.ts";
import { findVmByUuid, uuidOfVm, vmByUuid } from "../shared/vm/ids.ts";
import { hostRef } from "./configuration.ts";

export interface MemberKind {
  /** Undefined if it is gone. */
  find(vc: Client, id: string): Promise<MoRef | undefined>;
  require(vc: Client, id: string): Promise<MoRef>;
  need: Need;
  /** What a configuration calls it. Undefined if the server cannot tell. */
  idOf(vc: Client, ref: MoRef): Promise<string | undefined>;
}

export const VMS: MemberKind = {
  find: findVmByUuid,
  require: vmByUuid,
  need: (id, vc) => vmByUuid(vc, id),
  idOf: uuidOfVm,
};

export const HOSTS: MemberKind = {
  find: async (_, id) => hostRef(id),
  require: async (_, id) => hostRef(id),
  need: anObject("HostSystem"),
  idOf: async (_, ref) => ref.value,
};

export function sameId(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function sameIds(a: string[], b: string[]): boolean {
  return sameElements("set", a, b, sameId);
}

export function refsOfMembers(vc: Client, kind: MemberKind, ids: readonly string[]): Promise<MoRef[]> {
  return Promise.all(ids.map((id) => kind.require(vc, id)));
}

export async function idsOfMembers(vc: Client, kind: MemberKind, refs: readonly MoRef[] = []): Promise<string[]> {
  const ids = await Promise.all(refs.map((ref) => kind.idOf(vc, ref)));
  return ids.filter((id) => id !== undefined);
}

function lowered(ids: readonly string[] | null): string[] {
  return (ids ?? []).map((id) => id.toLowerCase());
}

export function memberEffects(prior: string[] | null, planned: string[] | null): Effect[] {
  return each("detach", without(lowered(prior), lowered(planned)));
}

/** Call before sending a whole list of members. */
export async function admitMembers(
  { vc, gate }: Context,
  kind: MemberKind,
  live: readonly MoRef[] | undefined,
  sent: readonly MoRef[],
): Promise<void> {
  const leaving = live?.filter((member) => !sent.some((other) => sameRef(member, other)));
  await admitList(gate, lowered(await idsOfMembers(vc, kind, leaving)), []);
}
