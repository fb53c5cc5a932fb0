import { parseSource } from "../../ovf/index.ts";
import { string } from "../../schema/attributes.ts";
import type { Plan } from "../../schema/definition.ts";
import { ArgumentError, blaming, type Report } from "../../schema/diagnostics.ts";
import { fieldsOf, fromApi, toApi } from "../../schema/mapping.ts";
import { isEmpty, isKnown } from "../../schema/value.ts";
import { resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { requireRest } from "../shared/requirements.ts";
import { httpDownload } from "./download.ts";
import { deleteItem, getItem, type ItemSpec, itemType, updateItem } from "./library-api.ts";
import { captureItem } from "./library-capture.ts";
import { requireLibrary } from "./library-names.ts";
import { uploadItem } from "./library-upload.ts";
import { isPathOrWebAddress } from "./source-checks.ts";

const field = fieldsOf<ItemSpec>();

export const itemFields = {
  name: string({ doc: "The item's name, unique in its library.", required: true, check: notBlank, api: field("name") }),
  description: string({ doc: "What the item is.", api: field("description") }),
  library_id: string({
    doc: "The library that holds it.",
    required: true,
    change: "replace",
    api: field("library_id"),
  }),
  type: string({
    doc: "`ovf` for an .ovf or .ova, `iso`, `vm-template`, or another type for a file that is stored as it is.",
    default: "ovf",
    change: "replace",
    same: (a, b) => itemType(a) === itemType(b),
    api: field("type"),
  }),
  file_url: string({
    doc: "The local path or http(s) URL of its content. Setting it on an imported item, or removing it, replaces nothing.",
    change: "replace",
    conflicts: ["source_uuid"],
    check: isPathOrWebAddress,
  }),
  source_uuid: string({ doc: "The UUID of a VM or template to copy, as `ovf` or `vm-template`.", change: "replace" }),
};

type ItemPlan = Plan<typeof itemFields>;

function checkSource({ file_url, source_uuid, type }: ItemPlan["planned"], report: Report): void {
  if (isEmpty(file_url) && isEmpty(source_uuid)) {
    report.error("Missing required argument", "A new item needs content. Set file_url or source_uuid.");
  }
  if (!isKnown(type)) return;
  const kind = itemType(type);
  const refuse = (detail: string): void => report.error("The item's type does not fit its source", detail, ["type"]);
  if (isKnown(source_uuid) && source_uuid && kind !== "ovf" && kind !== "vm-template") {
    refuse('A VM can be copied only as "ovf" or "vm-template".');
  }
  if (!isKnown(file_url) || !file_url) return;
  if (kind === "vm-template") refuse('A VM template is made from source_uuid. For an appliance, set type = "ovf".');
  if (kind === "ovf" && /\.iso$/i.test(file_url)) refuse('file_url names a disc image. Set type = "iso".');
}

/** The server does not know where content came from, so only a change from one source to another replaces it. */
function spareItem({ planned, prior, replace }: ItemPlan, report: Report): void {
  const hadSource = Boolean(prior?.file_url || prior?.source_uuid);
  const hasSource = !isEmpty(planned.file_url) || !isEmpty(planned.source_uuid);
  if (hadSource && hasSource) return;
  replace.splice(0, replace.length, ...replace.filter(([name]) => name !== "file_url" && name !== "source_uuid"));
  if (!hasSource || replace.length > 0) return;
  report.warn(
    `The library item ${prior?.name} keeps its content`,
    "Its source is only recorded. To load the item from it, apply with -replace.",
    [isEmpty(planned.file_url) ? "source_uuid" : "file_url"],
  );
}

export const libraryItem = resource({
  type: "vsphere_content_library_item",
  doc: "An appliance, disc image, VM template or other file in a content library. A failed upload leaves no item.",
  version: 1,
  // Version 0 held a set of URLs, of which only the first was used.
  upgrade(stored) {
    if (Array.isArray(stored.file_url)) stored.file_url = stored.file_url[0] ?? null;
  },
  fields: itemFields,
  async plan(plan, context) {
    await requireRest("A content library", context);
    if (plan.prior) spareItem(plan, context.report);
    else checkSource(plan.planned, context.report);
  },
  async read({ id }, { vc }) {
    const found = await getItem(vc, id);
    return found && { ...fromApi(itemFields, found), type: found.type || undefined };
  },
  async create({ name, description, library_id, type, file_url, source_uuid }, { vc, gate, signal, log }) {
    const library = await blaming("library_id", requireLibrary(vc, library_id));
    if (library.type === "SUBSCRIBED") {
      throw new ArgumentError("library_id", `${library.name} is a subscription. Add the item to its publisher.`);
    }
    const spec = { name, description: description ?? "", library_id, type: itemType(type) };
    if (source_uuid) return captureItem(vc, spec, source_uuid);
    const access = { download: httpDownload({ vc }), signal, log: (message: string) => log("info", message) };
    return uploadItem({ vc, gate }, spec, parseSource(file_url ?? ""), access);
  },
  async update(it, prior, { vc }) {
    const changes: Partial<ItemSpec> = toApi(itemFields, it, prior);
    if (Object.keys(changes).length > 0) await updateItem(vc, it.id, changes);
  },
  delete: ({ id }, { gate }) => deleteItem(gate, id),
  import: { syntax: "9b3e1c56-7d0a-4f2e-8c41-5a6f0d2b7e19", find: async (id) => id },
});
