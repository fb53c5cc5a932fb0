/** Decides whether an edit replaces a library item, and checks what the new one needs. */
import type { Plan, State } from "../../../schema/definition.ts";
import type { Report } from "../../../schema/diagnostics.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import type { Client } from "../../../vsphere/index.ts";
import { findByUuid } from "../../../vsphere/vm/find.ts";
import type { Context } from "../../define.ts";
import { checkNeeds, free } from "../../shared/needs.ts";
import { requireRest } from "../../shared/requirements.ts";
import { compareSources, hasNewContent, type Origin } from "../source-identity.ts";
import { checkReadable, noteSuccessor } from "../successor.ts";
import { findItems, hasFiles, itemType } from "./api.ts";
import { requireSourceVm } from "./capture.ts";
import type { itemFields } from "./item-fields.ts";
import { requireLocalLibrary } from "./names.ts";

const MAX_NAME_LENGTH = 80;

type ItemPlan = Plan<typeof itemFields>;
type Stored = State<typeof itemFields>;
export type ItemSource = Origin | { uuid: string };

function checkType({ file_url, source_uuid, type }: ItemPlan["planned"], report: Report): void {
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

function knownSource({ file_url, source_uuid, type }: ItemPlan["planned"]): ItemSource | undefined {
  if (isKnown(source_uuid) && source_uuid) return { uuid: source_uuid };
  if (!isKnown(file_url) || !file_url) return undefined;
  return { source: file_url, isAppliance: isKnown(type) && itemType(type) === "ovf" };
}

export function checkSource(source: ItemSource, context: Context, wholly = false): Promise<unknown> {
  return "uuid" in source ? requireSourceVm(context.vc, source.uuid) : checkReadable(source, context, wholly);
}

async function compare(
  { id, file_url, source_uuid }: Stored,
  after: ItemSource | undefined,
  context: Context,
): ReturnType<typeof compareSources> {
  const { vc, offline } = context;
  if (!file_url && !source_uuid) {
    // An imported item has no known source. If it has no content either, there is nothing to keep.
    return after && "source" in after && !offline && !(await hasFiles(vc, id)) ? "different" : "in doubt";
  }
  if (after && "source" in after) return file_url ? compareSources(file_url, after, context) : "different";
  if (!after || !source_uuid || offline) return "different";
  const [was, is] = await Promise.all([source_uuid, after.uuid].map((uuid) => findByUuid(vc, uuid)));
  return was && was.ref.value === is?.ref.value ? "same" : "different";
}

/** The server does not know where content came from, so only a change from one source to another replaces it. */
async function spareItem({ planned, replace }: ItemPlan, prior: Stored, context: Context): Promise<void> {
  const others = replace.filter(([name]) => name !== "file_url" && name !== "source_uuid");
  const source = knownSource(planned);
  const keeps = (why: string): void =>
    context.report.warn(
      `The library item ${prior.name} keeps its content`,
      `${why} To load the item from it, apply with -replace.`,
      [isEmpty(planned.file_url) ? "source_uuid" : "file_url"],
    );
  if (others.length < replace.length) {
    const hasSource = !isEmpty(planned.file_url) || !isEmpty(planned.source_uuid);
    const verdict = hasSource ? await compare(prior, source, context) : "same";
    if (verdict !== "different") replace.splice(0, replace.length, ...others);
    if (verdict === "in doubt" && replace.length === 0) keeps("Its source is only recorded.");
  } else if (replace.length === 0 && source && "source" in source && (await hasNewContent(source, context))) {
    keeps(`${source.source} has changed since it was uploaded.`);
  }
}

async function checkName(name: string, vc: Client, it: { library_id: string }): Promise<string | undefined> {
  // The name is given last, so vCenter would refuse it only after the upload.
  if (name.length > MAX_NAME_LENGTH) throw new Error(`vCenter allows at most ${MAX_NAME_LENGTH} characters.`);
  return (await findItems(vc, { library_id: it.library_id, name }))[0];
}

export async function planItem(plan: ItemPlan, context: Context): Promise<void> {
  const { planned, prior } = plan;
  await requireRest("A content library", context);
  const source = knownSource(planned);
  noteSuccessor(context, source);
  if (prior) await spareItem(plan, prior, context);
  else checkType(planned, context.report);
  if (context.report.failed) return;
  const readable = async (): Promise<unknown> => !prior && source && checkSource(source, context);
  await checkNeeds("library item", plan, context, {
    library_id: (id, vc) => requireLocalLibrary(vc, id),
    name: free(checkName),
    file_url: readable,
    source_uuid: readable,
  });
}
