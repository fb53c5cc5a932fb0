import { outputsOf, string } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import { isKnown } from "../../../schema/value.ts";
import { withWriteOnly } from "../../../schema/write-only.ts";
import type { Elements } from "../../../vsphere/sso/exchange.ts";
import { dataSource, resource } from "../../define.ts";
import { notBlank } from "../../shared/checks.ts";
import { createOnce } from "../../shared/creation.ts";
import { checkNeeds } from "../../shared/needs.ts";
import { willExist } from "../../shared/planned.ts";
import { requireVCenter } from "../../shared/requirements.ts";
import {
  checkLocalName,
  deletionOf,
  findUser,
  freeAmong,
  idOf,
  lookupFields,
  manage,
  principalIn,
  principalOf,
  requireLocal,
  sameName,
  type UserDetails,
} from "./directory.ts";

const detailFields = {
  first_name: string({ doc: "The user's first name." }),
  last_name: string({ doc: "The user's last name." }),
  email_address: string({ doc: "The user's email address." }),
  description: string({ doc: "What the account is for." }),
};

const fields = withWriteOnly(
  {
    name: string({
      doc: "The user's name, without the domain.",
      required: true,
      change: "replace",
      check: checkLocalName,
      same: sameName,
    }),
    domain: string({
      doc: "The system domain, such as `vsphere.local`. No other is accepted.",
      inherited: true,
      change: "replace",
      same: sameName,
    }),
    password: string({
      doc: "The user's password. It cannot be read back, so a change made elsewhere goes unnoticed, and the first apply after an import sets it.",
      required: true,
      sensitive: true,
      check: notBlank,
    }),
    ...detailFields,
  },
  "password",
);

function userDetails(it: UserDetails): Elements {
  return {
    description: it.description || undefined,
    emailAddress: it.email_address || undefined,
    firstName: it.first_name || undefined,
    lastName: it.last_name || undefined,
  };
}

export const ssoUser = resource({
  type: "vsphere_sso_user",
  doc: "A user in vCenter Single Sign-On's system domain. The provider's user must be a Single Sign-On administrator.",
  fields,
  async plan(plan, context) {
    const { prior, offline } = plan;
    const { domain } = plan.planned;
    await requireVCenter("Single Sign-On", context);
    willExist("principal", plan.planned.name, context);
    await checkNeeds("user", plan, context, { name: freeAmong(findUser) });
    if (offline || !isKnown(domain) || !domain || domain === prior?.domain) return;
    await blaming("domain", requireLocal(context.vc, { name: "", domain }));
  },
  traits: ["first_name", "last_name", "email_address", "description"],
  effects: ({ prior, planned }) => (prior && !planned ? [deletionOf(prior.id)] : []),
  read: ({ id }, { vc }) => findUser(vc, principalOf(id)),
  async create(it, context) {
    const { vc } = context;
    const user = await principalIn(vc, it.name);
    const args = { userName: it.name, userDetails: userDetails(it), password: it.password };
    return createOnce({
      find: async () => (await findUser(vc, user)) && idOf(user),
      create: () => manage(context, "CreateLocalPersonUser", args).then(() => idOf(user)),
      importId: (id) => id,
    });
  },
  async update(it, prior, context) {
    const { vc } = context;
    const { name: userName } = await requireLocal(vc, principalOf(it.id));
    if (changedArguments(detailFields, it, prior).length > 0) {
      await manage(context, "UpdateLocalPersonUserDetails", { userName, userDetails: userDetails(it) });
    }
    if (it.password === prior.password) return;
    await blaming("password", manage(context, "ResetLocalPersonUserPassword", { userName, newPassword: it.password }));
  },
  async delete({ id }, context) {
    const { vc } = context;
    const user = await requireLocal(vc, principalOf(id));
    if (await findUser(vc, user)) await manage(context, "DeleteLocalPrincipal", { principalName: user.name });
  },
  import: { syntax: "ana@vsphere.local", find: async (id, { vc }) => idOf(await requireLocal(vc, principalOf(id))) },
});

export const ssoUserLookup = dataSource({
  type: "vsphere_sso_user",
  doc: "Finds a user in any of vCenter Single Sign-On's domains.",
  fields: {
    ...lookupFields,
    ...outputsOf(detailFields, ["first_name", "last_name", "email_address", "description"]),
  },
  async read({ name, domain }, { vc }) {
    const wanted = await principalIn(vc, name, domain);
    const found = await findUser(vc, wanted);
    if (!found) throw new Error(`Single Sign-On has no user ${idOf(wanted)}. Check name and domain.`);
    return { ...found, ...wanted, id: idOf(found) };
  },
});
