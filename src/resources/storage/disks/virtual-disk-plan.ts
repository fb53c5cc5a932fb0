/** What an edit of a virtual disk costs, and whether a new one can be made. */
import { posix } from "node:path";
import type { Plan, State } from "../../../schema/definition.ts";
import { ArgumentError, blaming, formatPath, quoteAll } from "../../../schema/diagnostics.ts";
import { isKnown, type Unknown } from "../../../schema/value.ts";
import { type Client, type MoRef, sameRef } from "../../../vsphere/index.ts";
import { NotFoundError, unescapeName } from "../../../vsphere/inventory.ts";
import { compareFiles, rootProblem } from "../../../vsphere/vm/datastore-paths.ts";
import { whyFormatIsFixed } from "../../../vsphere/vm/placement.ts";
import type { Context } from "../../define.ts";
import { findDatacenter } from "../../inventory/datacenter.ts";
import { lookUp } from "../../shared/lookup.ts";
import { isPlanned, type NamedKind, willExist } from "../../shared/planned.ts";
import { type DatastoreFile, fileOn, hasDirectory, isRespelling, plainPath } from "../datastore-files.ts";
import { DATASTORE } from "../datastore-lookup.ts";
import { Needs, named } from "../needs.ts";
import { datastoreRenamedTo, fateOfDisk, joinsCluster, losesName, noteDiskFate } from "../planned-storage.ts";
import { attachmentsOf, statDisk } from "./files.ts";
import { fileOf, refuseStranger, uuidIfTold } from "./identity.ts";
import { chooseMember, refuseOutsider } from "./placement.ts";
import { EAGER, type fields } from "./virtual-disk-fields.ts";

type DiskPlan = Plan<typeof fields>;
type Disk = State<typeof fields>;

export async function planDisk(plan: DiskPlan, context: Context): Promise<void> {
  const { prior, planned, replace } = plan;
  if (!prior) return planCreation(plan, context);
  const spare = (...names: string[]): void => {
    replace.splice(0, replace.length, ...replace.filter(([name]) => !names.includes(String(name))));
  };
  const whyTypeStays = await whyTypeIsOnlyRecorded(plan, prior, context);
  if (whyTypeStays || (prior.type !== "thin" && planned.type !== "thin")) spare("type");
  if (await respells(plan, prior, context)) {
    planned.vmdk_path = prior.vmdk_path;
    spare("vmdk_path");
  }
  spare("datacenter", "datastore");
  const elsewhere = await argumentThatMoves(plan, prior, context);
  if (elsewhere) replace.push([elsewhere]);
  if (replace.length > 0) return announceReplacement(plan, prior, context);
  noteDiskFate(context.vc, prior.datastore_id ?? "", prior.vmdk_path, "stays");
  await planEdit(plan, prior, whyTypeStays, context);
}

async function respells({ planned, offline }: DiskPlan, prior: Disk, { vc }: Context): Promise<boolean> {
  const { vmdk_path: path } = planned;
  if (offline || !isKnown(path) || !prior.datastore_id || path === prior.vmdk_path) return false;
  return blaming("vmdk_path", isRespelling(vc, prior.datastore_id, prior.vmdk_path, path));
}

/** An import stores the format that it finds, which need not be the one that was asked for. */
async function whyTypeIsOnlyRecorded(
  { planned, offline }: DiskPlan,
  prior: Disk,
  { vc, notes }: Context,
): Promise<string | undefined> {
  if (planned.type === prior.type) return undefined;
  const fixed = offline || !prior.datastore_id ? undefined : await whyFormatIsFixed(vc, prior.datastore_id);
  if (fixed || !notes.imported || (prior.type !== "thin" && planned.type !== "thin")) return fixed;
  return "It was imported, so its type is only recorded. Use -replace for an empty disk of that type.";
}

/** Gives the disk's file, if the server can be asked. */
export async function announceDeletion(disk: Disk, why: string, context: Context): Promise<DatastoreFile | undefined> {
  const { vc, offline, report } = context;
  const file = offline ? undefined : await fileOf(vc, disk);
  if (file && disk.uuid) refuseStranger(file, disk.uuid, await uuidIfTold(vc, file));
  noteDiskFate(vc, disk.datastore_id ?? "", disk.vmdk_path, "goes");
  const name = file?.name ?? `[${disk.datastore}] ${disk.vmdk_path}`;
  report.warn(`The disk ${name} will be deleted`, `${why} Its ${disk.size} GiB of data are lost.`);
  return file;
}

async function announceReplacement({ replace }: DiskPlan, prior: Disk, context: Context): Promise<void> {
  const why = `A change of ${replace.map(formatPath).join(", ")} replaces it with an empty one.`;
  const file = await announceDeletion(prior, why, context);
  const users = file ? (await attachmentsOf(context.vc, file)).map(({ vmName }) => vmName) : [];
  if (users.length === 0) return;
  // What detaches it is planned later, so this cannot be an error.
  const detail = `It is attached to ${quoteAll(users)}. Unless this run detaches it first, as a vsphere_virtual_disk_attachment does, the apply stops and keeps it.`;
  context.report.warn(`The disk ${file?.name} is in use`, detail, replace[0]);
}

async function planEdit(
  { planned, offline }: DiskPlan,
  prior: Disk,
  whyTypeStays: string | undefined,
  { vc, report }: Context,
): Promise<void> {
  const cluster = planned.datastore_cluster_id;
  if (isKnown(cluster) && cluster && cluster !== prior.datastore_cluster_id && !offline)
    await refuseOutsider(vc, cluster, await fileOf(vc, prior));
  if (isKnown(planned.size) && planned.size < prior.size) {
    const detail = `size is ${planned.size}, and the disk has ${prior.size} GiB. Set it to ${prior.size} or more. For an empty, smaller disk, taint it, since -replace is refused too. To destroy it as it is, add -refresh=false.`;
    report.error("A disk cannot shrink", detail, ["size"]);
  }
  const unchanged = (name: string, why: string): void =>
    report.warn(`${name} does not change the disk ${prior.vmdk_path}`, why, [name]);
  if (isKnown(planned.adapter_type) && planned.adapter_type !== prior.adapter_type)
    unchanged("adapter_type", "It applies only to a new disk.");
  if (whyTypeStays) unchanged("type", whyTypeStays);
  else if (prior.type === EAGER && planned.type === "lazy") unchanged("type", "Space that was zeroed stays zeroed.");
}

/** The argument that names another place than the disk's. In doubt the disk stays, and the apply looks again. */
async function argumentThatMoves(
  { planned: { datacenter, datastore }, isDoomed, offline }: DiskPlan,
  prior: Disk,
  context: Context,
): Promise<"datacenter" | "datastore" | undefined> {
  if (!isKnown(datastore) && isDoomed(prior.datastore_id)) return "datastore";
  const isNewDatacenter = isKnown(datacenter) && (datacenter || null) !== (prior.datacenter || null);
  const isNewDatastore = isKnown(datastore) && datastore && datastore !== prior.datastore;
  if (offline || !(isNewDatacenter || isNewDatastore)) return undefined;
  const now = await fileOf(context.vc, prior);
  if (isNewDatacenter) {
    const found = await findDatacenter(context.vc, datacenter).catch(unlessMissing);
    if (found ? !sameRef(found, now.datacenter) : !isComing("datacenter", datacenter, context)) return "datacenter";
  }
  if (!isNewDatastore) return undefined;
  const found = await datastoreAfterRun(context.vc, now.datacenter, datastore).catch(unlessMissing);
  return found === now.datastore.value ? undefined : "datastore";
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof NotFoundError) return undefined;
  throw error;
}

/** A name may be given as a path. */
function readingsOf(name: string): string[] {
  return [name, posix.basename(name)].map(unescapeName);
}

function isComing(kind: NamedKind, name: string | null, context: Context): boolean {
  return readingsOf(name ?? "").some((reading) => isPlanned(kind, reading, context));
}

/** The id of the datastore that has the name once this run's renames are done. */
async function datastoreAfterRun(vc: Client, datacenter: MoRef, name: string): Promise<string> {
  const renamed = readingsOf(name)
    .map((reading) => datastoreRenamedTo(vc, reading))
    .find(Boolean);
  if (renamed && sameRef((await fileOn(vc, renamed, ""))?.datacenter, datacenter)) return renamed;
  const { value } = await lookUp(vc, DATASTORE, { name, datacenter_id: datacenter.value });
  if (losesName(vc, value) && name !== value) throw new NotFoundError(`This run renames the datastore "${name}".`);
  return value;
}

async function planCreation(plan: DiskPlan, context: Context): Promise<void> {
  const { planned, predecessor, offline } = plan;
  const { vc } = context;
  const path = isKnown(planned.vmdk_path) ? plainPath(planned.vmdk_path) : planned.vmdk_path;
  willExist("file", path, context);
  if (predecessor?.vmdk_path) noteDiskFate(vc, predecessor.datastore_id ?? "", predecessor.vmdk_path, "goes");
  if (offline) return;
  const needs = new Needs(`the disk${named(path)}`, predecessor !== null, context);
  const datastoreId = await findDestination(plan, path, needs, context);
  if (!isKnown(path)) return;
  const directories = path.split("/").map((_, depth, steps) => steps.slice(0, depth).join("/"));
  if (planned.create_directories) for (const directory of directories) willExist("file", directory, context);
  const file = datastoreId && (await fileOn(vc, datastoreId, path));
  if (!file) return;
  const problem = await rootProblem(vc, datastoreId, path);
  if (problem) throw new ArgumentError("vmdk_path", problem);

  await needs.find("vmdk_path", async () => {
    if (await statDisk(vc, file)) return claimExisting(file, plan, needs, context);
    // Nothing may come between the question and the note, since another disk is planned meanwhile.
    const earlier = fateOfDisk(vc, datastoreId, path);
    noteDiskFate(vc, datastoreId, path, "made");
    if ((await earlier) === "made") needs.lack("vmdk_path", `Another disk is planned at ${file.name}.`);
    if (isPlanned("file", directories.at(-1) ?? "", context) || (await hasDirectory(vc, file))) return;
    needs.lack("vmdk_path", `The directory ${file.directory} does not exist; create_directories makes it.`);
  });
}

/** The id of the datastore that a new disk will be on, if that exists and can be told already. */
async function findDestination(
  { planned, config }: DiskPlan,
  path: string | Unknown,
  needs: Needs,
  context: Context,
): Promise<string | undefined> {
  const { vc } = context;
  const { datacenter: datacenterName, datastore_cluster_id: pod } = planned;
  const orComing = <T>(kind: NamedKind, name: string | null, lookup: Promise<T>): Promise<T | undefined> =>
    needs.find(kind, () => (isComing(kind, name, context) ? lookup.catch(unlessMissing) : lookup));
  const hasPod = await needs.object("datastore_cluster_id", "StoragePod", pod);
  if (!isKnown(datacenterName)) return undefined;
  const datacenter = await orComing("datacenter", datacenterName, findDatacenter(vc, datacenterName));
  if (!datacenter) return undefined;
  let name = config.datastore;
  // A member that is yet to join may be chosen, or be the first.
  if (hasPod && isKnown(pod) && pod && isKnown(path) && !joinsCluster(vc, pod))
    name = (await needs.find("datastore_cluster_id", () => chooseMember(vc, pod, datacenterName, path))) ?? null;
  return isKnown(name) && name ? orComing("datastore", name, datastoreAfterRun(vc, datacenter, name)) : undefined;
}

/** A path that is taken is free only for the successor of the disk that lies there. */
async function claimExisting(
  file: DatastoreFile,
  { predecessor, presumed }: DiskPlan,
  needs: Needs,
  { vc, report }: Context,
): Promise<void> {
  const [id, { path }] = [file.datastore.value, file];
  const isOwn =
    (predecessor?.datastore_id ?? id) === id &&
    (await compareFiles(vc, id, plainPath(predecessor?.vmdk_path ?? ""), path)) === "same";
  const isTainted = predecessor ? presumed && isOwn : (await fateOfDisk(vc, id, path)) === "stored";
  if (isOwn || isTainted) noteDiskFate(vc, id, path, "remade");
  else needs.lack("vmdk_path", `${file.name} exists already, and is never overwritten.`);
  if (!isTainted) return;
  const detail = "It is in state, and a new disk is planned at its path. If it is tainted, all its data is lost.";
  report.warn(`The disk ${file.name} may be deleted`, detail, ["vmdk_path"]);
}
