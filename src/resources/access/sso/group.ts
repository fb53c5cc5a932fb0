import { block, outputsOf, string } from "../../../schema/attributes.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import { type Context, dataSource, resource } from "../../define.ts";
import { each } from "../../gate/gate.ts";
import { notBlank } from "../../shared/checks.ts";
import { createOnce, finishCreation } from "../../shared/creation.ts";
import { without } from "../../shared/members.ts";
import { checkNeeds } from "../../shared/needs.ts";
import { willExist } from "../../shared/planned.ts";
import { requireVCenter } from "../../shared/requirements.ts";
import {
  aMember,
  checkLocalName,
  deletionOf,
  findGroup,
  findUser,
  freeAmong,
  idOf,
  lookupFields,
  type Members,
  manage,
  membersOf,
  type Principal,
  principalIn,
  principalOf,
  requireLocal,
  sameName,
} from "./directory.ts";

const memberFields = {
  name: string({ doc: "The member's name, without the domain.", required: true, check: notBlank, same: sameName }),
  domain: string({ doc: "Its domain's full name, not an alias.", required: true, check: notBlank, same: sameName }),
};

const memberBlocks = {
  member_user: block({ doc: "The users in the group, from any domain.", fields: memberFields }),
  member_group: block({ doc: "The groups in the group, from any domain.", fields: memberFields }),
};

const fields = {
  name: string({
    doc: "The group's name, without the domain.",
    required: true,
    change: "replace",
    check: checkLocalName,
    same: sameName,
  }),
  domain: string({ doc: "The system domain, such as `vsphere.local`.", computed: true }),
  description: string({ doc: "What the group is for." }),
  member_user: block({ ...memberBlocks.member_user, nesting: "set" }),
  member_group: block({ ...memberBlocks.member_group, nesting: "set" }),
};

export const ssoGroup = resource({
  type: "vsphere_sso_group",
  doc: "A group in vCenter Single Sign-On's system domain, with all of its members: the plan removes any that is not listed. The provider's user must be a Single Sign-On administrator.",
  fields,
  async plan(plan, context) {
    await requireVCenter("Single Sign-On", context);
    willExist("principal", plan.planned.name, context);
    await checkNeeds("group", plan, context, {
      name: freeAmong(findGroup),
      member_user: aMember(findUser),
      member_group: aMember(findGroup),
    });
  },
  traits: ["description"],
  effects({ prior, planned }) {
    if (!prior || !planned) return prior ? [deletionOf(prior.id)] : [];
    const ids = (members: Principal[]): string[] => members.map((member) => idOf(member).toLowerCase());
    const kinds = ["member_user", "member_group"] as const;
    return each(
      "detach",
      kinds.flatMap((kind) => without(ids(prior[kind]), ids(planned[kind]))),
    );
  },
  async read({ id }, { vc }) {
    const found = await findGroup(vc, principalOf(id));
    return found && { ...found, ...(await membersOf(vc, found)) };
  },
  async create(it, context) {
    const { vc } = context;
    const group = await principalIn(vc, it.name);
    const args = { groupName: it.name, groupDetails: { description: it.description || undefined } };
    const id = await createOnce({
      find: async () => (await findGroup(vc, group)) && idOf(group),
      create: () => manage(context, "CreateLocalGroup", args).then(() => idOf(group)),
      importId: (id) => id,
    });
    return finishCreation(id, context, () => writeMembers(context, group, it, { member_user: [], member_group: [] }));
  },
  async update(it, prior, context) {
    const { vc } = context;
    const group = await requireLocal(vc, principalOf(it.id));
    if (it.description !== prior.description) {
      const groupDetails = { description: it.description || undefined };
      await manage(context, "UpdateLocalGroupDetails", { groupName: group.name, groupDetails });
    }
    await writeMembers(context, group, it, prior);
  },
  async delete({ id }, context) {
    const { vc } = context;
    const group = await requireLocal(vc, principalOf(id));
    if (await findGroup(vc, group)) await manage(context, "DeleteLocalPrincipal", { principalName: group.name });
  },
  import: { syntax: "ops@vsphere.local", find: async (id, { vc }) => idOf(await requireLocal(vc, principalOf(id))) },
});

export const ssoGroupLookup = dataSource({
  type: "vsphere_sso_group",
  doc: "Finds a group in any of vCenter Single Sign-On's domains, and its members.",
  fields: {
    ...lookupFields,
    ...outputsOf(fields, ["description"]),
    ...outputsOf(memberBlocks, ["member_user", "member_group"]),
  },
  async read({ name, domain }, { vc }) {
    const wanted = await principalIn(vc, name, domain);
    const found = await findGroup(vc, wanted);
    if (!found) throw new Error(`Single Sign-On has no group ${idOf(wanted)}. Check name and domain.`);
    return { ...found, ...wanted, ...(await membersOf(vc, found)), id: idOf(found) };
  },
});

/** Removes only those whom the plan showed, and who are still members: the same apply may have deleted one. */
async function writeMembers(context: Context, group: Principal, wanted: Members, prior: Members): Promise<void> {
  const live = await membersOf(context.vc, group);
  const isIn = (members: Principal[], one: Principal): boolean =>
    members.some((other) => sameName(idOf(one), idOf(other)));
  const kinds = [
    ["member_user", "AddUsersToLocalGroup", "userIds"],
    ["member_group", "AddGroupsToLocalGroup", "groupIds"],
  ] as const;
  for (const [kind, method, parameter] of kinds) {
    const send = async (method: string, parameter: string, members: Principal[]): Promise<void> => {
      const ids = members.map(({ name, domain }) => ({ name, domain }));
      if (ids.length > 0) await blaming(kind, manage(context, method, { [parameter]: ids, groupName: group.name }));
    };
    const added = wanted[kind].filter((one) => !isIn(live[kind], one));
    const dropped = live[kind].filter((one) => isIn(prior[kind], one) && !isIn(wanted[kind], one));
    await send(method, parameter, added);
    await send("RemovePrincipalsFromLocalGroup", "principalsIds", dropped);
  }
}
