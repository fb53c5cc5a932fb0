import { parseSource } from "../../../ovf/index.ts";
import { fromApi, toApi } from "../../../schema/mapping.ts";
import { resource } from "../../define.ts";
import { each } from "../../gate/gate.ts";
import { privileges } from "../../shared/privileges.ts";
import { httpDownload } from "../download.ts";
import { noteContent } from "../source-identity.ts";
import { dropSuccessor, requireSuccessor } from "../successor.ts";
import { deleteItem, getItem, type ItemSpec, itemType, updateItem } from "./api.ts";
import { captureItem } from "./capture.ts";
import { itemFields } from "./item-fields.ts";
import { checkSource, type ItemSource, planItem } from "./item-plan.ts";
import { requireLocalLibrary } from "./names.ts";
import { leftoversOf, removeLeftovers } from "./scratch.ts";
import { uploadItem } from "./upload.ts";

export const libraryItem = resource({
  type: "vsphere_content_library_item",
  doc: "An appliance, disc image, VM template or other file in a content library. A failed upload leaves no item.",
  privileges: privileges("ContentLibrary", "AddLibraryItem DeleteLibraryItem"),
  privilegesIf: { "it is edited or replaced": ["ContentLibrary.UpdateLibraryItem"] },
  version: 1,
  // Version 0 held a set of URLs, of which only the first was used.
  upgrade(stored) {
    if (Array.isArray(stored.file_url)) stored.file_url = stored.file_url[0] ?? null;
  },
  fields: itemFields,
  plan: planItem,
  planDestroy: (_, context) => dropSuccessor(context),
  async effects({ prior, planned }, { vc }) {
    if (!planned) return each("delete", [prior?.id]);
    return prior ? [] : each("delete", await leftoversOf(vc, planned));
  },
  async read({ id }, context) {
    dropSuccessor(context);
    const found = await getItem(context.vc, id);
    return found && { ...fromApi(itemFields, found), type: found.type || undefined };
  },
  async create({ name, description, library_id, type, file_url, source_uuid }, context) {
    const { vc, signal, log } = context;
    await requireLocalLibrary(vc, library_id);
    const spec = { name, description: description ?? "", library_id, type: itemType(type) };
    if (source_uuid) return captureItem(vc, spec, source_uuid);
    const source = file_url ?? "";
    await noteContent({ source, isAppliance: spec.type === "ovf" }, context);
    const access = { download: httpDownload({ vc }), signal, log: (message: string) => log("info", message) };
    return uploadItem(context, spec, parseSource(source), access).finally(() => removeLeftovers(spec, context));
  },
  async update(it, prior, { vc }) {
    const changes: Partial<ItemSpec> = toApi(itemFields, it, prior);
    if (Object.keys(changes).length > 0) await updateItem(vc, it.id, changes);
  },
  async delete({ id }, context) {
    await requireSuccessor(context, (source: ItemSource) => checkSource(source, context, true));
    await deleteItem(context.gate, id);
  },
  import: { syntax: "9b3e1c56-7d0a-4f2e-8c41-5a6f0d2b7e19", find: async (id) => id },
});
