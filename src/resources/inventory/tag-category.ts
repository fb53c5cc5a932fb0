import { oneOf, outputsOf, string, stringSet } from "../../schema/attributes.ts";
import { blaming, quoteAll } from "../../schema/diagnostics.ts";
import { converted, fieldsOf, fromApi, toApi } from "../../schema/mapping.ts";
import { isKnown, isWhollyKnown } from "../../schema/value.ts";
import { dataSource, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { hasName, pickNamed } from "../shared/lookup.ts";
import { checkNeeds, free } from "../shared/needs.ts";
import { privileges } from "../shared/privileges.ts";
import { refuseIfHolding } from "../shared/removal.ts";
import { requireRest } from "../shared/requirements.ts";
import { type Category, categories, requireIdOrName, tagsIn } from "./tagging.ts";

const TAGGABLE = [
  "ClusterComputeResource",
  "Datacenter",
  "Datastore",
  "DistributedVirtualPortgroup",
  "DistributedVirtualSwitch",
  "Folder",
  "HostNetwork",
  "HostSystem",
  "Network",
  "OpaqueNetwork",
  "ResourcePool",
  "StoragePod",
  "VirtualApp",
  "VirtualMachine",
  "VmwareDistributedVirtualSwitch",
  "com.vmware.content.Library",
  "com.vmware.content.library.Item",
];

// Types are sent with this prefix. They come back with or without it.
const PREFIX = "urn:vim25:";
const bare = (types: string[]): string[] => types.map((type) => type.replace(PREFIX, ""));
const prefixed = (types: string[]): string[] => bare(types).map((type) => PREFIX + type);

const field = fieldsOf<Category>();

const fields = {
  name: string({ doc: "The category's name.", required: true, check: notBlank, api: field("name") }),
  description: string({ doc: "What its tags are for.", api: field("description") }),
  cardinality: oneOf(["SINGLE", "MULTIPLE"], {
    doc: "How many of its tags one object may carry. `MULTIPLE` cannot become `SINGLE`.",
    required: true,
    change: "may refuse",
    api: field("cardinality"),
  }),
  associable_types: stringSet({
    doc: `The types of object that may carry its tags, or none for all. Types can be added, but not removed: ${TAGGABLE.map((type) => `\`${type}\``).join(", ")}.`,
    required: true,
    change: "add only",
    check: (types) => {
      const unknown = bare(types).filter((type) => !TAGGABLE.includes(type));
      return unknown.length > 0 ? `cannot hold ${quoteAll(unknown)}. The types are ${quoteAll(TAGGABLE)}` : undefined;
    },
    same: (a, b) => String(bare(a).sort()) === String(bare(b).sort()),
    api: converted(field("associable_types"), bare, prefixed),
  }),
};

export const tagCategory = resource({
  type: "vsphere_tag_category",
  doc: "A category of tags. It is destroyed only when it holds no tags.",
  privileges: privileges("InventoryService.Tagging", "CreateCategory DeleteCategory"),
  privilegesIf: { "it is edited": ["InventoryService.Tagging.EditCategory"] },
  fields,
  async plan(plan, context) {
    const { planned, prior } = plan;
    await requireRest("Tagging", context);
    await checkNeeds("category", plan, context, {
      name: free(async (name, vc) => (await categories.list(vc)).find(hasName(name))?.id),
    });
    const refuse = (name: string, problem: string): void =>
      context.report.error(`Cannot narrow ${name}`, `${problem} Undo the edit, or make a new category.`, [name]);
    if (prior?.cardinality === "MULTIPLE" && planned.cardinality === "SINGLE") {
      refuse("cardinality", "vSphere cannot change MULTIPLE to SINGLE.");
    }
    const types = planned.associable_types;
    if (!isKnown(types) || !isWhollyKnown(types)) return;
    const kept = bare(types.filter((type) => typeof type === "string"));
    const removed = bare(prior?.associable_types ?? []).filter((type) => !kept.includes(type));
    if (removed.length > 0) refuse("associable_types", `vSphere cannot remove ${quoteAll(removed)} from a category.`);
  },
  async read({ id }, { vc }) {
    const found = await categories.get(vc, id);
    return found && fromApi(fields, found);
  },
  create: (it, { vc }) =>
    createOnce({
      find: async () => (await categories.list(vc)).find(hasName(it.name))?.id,
      create: () => categories.create(vc, { ...toApi<Category>(fields, it), description: it.description ?? "" }),
      importId: () => it.name,
    }),
  async update(it, prior, { vc }) {
    const spec = toApi<Partial<Category>>(fields, it, prior);
    if (spec.associable_types) {
      // The server takes only its own list, in its own order, with additions at the end.
      const present = (await categories.require(vc, it.id)).associable_types ?? [];
      const added = spec.associable_types.filter((type) => !prefixed(present).includes(type));
      spec.associable_types = [...present, ...added];
    }
    await categories.update(vc, it.id, spec);
  },
  async delete({ id }, { vc, gate }) {
    if (!(await categories.get(vc, id))) return;
    refuseIfHolding((await tagsIn(vc, id)).map(({ name }) => name));
    await categories.delete(gate, id);
  },
  import: {
    syntax: "environment",
    find: async (name, { vc }) => pickNamed("tag category", name, await categories.list(vc)).id,
  },
});

export const tagCategoryLookup = dataSource({
  type: "vsphere_tag_category",
  doc: "Finds a tag category by id or by name.",
  fields: {
    id: string({ doc: "The category's id.", inherited: true, conflicts: ["name"] }),
    name: string({ doc: "The category's name.", inherited: true }),
    ...outputsOf(fields, ["description", "cardinality", "associable_types"]),
  },
  validate: requireIdOrName,
  async read({ id, name }, { vc }) {
    const found = id
      ? await blaming("id", categories.require(vc, id))
      : pickNamed("tag category", name ?? "", await categories.list(vc));
    return { id: found.id, ...fromApi(fields, found) };
  },
});
