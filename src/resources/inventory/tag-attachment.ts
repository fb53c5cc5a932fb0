import { string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { attachedTags, attachTags, detachTags } from "../../vsphere/tags.ts";
import { entityFields, findEntity, keepIfSameEntity } from "../access/entity.ts";
import { resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { checkNeeds, free } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { requireRest } from "../shared/requirements.ts";
import { claimed, inTurn } from "../shared/turns.ts";
import { TAGGING_PRIVILEGES, tags } from "./tagging.ts";
import { tagsKey } from "./tags-and-attributes.ts";

const fields = {
  tag_id: string({ doc: "The tag to attach.", required: true, change: "replace", check: notBlank }),
  ...entityFields,
  entity_type: {
    ...entityFields.entity_type,
    doc: "The object's type, such as `HostSystem`, `Datastore`, `Network`, `VirtualMachine`, `com.vmware.content.Library` or `com.vmware.content.library.Item`.",
  },
};

const IMPORT_EXAMPLE = {
  tag_id: "urn:vmomi:InventoryServiceTag:…:GLOBAL",
  entity_type: "HostSystem",
  entity_id: "host-21",
};

export const tagAttachment = resource({
  type: "vsphere_tag_attachment",
  doc: "One tag on one object, which need not be managed by this configuration. The object's other tags are left alone.",
  privileges: TAGGING_PRIVILEGES,
  fields,
  async plan(plan, context) {
    await requireRest("Tagging", context);
    await keepIfSameEntity(plan, context);
    await checkNeeds("tag attachment", plan, context, {
      entity_id: (_, vc, it) => findObject(vc, it),
      async tag_id(tag, vc, it) {
        await tags.require(vc, tag);
        const id = idOf(await findObject(vc, it), tag);
        await free(async () => ((await isAttached(vc, id)) ? id : undefined))(tag, vc, it);
      },
    });
  },
  read: async ({ id }, { vc }) => ((await isAttached(vc, id)) ? {} : undefined),
  async create(it, { vc }) {
    const { tag_id, entity_type, entity_id } = it;
    const [ref] = await Promise.all([findObject(vc, it), blaming("tag_id", tags.require(vc, tag_id))]);
    const id = idOf(ref, tag_id);
    return createOnce({
      find: async () => ((await isAttached(vc, id)) ? id : undefined),
      create: () => attachTags(vc, ref, [tag_id]).then(() => id),
      importId: () => JSON.stringify({ tag_id, entity_type, entity_id }),
    });
  },
  effects: ({ prior, planned }) => (planned ? [] : [{ harm: "detach", target: prior?.tag_id }]),
  async delete({ id }, { vc, gate }) {
    const { ref, tag } = partsOf(id);
    await inTurn(vc, tagsKey(ref), async () => {
      if (claimed(vc, tagsKey(ref)).includes(tag)) return;
      if (await isAttached(vc, id)) await detachTags(gate.rest, ref, [tag]);
    });
  },
  import: jsonImport(IMPORT_EXAMPLE, async ({ tag_id, entity_type, entity_id }, { vc }) => {
    const id = idOf(await findObject(vc, { entity_type, entity_id }), tag_id);
    return { id, tag_id, entity_type, entity_id };
  }),
});

function idOf({ type, value }: MoRef, tag: string): string {
  return `${type}/${value}/${tag}`;
}

function partsOf(id: string): { ref: MoRef; tag: string } {
  const [type = "", value = "", tag = ""] = id.split("/");
  return { ref: moRef(type, value), tag };
}

/** Libraries and their items can be tagged, and the SOAP API does not know them. */
function isInInventory(type: string): boolean {
  return !type.startsWith("com.vmware.");
}

async function findObject(vc: Client, it: { entity_type: string; entity_id: string }): Promise<MoRef> {
  return isInInventory(it.entity_type) ? findEntity(vc, it) : moRef(it.entity_type, it.entity_id);
}

async function isAttached(vc: Client, id: string): Promise<boolean> {
  const { ref, tag } = partsOf(id);
  if (isInInventory(ref.type) && !(await vc.read(ref.type as "ManagedEntity", ref.value, ["name"]))) return false;
  return (await unlessGone(attachedTags(vc, ref)))?.includes(tag) ?? false;
}
