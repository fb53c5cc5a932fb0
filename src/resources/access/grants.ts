/** Reading, granting and revoking the permissions on one object. */
import { quoteAll } from "../../schema/diagnostics.ts";
import { fromApi, toApi } from "../../schema/mapping.ts";
import type { Permission } from "../../vsphere/generated/vim.ts";
import { type Client, isFault, type MoRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { unlessGone } from "../shared/removal.ts";
import { claim, claimed, inTurn } from "../shared/turns.ts";
import { type Grant, grantFields, holdersOf, sameHolder } from "./grant-fields.ts";
import {
  areDistinct,
  asReported,
  entryOf,
  hasOwnLoginName,
  isNoted,
  noteHolder,
  outcomesOf,
  priorHoldersOf,
} from "./holders.ts";
import { samePrincipal } from "./principal.ts";
import { authorizationManager } from "./role.ts";

export async function grantsOn(vc: Client, entity: MoRef): Promise<Grant[]> {
  const found = await vc.call("RetrieveEntityPermissions", await authorizationManager(vc), {
    entity,
    inherited: false,
  });
  const grants = (found ?? []).map((permission) => fromApi(grantFields, permission) as Grant);
  return grants.sort((a, b) => (a.user_or_group.toLowerCase() < b.user_or_group.toLowerCase() ? -1 : 1));
}

function keyOf(entity: MoRef, holder?: Grant): string {
  return `permissions on ${entity.value}${holder ? ` ${holder.is_group}` : ""}`;
}

/** Also notes the server's name for each holder, even after a failure: the server keeps what precedes a refused grant. */
export async function grant(entity: MoRef, grants: Grant[], declared: Grant[], context: Context): Promise<void> {
  if (grants.length === 0) return;
  const { vc } = context;
  const manager = await authorizationManager(vc);
  for (const wanted of grants) claim(vc, keyOf(entity, wanted), [wanted.user_or_group]);
  await inTurn(vc, keyOf(entity), async () => {
    for (const batch of areDistinct(grants) ? [grants] : grants.map((one) => [one])) {
      const before = await grantsOn(vc, entity);
      const permission = batch.map((wanted) => toApi<Permission>(grantFields, wanted));
      let accepted = false;
      try {
        await vc.call("SetEntityPermissions", manager, { entity, permission }, { repeatable: true });
        accepted = true;
      } finally {
        const after = await grantsOn(vc, entity).catch(() => []);
        for (const wanted of batch) learn(entity, wanted, outcomesOf(wanted, before, after, accepted), context);
      }
    }
    for (const wanted of grants.filter(hasOwnLoginName)) await learnPriorHolder(entity, wanted, declared, context);
  });
}

async function learnPriorHolder(entity: MoRef, wanted: Grant, declared: Grant[], context: Context): Promise<void> {
  if (isNoted(wanted, context)) return;
  const live = await grantsOn(context.vc, entity);
  const { held, namesakes } = entryOf(wanted, live, context);
  if (held || namesakes.length > 0) return;
  const candidates = priorHoldersOf(wanted, live, declared, context);
  learn(entity, wanted, candidates, context);
  if (candidates.length < 2) return;
  throw new Error(
    `${wanted.user_or_group} has this role already, as one of ${quoteAll(holdersOf(candidates))}. Nothing was revoked. Write user_or_group as the server does.`,
  );
}

function learn(entity: MoRef, wanted: Grant, outcomes: Grant[], context: Context): void {
  const [held, ...others] = outcomes;
  if (held && others.length === 0) noteHolder(wanted, held, context);
  const possible = isNoted(wanted, context) ? [asReported(wanted, context)] : outcomes;
  claim(context.vc, keyOf(entity, wanted), holdersOf(possible));
}

/** Spares whatever may be one of the `kept` grants, or has been granted in this apply, under any spelling. */
export async function revoke(entity: MoRef, grants: Grant[], kept: Grant[], context: Context): Promise<void> {
  if (grants.length === 0) return;
  const { vc, report } = context;
  await inTurn(vc, keyOf(entity), async () => {
    const live = await grantsOn(vc, entity);
    const wanted = kept.map((one) => entryOf(one, live, context));
    const isWanted = (entry: Grant): boolean =>
      wanted.some(({ held }) => held === entry) ||
      claimed(vc, keyOf(entity, entry)).some((name) => samePrincipal(name, entry.user_or_group));
    const mayBeWanted = (entry: Grant): boolean =>
      isWanted(entry) || wanted.some(({ namesakes }) => namesakes.includes(entry));
    for (const given of grants) {
      const { held, namesakes } = entryOf(given, live, context);
      const entries = held ? [held] : namesakes;
      if (entries.every(isWanted)) continue;
      if (!entries.some(mayBeWanted)) {
        // Among namesakes, the server may know which one the configured name means.
        await remove(entity, held ?? given, context);
        if (held) continue;
        const after = await grantsOn(vc, entity);
        if (entries.some((entry) => !after.some((left) => sameHolder(left, entry)))) continue;
      }
      report.warn(
        `${given.user_or_group} may still have its permission on ${entity.value}`,
        `The server reports ${quoteAll(holdersOf(entries))}, and Holdfast cannot tell whose that is. If it is this one's, remove it in vSphere.`,
      );
    }
  });
}

async function remove(entity: MoRef, { user_or_group: user, is_group }: Grant, { vc, gate }: Context): Promise<void> {
  const [manager, holder] = [await authorizationManager(vc), { entity, user, isGroup: is_group }];
  await unlessGone(gate.call("RemoveEntityPermission", manager, holder, { repeatable: true })).catch(
    (error: unknown) => {
      if (!isFault(error, "UserNotFound")) throw error;
    },
  );
}
