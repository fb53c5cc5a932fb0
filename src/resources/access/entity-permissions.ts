import { block } from "../../schema/attributes.ts";
import { quoteAll } from "../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown, sameElements } from "../../schema/value.ts";
import { type Client, Fault, type MoRef, moRef } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { jsonImport } from "../shared/import-id.ts";
import { isImported, markDeclared, markImported } from "../shared/members.ts";
import { checkNeeds } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { entityFields, findEntity, keepIfSameEntity, typeName } from "./entity.ts";
import { type Grant, grantFields, holdersOf, sameAccess, sameGrant, sameHolder } from "./grant-fields.ts";
import { grant, grantsOn, revoke } from "./grants.ts";
import { asReported, entryOf, forgetAllBut, isNoted } from "./holders.ts";
import { likelySame, mayBeSame } from "./principal.ts";
import { roles } from "./role.ts";

const fields = {
  ...entityFields,
  permissions: block({ doc: "One for each user or group, in any order.", min: 1, fields: grantFields }),
};

export const entityPermissions = resource({
  type: "vsphere_entity_permissions",
  doc: "Grants roles on an inventory object. The permissions of users and groups that it does not name are left alone.",
  privileges: ["Authorization.ModifyPermissions"],
  fields,
  validate({ permissions }, report) {
    const grants = (isKnown(permissions) ? permissions : []) as Grant[];
    for (const [index, grant] of grants.entries()) {
      const repeats = (earlier: Grant): boolean =>
        isWhollyKnown([earlier, grant]) && sameHolder(earlier, grant, likelySame);
      if (!grants.slice(0, index).some(repeats)) continue;
      const detail = `${grant.user_or_group} can hold only one role on an object. Remove one of its blocks.`;
      report.error("Repeated user or group", detail, ["permissions", index, "user_or_group"]);
    }
  },
  async plan(plan, context) {
    const { planned, prior, replace } = plan;
    await keepIfSameEntity(plan, context);
    await checkNeeds("permissions", plan, context, {
      entity_id: (_, vc, it) => findEntity(vc, it),
      async permissions({ role_id }, vc) {
        if (!(await roles(vc)).some(({ id }) => id === role_id)) throw new Error(`No role has the id ${role_id}.`);
      },
    });
    if (!prior || replace.length > 0 || !isWhollyKnown(planned.permissions)) return;
    const wanted = planned.permissions as Grant[];
    const isStored = (one: Grant, stored: Grant): boolean =>
      sameAccess(one, stored) && (sameHolder(one, stored) || entryOf(stored, [one], context).held !== undefined);
    if (sameElements("set", wanted, prior.permissions, isStored)) planned.permissions = prior.permissions;
    // Only the apply can tell whether a namesake is another spelling.
    const undeclared = heldByOthers(prior.permissions, wanted, mayBeSame);
    if (undeclared.length > 0 && !context.offline && (await mayListOthers(prior.id, context))) {
      warnKept(prior.id, undeclared, context);
    }
  },
  async effects({ prior, planned }, context) {
    if (!prior) return [];
    const live = await grantsOn(context.vc, entityOf(prior));
    const named = heldByOthers(prior.permissions, planned?.permissions ?? []).flatMap((stored) => {
      const { held = stored } = entryOf(stored, live, context);
      return sameAccess(held, stored) ? held : [];
    });
    return each("delete", holdersOf(named));
  },
  async read(it, context) {
    const live = (await unlessGone(grantsOn(context.vc, entityOf(it)))) ?? [];
    const permissions = it.permissions.flatMap((stored) => {
      const { held, namesakes } = entryOf(stored, live, context);
      if (held) return { ...held, user_or_group: stored.user_or_group };
      if (namesakes.length === 0) return [];
      // Forgetting it could leave the access in place for good.
      context.report.warn(
        `Cannot tell whether ${stored.user_or_group} has its permission on ${it.id}`,
        `The server reports ${quoteAll(holdersOf(namesakes))}, so changes made elsewhere go unnoticed. Write user_or_group as the server does.`,
      );
      return stored;
    });
    return permissions.length > 0 ? { permissions } : undefined;
  },
  async create(it, context) {
    const entity = await findEntity(context.vc, it);
    context.notes.declared = true;
    await grant(entity, it.permissions, it.permissions, context).catch((error: unknown) => {
      const made = it.permissions.filter((wanted) => isNoted(wanted, context));
      if (made.length > 0) context.checkpoint({ id: entity.value, permissions: made });
      throw error;
    });
    return entity.value;
  },
  async update(it, prior, context) {
    const { notes, checkpoint } = context;
    const dropped = heldByOthers(prior.permissions, it.permissions);
    const [released, undeclared] = (await mayListOthers(it.id, context)) ? [dropped, []] : [[], dropped];
    checkpoint({ id: it.id, permissions: [...it.permissions, ...undeclared] });
    notes.declared = true;
    markDeclared(context);
    // Granting comes first, so that handing over never leaves the object without an administrator.
    const changed = it.permissions.filter((wanted) => !prior.permissions.some((held) => sameGrant(held, wanted)));
    await grant(entityOf(it), changed, it.permissions, context).catch((error: unknown) => {
      const refused = heldByOthers(changed, prior.permissions).filter(
        (one) => error instanceof Fault && !isNoted(one, context),
      );
      checkpoint({ id: it.id, permissions: [...heldByOthers(it.permissions, refused), ...undeclared] });
      throw error;
    });
    await revoke(entityOf(it), undeclared, it.permissions, context);
    checkpoint({ id: it.id, permissions: it.permissions });
    forgetAllBut(it.permissions, context);
    const unannounced = released.filter((one) => it.permissions.some((wanted) => sameHolder(one, wanted, mayBeSame)));
    const strangers = heldByOthers(
      unannounced,
      it.permissions.map((wanted) => asReported(wanted, context)),
    );
    if (strangers.length > 0) warnKept(it.id, strangers, context);
  },
  async delete(it, context) {
    if ((await isRoot(context.vc, it.id)) && !context.notes.declared) warnKept(it.id, it.permissions, context);
    else await unlessGone(revoke(entityOf(it), it.permissions, [], context));
  },
  import: jsonImport({ entity_type: "Folder", entity_id: "group-v4" }, async ({ entity_type, entity_id }, context) => {
    const entity = await findEntity(context.vc, { entity_type, entity_id });
    const permissions = await grantsOn(context.vc, entity);
    if (permissions.length === 0) throw new Error("That object has no permissions of its own.");
    markImported(context);
    return { id: entity.value, entity_type, entity_id, permissions };
  }),
});

function entityOf({ id, entity_type }: { id: string; entity_type: string }): MoRef {
  return moRef(typeName(entity_type), id);
}

function heldByOthers(grants: Grant[], wanted: Grant[], same?: typeof mayBeSame): Grant[] {
  return grants.filter((held) => !wanted.some((other) => sameHolder(held, other, same)));
}

async function isRoot(vc: Client, id: string): Promise<boolean> {
  return (await vc.about()).content.rootFolder.value === id;
}

/** An import stores everyone's permissions. So does vmware/vsphere, which on the root folder means the administrators'. */
async function mayListOthers(id: string, context: Context): Promise<boolean> {
  return isImported(context) || (!context.notes.declared && (await isRoot(context.vc, id)));
}

function warnKept(id: string, grants: Grant[], { report }: Context): void {
  report.warn(
    `Some permissions on ${id} leave state but are not revoked`,
    `Those of ${quoteAll(holdersOf(grants))} were found on the object, and Holdfast did not grant them. To revoke one, remove it in vSphere.`,
  );
}
