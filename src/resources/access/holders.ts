/** Which of an object's permissions a configured one is. The server's name for each holder is noted when it is granted. */
import type { Call } from "../../schema/definition.ts";
import { type Grant, sameAccess, sameGrant, sameHolder } from "./grant-fields.ts";
import { areNamesakes, likelySame, mayBeSame, normalPrincipal } from "./principal.ts";

type Noted = Pick<Call, "notes">;

function keyOf({ is_group, user_or_group }: Grant): string {
  return `${is_group ? "group" : "user"} ${normalPrincipal(user_or_group)}`;
}

function namesIn({ notes }: Noted): Record<string, string> {
  return (notes.holders ?? {}) as Record<string, string>;
}

export function isNoted(grant: Grant, call: Noted): boolean {
  return keyOf(grant) in namesIn(call);
}

export function asReported(grant: Grant, call: Noted): Grant {
  return { ...grant, user_or_group: namesIn(call)[keyOf(grant)] ?? grant.user_or_group };
}

export function noteHolder(grant: Grant, held: Grant, call: Noted): void {
  call.notes.holders = { ...namesIn(call), [keyOf(grant)]: held.user_or_group };
}

export function forgetAllBut(grants: Grant[], call: Noted): void {
  const kept = grants.map(keyOf);
  call.notes.holders = Object.fromEntries(Object.entries(namesIn(call)).filter(([key]) => kept.includes(key)));
}

/** The server's entry for a grant. Without a note there may be no telling, and then the `namesakes` are those that it may be. */
export function entryOf(grant: Grant, live: Grant[], call: Noted): { held?: Grant | undefined; namesakes: Grant[] } {
  const held = live.find((entry) => sameHolder(entry, asReported(grant, call)));
  if (held || isNoted(grant, call)) return { held, namesakes: [] };
  const namesakes = live.filter((entry) => sameHolder(entry, grant, mayBeSame));
  const [only, ...others] = namesakes;
  return only && others.length === 0 && sameHolder(only, grant, likelySame)
    ? { held: only, namesakes: [] }
    : { namesakes };
}

/**
 * The entries that a grant may have become. One that was there before counts only if the server `accepted` the grant,
 * since granting what is held already changes nothing.
 */
export function outcomesOf(wanted: Grant, before: Grant[], after: Grant[], accepted: boolean): Grant[] {
  const alike = after.filter((entry) => sameAccess(entry, wanted));
  const fresh = alike.filter((entry) => !before.some((old) => sameGrant(old, entry)));
  const bestFirst = [
    alike.filter((entry) => sameHolder(entry, wanted)),
    fresh.filter((entry) => sameHolder(entry, wanted, areNamesakes)),
    accepted && hasOwnLoginName(wanted) ? fresh : [],
    accepted ? alike.filter((entry) => sameHolder(entry, wanted, mayBeSame)) : [],
  ];
  return bestFirst.find((entries) => entries.length > 0) ?? [];
}

/** An accepted grant that `outcomesOf` cannot find was held already, under a name that need not resemble it. */
export function priorHoldersOf(wanted: Grant, live: Grant[], declared: Grant[], call: Noted): Grant[] {
  const others = declared.filter((one) => !sameHolder(one, wanted)).map((one) => entryOf(one, live, call).held);
  return live.filter((it) => it.is_group === wanted.is_group && sameAccess(it, wanted) && !others.includes(it));
}

/** In Active Directory, john.doe@example.com can be EXAMPLE\jdoe. */
export function hasOwnLoginName({ user_or_group }: Grant): boolean {
  return user_or_group.includes("@");
}

/** Whether `outcomesOf` can tell these apart after one call. */
export function areDistinct(grants: Grant[]): boolean {
  const hasNamesake = (one: Grant): boolean =>
    grants.some((other) => other !== one && sameHolder(one, other, areNamesakes));
  return !grants.some((one) => hasOwnLoginName(one) || hasNamesake(one));
}
