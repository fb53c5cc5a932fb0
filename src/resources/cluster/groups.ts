/** Groups of hosts and of VMs. A group can be shared, so members that others added are never read or removed. */
import { string, stringSet } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Fields } from "../../schema/fields.ts";
import type {
  ClusterConfigInfoEx,
  ClusterGroupSpec,
  ClusterHostGroup,
  ClusterVmGroup,
} from "../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef, sameRef } from "../../vsphere/index.ts";
import { type Context, type Domain, dataSource, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { hasName, pickNamed } from "../shared/lookup.ts";
import { dropped, markDeclared, markImported } from "../shared/members.ts";
import { unlessGone } from "../shared/removal.ts";
import { requireVCenter } from "../shared/requirements.ts";
import {
  clusterAt,
  clusterIdField,
  configurationOf,
  idsOf,
  namedImportId,
  reconfigure,
  requireConfiguration,
  splitId,
} from "./configuration.ts";
import { HOSTS, idsOfMembers, type MemberKind, refsOfMembers, sameId, VMS } from "./members.ts";

interface GroupKind {
  what: string;
  apiType: "ClusterHostGroup" | "ClusterVmGroup";
  apiField: "host" | "vm";
  argument: "host_system_ids" | "virtual_machine_ids";
  members: MemberKind;
}

const HOST_GROUP: GroupKind = {
  what: "host group",
  apiType: "ClusterHostGroup",
  apiField: "host",
  argument: "host_system_ids",
  members: HOSTS,
};
const VM_GROUP: GroupKind = {
  what: "VM group",
  apiType: "ClusterVmGroup",
  apiField: "vm",
  argument: "virtual_machine_ids",
  members: VMS,
};

interface Group {
  id: string;
  name: string;
  members: MoRef[];
}

function groupsIn(configuration: ClusterConfigInfoEx | undefined, kind: GroupKind): Group[] {
  const groups = (configuration?.group ?? []).filter((group) => isA(group, kind.apiType));
  return groups.map((group) => {
    const lists: Pick<ClusterHostGroup, "name" | "host"> & Pick<ClusterVmGroup, "vm"> = group;
    return { id: group.name, name: group.name, members: lists[kind.apiField] ?? [] };
  });
}

const commonFields = {
  compute_cluster_id: clusterIdField,
  name: string({ doc: "The group's name, unique in the cluster.", required: true, change: "replace", check: notBlank }),
};

function groupResource(kind: GroupKind, type: string, doc: string, membersDoc: string): Domain["resources"][number] {
  const { argument, what } = kind;
  const fields: typeof commonFields = {
    ...commonFields,
    ...({ [argument]: stringSet({ doc: membersDoc }) } as Fields),
  };
  const listed = (it: object): string[] => (it as Record<string, string[] | null>)[argument] ?? [];

  async function find(vc: Client, id: string): Promise<Group | undefined> {
    const [cluster, name] = splitId(id);
    return groupsIn(await configurationOf(vc, cluster), kind).find(hasName(name));
  }

  async function membersBesides(vc: Client, group: Group, ids: string[]): Promise<MoRef[]> {
    const own = await Promise.all(group.members.map((ref) => kind.members.idOf(vc, ref)));
    return group.members.filter((_, index) => !ids.some((id) => sameId(id, own[index] ?? "")));
  }

  function save(id: string, operation: "add" | "edit", members: MoRef[], context: Context): Promise<void> {
    const [cluster, name] = splitId(id);
    const info = { _type: kind.apiType, name, userCreated: true, [kind.apiField]: members };
    return reconfigure(cluster, { groupSpec: [{ operation, info }] }, context);
  }

  async function write(id: string, wanted: string[], removed: string[], context: Context): Promise<void> {
    const { vc } = context;
    const refs = await blaming(argument, refsOfMembers(vc, kind.members, wanted));
    const group = await find(vc, id);
    const others = group ? await membersBesides(vc, group, removed) : [];
    const members = [...refs, ...others.filter((other) => !refs.some((ref) => sameRef(ref, other)))];
    await save(id, group ? "edit" : "add", members, context);
  }

  return resource({
    type,
    doc,
    fields,
    plan: (_, context) => requireVCenter(`A ${what}`, context),
    async read(it, { vc }) {
      const group = await find(vc, it.id);
      if (!group) return undefined;
      const present = await idsOfMembers(vc, kind.members, group.members);
      const ours = listed(it).filter((id) => present.some((other) => sameId(id, other)));
      return { compute_cluster_id: splitId(it.id)[0], name: group.name, [argument]: ours };
    },
    async create(it, context) {
      const { vc, report } = context;
      const id = `${it.compute_cluster_id}:${it.name}`;
      const exists = groupsIn(await requireConfiguration(vc, it.compute_cluster_id), kind).some(hasName(it.name));
      const create = (): Promise<string> => write(id, listed(it), [], context).then(() => id);
      // Configurations rely on adding their VMs to a group that was made elsewhere.
      if (exists && kind === VM_GROUP) {
        report.warn(`The VM group "${it.name}" already exists`, "These VMs join it. Its other members stay.", ["name"]);
        return create();
      }
      return createOnce({
        find: async () => (await find(vc, id)) && id,
        create,
        importId: () => namedImportId(vc, it.compute_cluster_id, it.name),
      });
    },
    async update(it, prior, context) {
      await write(it.id, listed(it), dropped("members", listed(prior), listed(it), context), context);
      markDeclared(context);
    },
    async delete(it, context) {
      const group = await find(context.vc, it.id);
      if (!group) return;
      const others = await membersBesides(context.vc, group, listed(it));
      if (others.length > 0) {
        await save(it.id, "edit", others, context);
        const detail = `Others added ${idsOf(others).join(", ")} to it, so only this resource's members were removed.`;
        context.report.warn(`The ${what} "${group.name}" was kept`, detail);
        return;
      }
      const removal: ClusterGroupSpec = { operation: "remove", removeKey: group.name };
      await unlessGone(reconfigure(it.compute_cluster_id, { groupSpec: [removal] }, context));
    },
    import: jsonImport({ compute_cluster_path: "/dc1/host/prod", name: "rack-a" }, async (keys, context) => {
      const { vc } = context;
      markImported(context);
      const cluster = await clusterAt(vc, keys.compute_cluster_path);
      const group = pickNamed(what, keys.name, groupsIn(await configurationOf(vc, cluster), kind));
      return { id: `${cluster}:${group.name}`, [argument]: await idsOfMembers(vc, kind.members, group.members) };
    }),
  });
}

export const hostGroup = groupResource(
  HOST_GROUP,
  "vsphere_compute_cluster_host_group",
  "A group of a cluster's hosts, for use in VM-to-host rules.",
  "The ids of its hosts. Hosts that others add are left alone, and keep the group from being deleted.",
);

export const vmGroup = groupResource(
  VM_GROUP,
  "vsphere_compute_cluster_vm_group",
  "A group of a cluster's VMs, for use in rules. If the group exists already, the VMs join it.",
  "The UUIDs of its VMs. VMs that others add are left alone, and keep the group from being deleted.",
);

export const hostGroupLookup = dataSource({
  type: "vsphere_compute_cluster_host_group",
  doc: "Finds a group of a cluster's hosts.",
  fields: {
    compute_cluster_id: string({ doc: "The cluster's id.", required: true }),
    name: string({ doc: "The group's name.", required: true }),
    host_system_ids: stringSet({ doc: "The ids of the group's hosts.", computed: true }),
  },
  async read({ compute_cluster_id, name }, { vc }) {
    const groups = groupsIn(await requireConfiguration(vc, compute_cluster_id), HOST_GROUP);
    const group = pickNamed("host group", name, groups);
    return { id: group.name, host_system_ids: idsOf(group.members) };
  },
});
