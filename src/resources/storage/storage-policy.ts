import { block, bool, string, stringList } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { isKnown, isWhollyKnown } from "../../schema/value.ts";
import type * as pbm from "../../vsphere/generated/pbm.ts";
import { type Client, Fault, isA } from "../../vsphere/index.ts";
import { listPolicies, profileManager } from "../../vsphere/policies.ts";
import { resource } from "../define.ts";
import { categories, tagsIn } from "../inventory/tagging.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { hasName, pickNamed } from "../shared/lookup.ts";
import { requireRest } from "../shared/requirements.ts";
import { Needs, named } from "./needs.ts";

const TAG_NAMESPACE = "http://www.vmware.com/storage/tag";
/** The name that the vSphere Client gives this rule set too. */
const TAG_RULE_SET = "Tag based placement";

const ruleFields = {
  tag_category: string({ doc: "The name of a tag category.", required: true }),
  tags: stringList({
    doc: "The names of tags in that category.",
    required: true,
    check: (tags) => (tags.length > 0 ? undefined : "must name a tag"),
    same: (a, b) => JSON.stringify(a.toSorted()) === JSON.stringify(b.toSorted()),
  }),
  include_datastores_with_tags: bool({
    doc: "Whether a datastore must have one of the tags, or must have none of them.",
    default: true,
  }),
};

type TagRule = Values<typeof ruleFields>;

export const storagePolicy = resource({
  type: "vsphere_vm_storage_policy",
  doc: "A storage policy that chooses datastores by their tags. Rules of other kinds are left alone.",
  privileges: ["StorageProfile.Update"],
  readPrivileges: ["StorageProfile.View"],
  fields: {
    name: string({ doc: "Its name.", required: true, check: notBlank }),
    description: string({ doc: "What it is for." }),
    tag_rules: block({ doc: "A condition that a datastore must meet.", min: 1, fields: ruleFields }),
  },
  async plan({ planned: { name, tag_rules }, predecessor, offline }, context) {
    await requireRest("A storage policy by tags", context);
    // The same run may make the tags, which is no reason to delete a policy on trust.
    if (!predecessor || offline) return;
    const needs = new Needs(`the storage policy${named(name)}`, true, context);
    if (isWhollyKnown(tag_rules)) await needs.find("tag_rules", () => requireTags(context.vc, tag_rules as TagRule[]));
    const namesake = isKnown(name) ? (await listPolicies(context.vc)).find(hasName(name)) : undefined;
    if (namesake && namesake.id !== predecessor.id) needs.lack("name", "Another policy has that name.");
  },
  async read({ id }, { vc }) {
    const profile = await profileWithId(vc, id);
    if (!profile) return undefined;
    const capabilities = ruleSetsOf(profile).find(({ name }) => name === TAG_RULE_SET)?.capability ?? [];
    const tag_rules = capabilities.filter(isTagRule).map(ruleOf);
    return { name: profile.name, description: profile.description ?? "", tag_rules };
  },
  async create({ name, description, tag_rules }, { vc }) {
    await requireTags(vc, tag_rules);
    const createSpec = {
      name,
      description: description ?? undefined,
      category: "REQUIREMENT",
      resourceType: { resourceType: "STORAGE" },
      constraints: constraintsWith(tag_rules, []),
    };
    return createOnce({
      find: async () => (await listPolicies(vc)).find(hasName(name))?.id,
      create: async () => (await vc.pbm.call("PbmCreate", await profileManager(vc), { createSpec })).uniqueId,
      importId: (id) => id,
    });
  },
  async update({ id, name, description, tag_rules }, _, { vc }) {
    await requireTags(vc, tag_rules);
    const constraints = constraintsWith(tag_rules, ruleSetsOf(await profileWithId(vc, id)));
    const request = { profileId: { uniqueId: id }, updateSpec: { name, description: description ?? "", constraints } };
    await vc.pbm.call("PbmUpdate", await profileManager(vc), request, { repeatable: true });
  },
  async delete({ id }, { vc, gate }) {
    if (!(await profileWithId(vc, id))) return;
    const outcomes = await gate.pbm.call("PbmDelete", await profileManager(vc), { profileId: [{ uniqueId: id }] });
    // A refusal, as for a policy that VMs still use, comes inside a successful reply.
    for (const { fault } of outcomes) if (fault) throw new Fault(fault, "Deleting the policy");
  },
  import: {
    syntax: "gold-tier",
    async find(nameOrId, { vc }) {
      const policies = await listPolicies(vc);
      return (policies.find(({ id }) => id === nameOrId) ?? pickNamed("storage policy", nameOrId, policies)).id;
    },
  },
});

/** The list tells whether it exists, since asking for an unknown id gives only a vague fault. */
async function profileWithId(vc: Client, id: string): Promise<pbm.SomePbmProfile | undefined> {
  if (!(await listPolicies(vc)).some((policy) => policy.id === id)) return undefined;
  return (await vc.pbm.call("PbmRetrieveContent", await profileManager(vc), { profileIds: [{ uniqueId: id }] }))[0];
}

function ruleSetsOf(profile: pbm.SomePbmProfile | undefined): pbm.PbmCapabilitySubProfile[] {
  const constraints = isA(profile, "PbmCapabilityProfile") ? profile.constraints : undefined;
  return isA(constraints, "PbmCapabilitySubProfileConstraints") ? constraints.subProfiles : [];
}

function isTagRule({ id }: pbm.PbmCapabilityInstance): boolean {
  return id.namespace === TAG_NAMESPACE;
}

function ruleOf({ id, constraint }: pbm.PbmCapabilityInstance): TagRule {
  const { value, operator } = constraint[0]?.propertyInstance[0] ?? {};
  const tags = isA(value, "PbmCapabilityDiscreteSet") ? value.values.map(String) : [];
  return { tag_category: id.id, tags, include_datastores_with_tags: operator !== "NOT" };
}

function capabilityOf({ tag_category, tags, include_datastores_with_tags }: TagRule): pbm.PbmCapabilityInstance {
  const property = {
    id: `com.vmware.storage.tag.${tag_category}.property`,
    operator: include_datastores_with_tags ? undefined : "NOT",
    value: { _type: "PbmCapabilityDiscreteSet", values: tags },
  };
  return { id: { namespace: TAG_NAMESPACE, id: tag_category }, constraint: [{ propertyInstance: [property] }] };
}

/** The existing rule sets, with these in place of the tag rules. */
function constraintsWith(rules: TagRule[], existing: pbm.PbmCapabilitySubProfile[]): pbm.SomePbmCapabilityConstraints {
  const own = existing.find(({ name }) => name === TAG_RULE_SET);
  const capability = [...rules.map(capabilityOf), ...(own?.capability.filter((rule) => !isTagRule(rule)) ?? [])];
  const subProfiles = [...existing.filter((ruleSet) => ruleSet !== own), { ...own, name: TAG_RULE_SET, capability }];
  return { _type: "PbmCapabilitySubProfileConstraints", subProfiles };
}

/** A policy with a misspelt tag would match no datastore. */
async function requireTags(vc: Client, rules: TagRule[]): Promise<void> {
  async function check({ tag_category, tags }: TagRule): Promise<void> {
    const known = await tagsIn(vc, pickNamed("tag category", tag_category, await categories.list(vc)).id);
    for (const tag of tags) pickNamed(`tag of "${tag_category}"`, tag, known);
  }
  for (const [index, rule] of rules.entries()) await blaming(["tag_rules", index], check(rule));
}
