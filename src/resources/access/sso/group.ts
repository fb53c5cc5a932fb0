import { block, outputsOf, string } from "../../../schema/attributes.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import type { Client } from "../../../vsphere/index.ts";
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
  listedAs,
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
  domain: string({ doc: "Its domain's name or alias.", required: true, check: notBlank, same: sameName }),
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

const KINDS = [
  { kind: "member_user", find: findUser, method: "AddUsersToLocalGroup", parameter: "userIds" },
  { kind: "member_group", find: findGroup, method: "AddGroupsToLocalGroup", parameter: "groupIds" },
] as const;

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
  async effects({ prior, planned }, { vc }) {
    if (!prior || !planned) return prior ? [deletionOf(prior.id)] : [];
    const ids = (members: Principal[]): string[] => members.map((member) => idOf(member).toLowerCase());
    const live = await membersOf(vc, principalOf(prior.id));
    const [before, after] = await Promise.all([listedAmong(vc, live, prior), listedAmong(vc, live, planned)]);
    return each("detach", without(ids([...before.keys()]), ids([...after.keys()])));
  },
  async read(it, { vc }) {
    const found = await findGroup(vc, principalOf(it.id));
    if (!found) return undefined;
    const live = await membersOf(vc, found);
    const stored = await listedAmong(vc, live, it);
    const asStored = (members: Principal[]): Principal[] => members.map((one) => stored.get(one) ?? one);
    return { ...found, member_user: asStored(live.member_user), member_group: asStored(live.member_group) };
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

/** The live members that are among `ours`, each with our spelling of it. */
async function listedAmong(vc: Client, live: Members, ours: Members): Promise<Map<Principal, Principal>> {
  const spellings = new Map<Principal, Principal>();
  for (const { kind, find } of KINDS) {
    for (const member of ours[kind]) {
      const listed = await listedAs(vc, member, live[kind], find);
      if (listed) spellings.set(listed, member);
    }
  }
  return spellings;
}

/** Removes only those whom the plan showed, and who are still members: the same apply may have deleted one. */
async function writeMembers(context: Context, group: Principal, wanted: Members, prior: Members): Promise<void> {
  const live = await membersOf(context.vc, group);
  const [before, after] = await Promise.all([
    listedAmong(context.vc, live, prior),
    listedAmong(context.vc, live, wanted),
  ]);
  for (const { kind, method, parameter } of KINDS) {
    const send = async (method: string, parameter: string, members: Principal[]): Promise<void> => {
      const ids = members.map(({ name, domain }) => ({ name, domain }));
      if (ids.length > 0) await blaming(kind, manage(context, method, { [parameter]: ids, groupName: group.name }));
    };
    const added = wanted[kind].filter((one) => ![...after.values()].includes(one));
    const dropped = live[kind].filter((one) => before.has(one) && !after.has(one));
    await send(method, parameter, added);
    await send("RemovePrincipalsFromLocalGroup", "principalsIds", dropped);
  }
}
