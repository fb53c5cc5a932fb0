/** The provider's `default_tags`, and how they enter the plan of every resource that has labels. */

import { isDeepStrictEqual } from "node:util";
import { stringMap } from "../../schema/attributes.ts";
import type { Plan, ResourceDefinition } from "../../schema/definition.ts";
import type { Draft, Fields } from "../../schema/fields.ts";
import { isKnown, isWhollyKnown, sameValue, UNKNOWN, type Value } from "../../schema/value.ts";
import { NotFoundError } from "../../vsphere/inventory.ts";
import { type Context, type Effects, type Env, resource } from "../define.ts";
import { deletionOnly } from "../gate/guarded.ts";
import { pickNamed } from "../shared/lookup.ts";
import { aNamed, checkNeeds } from "../shared/needs.ts";
import { requireRest } from "../shared/requirements.ts";
import { isAttribute, refuseUnknownNames } from "./attribute-keys.ts";
import { categories, TAGGING_PRIVILEGES, tagsIn } from "./tagging.ts";
import { checkAddedTags, labelEffects, labelFields } from "./tags-and-attributes.ts";

/** Names, because a provider's arguments cannot refer to its own data sources. */
export const defaultTagsField = stringMap({
  doc: 'Tags for every object that has `tags`, as category name and tag name: `{ environment = "prod" }`. They must exist before the plan. A tag of the same category in an object\'s own `tags` takes the place of the default.',
  privileges: TAGGING_PRIVILEGES,
  setting: true,
});

type LabelFields = typeof labelFields;
type TagIds = Draft<LabelFields>["default_tag_ids"];

interface DefaultTag {
  label: string;
  id: string;
  /** The ids of every tag in its category. */
  rivals: string[];
}

/** Makes a resource that has `labelFields` plan its default tags and what it detaches. Any other is returned as it is. */
export function withLabelRules(any: ResourceDefinition<Fields, Env>): ResourceDefinition<Fields, Env> {
  if (any.fields.default_tag_ids !== labelFields.default_tag_ids) return any;
  const definition = any as unknown as ResourceDefinition<LabelFields, Env> & Effects<LabelFields>;
  const { effects = deletionOnly } = definition;
  return resource<LabelFields>({
    ...definition,
    effects: async (change, context) => [...(await effects(change, context)), ...labelEffects(change)],
    async plan(plan, context) {
      const ids = await plannedIds(plan, context);
      plan.planned.default_tag_ids = ids;
      await definition.plan?.(plan, context);
      await checkAddedTags(plan, context);
      await checkNeeds(definition.type, plan, context, {
        custom_attributes: aNamed("custom attribute", (key, vc) => isAttribute(vc, key)),
      });
      // The resource may have planned itself afresh. Offline, a change is planned again at apply, when more is known.
      plan.planned.default_tag_ids = plan.offline && !isDeepStrictEqual(plan.planned, plan.prior) ? UNKNOWN : ids;
    },
    async create(it, context) {
      await refuseUnknownNames(context.vc, Object.keys(it.custom_attributes ?? {}));
      return definition.create(it, context);
    },
  });
}

async function plannedIds({ planned, prior, offline }: Plan<LabelFields>, context: Context): Promise<TagIds> {
  const stored = prior?.default_tag_ids ?? null;
  if (offline) return stored;
  const defaults = await findDefaultTags(context);
  const own = planned.tags ?? [];
  if (defaults.length > 0 && !isWhollyKnown(own)) return UNKNOWN;
  const applying = defaults.filter(({ rivals }) => isKnown(own) && !rivals.some((id) => own.includes(id)));
  const ids = applying.length > 0 ? Object.fromEntries(applying.map(({ label, id }) => [label, id])) : null;
  return sameValue(labelFields.default_tag_ids.type, ids, stored as Value) ? stored : ids;
}

async function findDefaultTags(context: Context): Promise<DefaultTag[]> {
  const { vc, defaultTags } = context;
  const names = Object.entries(defaultTags ?? {});
  if (names.length === 0) return [];
  await requireRest("The provider's default_tags", context);
  async function find([category, name]: [string, string]): Promise<DefaultTag> {
    const tags = await tagsIn(vc, pickNamed("tag category", category, await categories.list(vc)).id);
    const { id } = pickNamed(`tag of the category "${category}"`, name, tags);
    return { label: `${category}/${name}`, id, rivals: tags.map((tag) => tag.id) };
  }
  return vc
    .layout("default tags", () => Promise.all(names.map(find)))
    .catch((cause: unknown) => {
      if (!(cause instanceof NotFoundError)) throw cause;
      const remedy = "Correct the name, or create the tag first; -target can apply it alone.";
      throw new Error(`The provider's default_tags: ${cause.message} ${remedy}`, { cause });
    });
}
