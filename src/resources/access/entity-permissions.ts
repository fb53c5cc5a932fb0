import { block, bool, string } from "../../schema/attributes.ts";
import { sameArguments } from "../../schema/compare.ts";
import { quoteAll } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { converted, fieldsOf, fromApi, toApi } from "../../schema/mapping.ts";
import { isKnown, isWhollyKnown, sameElements } from "../../schema/value.ts";
import type { Permission } from "../../vsphere/generated/vim.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { notBlank } from "../shared/checks.ts";
import { jsonImport } from "../shared/import-id.ts";
import { isImported, markDeclared, markImported } from "../shared/members.ts";
import { checkNeeds } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { claim, claimed, inTurn } from "../shared/turns.ts";
import { entityFields, findEntity, keepIfSameEntity, typeName } from "./entity.ts";
import { samePrincipal } from "./principal.ts";
import { authorizationManager, roles } from "./role.ts";

const field = fieldsOf<Permission>();

const grantFields = {
  user_or_group: string({
    doc: "The user or group, as `DOMAIN\\name` in any case.",
    required: true,
    check: notBlank,
    same: samePrincipal,
    api: field("principal"),
  }),
  is_group: bool({ doc: "Whether it is a group.", required: true, api: field("group") }),
  role_id: string({
    doc: "The role to grant.",
    required: true,
    check: (id) =>
      /^-?\d{1,10}$/.test(id) ? undefined : `must be the id of a vsphere_role, not ${JSON.stringify(id)}`,
    api: converted(field("roleId"), String, Number),
  }),
  propagate: bool({
    doc: "Whether it also applies to what the object holds.",
    required: true,
    api: field("propagate"),
  }),
};

type Grant = Values<typeof grantFields>;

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
      if (!grants.slice(0, index).some((earlier) => isWhollyKnown([earlier, grant]) && sameHolder(earlier, grant)))
        continue;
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
    if (sameElements("set", wanted, prior.permissions, sameGrant)) planned.permissions = prior.permissions;
    const undeclared = heldByOthers(prior.permissions, wanted);
    if (undeclared.length > 0 && !context.offline && (await mayListOthers(prior.id, context))) {
      warnKept(prior.id, undeclared, context);
    }
  },
  async effects({ prior, planned }, { vc }) {
    if (!prior) return [];
    const given = heldByOthers(prior.permissions, planned?.permissions ?? []);
    // The call takes the server's spelling of each name.
    const held = (await grantsOn(vc, entityOf(prior))).filter((live) => given.some((grant) => sameGrant(grant, live)));
    return each(
      "delete",
      held.map((grant) => grant.user_or_group),
    );
  },
  async read(it, { vc }) {
    const live = await unlessGone(grantsOn(vc, entityOf(it)));
    const permissions = it.permissions.flatMap((stored) => live?.find((grant) => sameHolder(grant, stored)) ?? []);
    return permissions.length > 0 ? { permissions } : undefined;
  },
  async create(it, { vc, notes, checkpoint }) {
    const entity = await findEntity(vc, it);
    notes.declared = true;
    // The server applies the permissions in order, and keeps those before one that it refuses.
    await grant(vc, entity, it.permissions).catch(async (error) => {
      const live = await grantsOn(vc, entity).catch(() => []);
      const made = it.permissions.filter((wanted) => live.some((held) => sameGrant(held, wanted)));
      if (made.length > 0) checkpoint({ id: entity.value, permissions: made });
      throw error;
    });
    return entity.value;
  },
  async update(it, prior, context) {
    const { vc, notes, checkpoint } = context;
    const undeclared = (await mayListOthers(it.id, context)) ? [] : heldByOthers(prior.permissions, it.permissions);
    checkpoint({ id: it.id, permissions: [...it.permissions, ...undeclared] });
    notes.declared = true;
    markDeclared(context);
    // Granting comes first, so that handing over never leaves the object without an administrator.
    const changed = it.permissions.filter((wanted) => !prior.permissions.some((held) => sameGrant(held, wanted)));
    await grant(vc, entityOf(it), changed);
    await revoke(entityOf(it), undeclared, context);
    checkpoint({ id: it.id, permissions: it.permissions });
  },
  async delete(it, context) {
    if ((await isRoot(context.vc, it.id)) && !context.notes.declared) warnKept(it.id, it.permissions, context);
    else await unlessGone(revoke(entityOf(it), it.permissions, context));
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

function sameHolder(a: Grant, b: Grant): boolean {
  return a.is_group === b.is_group && samePrincipal(a.user_or_group, b.user_or_group);
}

function sameGrant(a: Grant, b: Grant): boolean {
  return sameArguments(grantFields, a, b);
}

function heldByOthers(grants: Grant[], wanted: Grant[]): Grant[] {
  return grants.filter((held) => !wanted.some((other) => sameHolder(held, other)));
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
    `Those of ${quoteAll(grants.map((held) => held.user_or_group))} were found on the object, and Holdfast did not grant them. To revoke one, remove it in vSphere.`,
  );
}

async function grantsOn(vc: Client, entity: MoRef): Promise<Grant[]> {
  const found = await vc.call("RetrieveEntityPermissions", await authorizationManager(vc), {
    entity,
    inherited: false,
  });
  const grants = (found ?? []).map((permission) => fromApi(grantFields, permission) as Grant);
  return grants.sort((a, b) => (a.user_or_group.toLowerCase() < b.user_or_group.toLowerCase() ? -1 : 1));
}

function keyOf(entity: MoRef): string {
  return `permissions on ${entity.value}`;
}

async function grant(vc: Client, entity: MoRef, grants: Grant[]): Promise<void> {
  if (grants.length === 0) return;
  const permission = grants.map((wanted) => toApi<Permission>(grantFields, wanted));
  const manager = await authorizationManager(vc);
  for (const { is_group, user_or_group } of grants) claim(vc, `${keyOf(entity)} ${is_group}`, [user_or_group]);
  await inTurn(vc, keyOf(entity), () =>
    vc.call("SetEntityPermissions", manager, { entity, permission }, { repeatable: true }),
  );
}

async function revoke(entity: MoRef, grants: Grant[], { vc, gate }: Context): Promise<void> {
  if (grants.length === 0) return;
  const manager = await authorizationManager(vc);
  await inTurn(vc, keyOf(entity), async () => {
    for (const held of await grantsOn(vc, entity)) {
      if (!grants.some((other) => sameHolder(held, other))) continue;
      if (claimed(vc, `${keyOf(entity)} ${held.is_group}`).some((name) => samePrincipal(name, held.user_or_group)))
        continue;
      const holder = { entity, user: held.user_or_group, isGroup: held.is_group };
      await unlessGone(gate.call("RemoveEntityPermission", manager, holder, { repeatable: true }));
    }
  });
}
