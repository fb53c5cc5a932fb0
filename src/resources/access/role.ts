import { string, stringList } from "../../schema/attributes.ts";
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import { isKnown, UNKNOWN } from "../../schema/value.ts";
import { type Client, isFault, type MoRef } from "../../vsphere/index.ts";
import { nearMatches, pathOf } from "../../vsphere/inventory.ts";
import { dataSource, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { hasName, pickNamed, propertiesOf } from "../shared/lookup.ts";
import { sameMembers, without } from "../shared/members.ts";
import { checkNeeds, free } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";

/** Every role has these, whether or not it asks for them. */
const IMPLIED = ["System.Anonymous", "System.Read", "System.View"];

const fields = {
  name: string({ doc: "The role's name.", required: true, check: notBlank }),
  role_privileges: stringList({
    doc: "The ids of its privileges in any order, such as `Datastore.Browse`. The `System` privileges are implied.",
    vital: true,
    same: samePrivileges,
  }),
  label: string({ doc: "The name that the vSphere Client shows.", computed: true }),
};

export const role = resource({
  type: "vsphere_role",
  doc: "A set of privileges, which `vsphere_entity_permissions` grants. A role that is still granted cannot be destroyed.",
  privileges: ["Authorization.ModifyRoles"],
  fields,
  async plan(plan, context) {
    const { planned, prior } = plan;
    const { vc, offline } = context;
    await checkNeeds("role", plan, context, { name: free(async (name) => (await roles(vc)).find(hasName(name))?.id) });
    if (prior && planned.name !== prior.name) planned.label = UNKNOWN;
    if (offline || !isKnown(planned.role_privileges)) return;
    const named = planned.role_privileges?.filter((privilege) => typeof privilege === "string");
    await requirePrivileges(vc, without(named, prior?.role_privileges));
  },
  async read({ id, role_privileges: stored }, { vc }) {
    const found = (await roles(vc)).find((it) => it.id === id);
    return found && stored && samePrivileges(stored, found.role_privileges)
      ? { ...found, role_privileges: stored }
      : found;
  },
  create: ({ name, role_privileges }, { vc }) =>
    createOnce({
      find: async () => (await roles(vc)).find(hasName(name))?.id,
      async create() {
        const privIds = role_privileges ?? [];
        return String(await vc.call("AddAuthorizationRole", await authorizationManager(vc), { name, privIds }));
      },
      importId: (id) => id,
    }),
  async update({ id, name, role_privileges }, _, { vc }) {
    // An empty list cannot be told from an absent one, which leaves the privileges as they are.
    const change = { roleId: Number(id), newName: name, privIds: role_privileges?.length ? role_privileges : IMPLIED };
    await vc.call("UpdateAuthorizationRole", await authorizationManager(vc), change, { repeatable: true });
  },
  async delete({ id }, { vc, gate }) {
    const [manager, roleId] = [await authorizationManager(vc), Number(id)];
    try {
      await unlessGone(
        gate.call("RemoveAuthorizationRole", manager, { roleId, failIfUsed: true }, { repeatable: true }),
      );
    } catch (error) {
      if (!isFault(error, "RemoveFailed")) throw error;
      const grants = (await vc.call("RetrieveRolePermissions", manager, { roleId })) ?? [];
      const uses = grants.map(
        async ({ principal, entity }) => `${principal} on ${entity && (await pathOf(vc, entity))}`,
      );
      const holders = (await Promise.all(uses)).join(", ") || "someone whom this user cannot see";
      throw new Error(`It is still granted to ${holders}. Remove those permissions first.`, { cause: error });
    }
  },
  import: {
    syntax: "1102",
    async find(idOrName, { vc }) {
      const all = await roles(vc);
      const found = all.find(({ id }) => id === idOrName) ?? pickNamed("role", idOrName, all);
      if (found.system)
        throw new Error(`${found.name} is a system role, which cannot be changed. Use the data source.`);
      return found.id;
    },
  },
});

const OUTPUTS = ["name", "description", "role_privileges"] as const;

export const roleLookup = dataSource({
  type: "vsphere_role",
  doc: "Finds a role by its label.",
  fields: {
    label: string({ doc: "The name that the vSphere Client shows, or else the role's name.", required: true }),
    name: string({ doc: "The role's name. An output: do not set it.", inherited: true }),
    description: string({ doc: "What the role is for. An output: do not set it.", inherited: true }),
    role_privileges: stringList({ doc: "The ids of its privileges. An output: do not set it.", inherited: true }),
  },
  validate(config, report) {
    for (const name of OUTPUTS.filter((output) => config[output] !== null)) {
      report.warn(`A role lookup ignores ${name}`, `Only label selects the role. Remove ${name}.`, [name]);
    }
  },
  async read({ label }, { vc }) {
    const all = await roles(vc);
    const labelled = all.map((it) => ({ id: it.id, name: it.label }));
    const { id } = pickNamed(
      "role",
      label,
      all.some(hasName(label)) && !labelled.some(hasName(label)) ? all : labelled,
    );
    return { ...all.find((it) => it.id === id), id, label };
  },
});

function samePrivileges(a: string[], b: string[]): boolean {
  return sameMembers(without(a, IMPLIED), without(b, IMPLIED));
}

export async function authorizationManager(vc: Client): Promise<MoRef> {
  return (await vc.about()).content.authorizationManager as MoRef;
}

interface Role {
  id: string;
  name: string;
  label: string;
  description: string;
  role_privileges: string[];
  system: boolean;
}

export function roles(vc: Client): Promise<Role[]> {
  return vc.shared("roles", async () => {
    const { value } = await authorizationManager(vc);
    const { roleList = [] } = await propertiesOf(vc, "AuthorizationManager", value, ["roleList"]);
    return roleList.map(({ roleId, name, info, privilege, system }) => ({
      id: String(roleId),
      name,
      label: info.label,
      description: info.summary,
      role_privileges: without(privilege, IMPLIED),
      system,
    }));
  });
}

async function requirePrivileges(vc: Client, wanted: string[]): Promise<void> {
  if (wanted.length === 0) return;
  const { value } = await authorizationManager(vc);
  const reading = vc.shared("privileges", () => propertiesOf(vc, "AuthorizationManager", value, ["privilegeList"]));
  const known = (await blaming("role_privileges", reading)).privilegeList?.map(({ privId }) => privId);
  if (!known?.length) return;
  const problems = without(wanted, known).map((id) => {
    const [nearest] = nearMatches(id, known);
    return `This server has no privilege ${JSON.stringify(id)}.${nearest ? ` Did you mean "${nearest}"?` : ""}`;
  });
  if (problems.length > 0) throw new ArgumentError("role_privileges", problems.join("\n"));
}
