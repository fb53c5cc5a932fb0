/** Decides whether an edit replaces a file, and checks what the new one needs. */
import type { Plan } from "../../../schema/definition.ts";
import { ArgumentError, blaming } from "../../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import { type Client, sameRef } from "../../../vsphere/index.ts";
import { compareFiles, mayBeAliases, rootProblem } from "../../../vsphere/vm/datastore-paths.ts";
import type { Context } from "../../define.ts";
import { checkNeeds, free } from "../../shared/needs.ts";
import { isPlanned, willExist } from "../../shared/planned.ts";
import { type DatastoreFile, hasDirectory, isRespelling, plainPath } from "../../storage/datastore-files.ts";
import { compareSources, hasNewContent, type Origin } from "../source-identity.ts";
import { checkReadable, noteSuccessor } from "../successor.ts";
import type { File, fields } from "./fields.ts";
import {
  type CopySource,
  copySourceOf,
  fingerprintOf,
  isUnknownName,
  locate,
  locateSource,
  type Place,
  requireSource,
} from "./place.ts";

type FilePlan = Plan<typeof fields>;
type Planned = FilePlan["planned"];
export type FileSource = CopySource | Origin;

export function sourceOf(it: File): FileSource {
  return copySourceOf(it) ?? { source: it.source_file, isAppliance: false };
}

function knownSource(it: Planned): FileSource | undefined {
  const isCopy = it.source_datastore || it.source_datacenter;
  const parts = [it.source_file, it.source_datastore, it.source_datacenter];
  if (isCopy) parts.push(it.source_datastore || it.datastore, it.source_datacenter || it.datacenter);
  return isWhollyKnown(parts) && it.source_file ? sourceOf(it as File) : undefined;
}

export async function checkSource(source: FileSource, context: Context): Promise<unknown> {
  if ("path" in source) return requireSource(context.vc, source);
  if (source.source.includes("://")) throw new Error("source_file must be a local path, not a URL.");
  return checkReadable(source, context);
}

/** Whether a lookup failed over a name that this run gives to something. */
function isAwaited(error: unknown, names: Omit<CopySource, "path">, context: Context): boolean {
  if (!isUnknownName(error)) return false;
  const kind = String(error.path[0]).endsWith("datacenter") ? "datacenter" : "datastore";
  return isPlanned(kind, names[kind]?.split("/").at(-1) ?? "", context);
}

async function compareCopies(
  before: CopySource,
  after: CopySource,
  context: Context,
): ReturnType<typeof compareSources> {
  const [from, to] = [plainPath(before.path), plainPath(after.path)];
  if (from !== to && !mayBeAliases(from, to)) return "different";
  if (from === to && before.datastore === after.datastore && before.datacenter === after.datacenter) return "same";
  if (context.offline) return "in doubt";
  const [was, is] = await Promise.allSettled([before, after].map((source) => locateSource(context.vc, source)));
  for (const it of [was, is]) if (it?.status === "rejected" && !isUnknownName(it.reason)) throw it.reason;
  if (is?.status !== "fulfilled") return isAwaited(is?.reason, after, context) ? "in doubt" : "different";
  // The old name is gone, as after a rename.
  if (was?.status !== "fulfilled") return "in doubt";
  return sameRef(was.value.datastore, is.value.datastore)
    ? compareFiles(context.vc, is.value.datastore.value, from, to)
    : "different";
}

async function compare(
  prior: File,
  after: FileSource | undefined,
  context: Context,
): ReturnType<typeof compareSources> {
  // An imported file has no known source.
  if (!prior.source_file) return "in doubt";
  const before = sourceOf(prior);
  if (!after) return "different";
  if ("path" in before) return "path" in after ? compareCopies(before, after, context) : "different";
  return "path" in after ? "different" : compareSources(before.source, after, context);
}

async function spareFile({ planned, replace }: FilePlan, prior: File, context: Context): Promise<void> {
  const source = knownSource(planned);
  const keeps = (why: string): void =>
    context.report.warn(
      `The file ${prior.destination_file} keeps its content`,
      `${why} To load the file from it, apply with -replace.`,
      ["source_file"],
    );
  if (replace.length > 0) {
    const isPlaceUnknown = !source && planned.source_file === prior.source_file;
    const verdict = isPlaceUnknown ? "in doubt" : await compare(prior, source, context);
    if (verdict !== "different") replace.splice(0);
    if (verdict === "in doubt") keeps("Its source is only recorded.");
  } else if (source && "source" in source && (await hasNewContent(source, context))) {
    keeps(`${source.source} has changed since it was uploaded.`);
  }
}

async function keepSpelling({ planned, offline }: FilePlan, prior: File, { vc }: Context): Promise<void> {
  const { destination_file: path, datastore } = planned;
  if (offline || !isKnown(path) || !prior.datastore_id || datastore !== prior.datastore) return;
  if (await blaming("destination_file", isRespelling(vc, prior.datastore_id, prior.destination_file, path)))
    planned.destination_file = prior.destination_file;
}

/** Names that have not changed still stand for the stored datastore, whatever it is called by now. */
export function destinationOf(it: Place, prior: Place | null): Place {
  const stays = prior && it.datastore === prior.datastore && (it.datacenter || "") === (prior.datacenter || "");
  return { ...it, datastore_id: stays ? (prior.datastore_id ?? null) : null };
}

/** Undefined while its datastore is yet to be made or renamed. */
function plannedPlace(it: Place, context: Context): Promise<DatastoreFile | undefined> {
  return locate(context.vc, it).catch((error: unknown) => {
    if (isAwaited(error, it, context)) return undefined;
    throw error;
  });
}

async function isAt(vc: Client, file: DatastoreFile, it: Partial<File> | null): Promise<boolean> {
  const isOn = it?.datastore_id ? it.datastore_id === file.datastore.value : `[${it?.datastore}]` === file.root;
  const path = plainPath(it?.destination_file ?? "");
  return isOn && (await compareFiles(vc, file.datastore.value, path, file.path)) === "same";
}

async function checkCopy(from: CopySource, predecessor: Partial<File> | null, context: Context): Promise<void> {
  if (isPlanned("file", plainPath(from.path), context)) return;
  const found = await requireSource(context.vc, from).catch((error: unknown) => {
    if (!isAwaited(error, from, context)) throw error;
  });
  if (found && (await isAt(context.vc, found, predecessor)))
    throw new Error(`${found.name} is the file that is being replaced.`);
}

async function checkFileNeeds(plan: FilePlan, context: Context): Promise<void> {
  const { planned, prior, isDoomed } = plan;
  const what = isKnown(planned.destination_file) ? `file ${planned.destination_file}` : "file";
  const source = prior ? undefined : knownSource(planned);
  // Any of three arguments can move the file, so all are checked as if they were new.
  const afresh = { ...plan, prior: null };
  let to: DatastoreFile | undefined;
  await checkNeeds(what, afresh, context, {
    async datastore(datastore, _, { datacenter, destination_file }) {
      to = await plannedPlace(destinationOf({ datastore, datacenter, destination_file }, prior), context);
    },
    destination_file: free(async (_, vc) => {
      const occupant = to && !(await isAt(vc, to, prior ?? plan.predecessor)) ? await fingerprintOf(vc, to) : undefined;
      if (!occupant || !isDoomed(occupant)) return occupant === undefined ? undefined : to?.name;
      // A tainted file has no name by which the engine could know it for the predecessor.
      if (!prior) afresh.predecessor ??= {};
      return undefined;
    }),
    async source_file(_, vc, { create_directories }) {
      if (!source) return;
      await ("path" in source ? checkCopy(source, plan.predecessor, context) : checkSource(source, context));
      // A plain creation may count on a directory that this run makes.
      if (!to || !plan.predecessor || create_directories || (await hasDirectory(vc, to))) return;
      throw new Error(`It has nowhere to go: ${to.directory} does not exist. Set create_directories = true.`);
    },
  });
  const problem = to && (await rootProblem(context.vc, to.datastore.value, to.path));
  if (problem) throw new ArgumentError("destination_file", problem);
}

/** Whether this run may make or rename the source, which it can do after the predecessor has gone. */
function comesLater({ datacenter, datastore, path }: CopySource, context: Context): boolean {
  const names = [
    ["file", plainPath(path)],
    ["datastore", datastore],
    ["datacenter", datacenter ?? ""],
  ] as const;
  return names.some(([kind, name]) => isPlanned(kind, name, context));
}

export async function planFile(plan: FilePlan, context: Context): Promise<void> {
  const { planned, prior, replace } = plan;
  if (!prior && planned.source_file === "") {
    context.report.error("Missing required argument", "A new file needs content. Set source_file.", ["source_file"]);
  }
  if (prior) await spareFile(plan, prior, context);
  if (prior) await keepSpelling(plan, prior, context);
  const source = knownSource(planned);
  noteSuccessor(context, source && "path" in source && comesLater(source, context) ? undefined : source);

  const names = ["datacenter", "datastore", "destination_file"] as const;
  if (replace.length > 0 || (prior && names.every((name) => planned[name] === prior[name]))) return;
  planned.datastore_id = UNKNOWN;
  planned.fingerprint = UNKNOWN;
  await checkFileNeeds(plan, context);
  willExist("file", isKnown(planned.destination_file) ? plainPath(planned.destination_file) : UNKNOWN, context);
}
