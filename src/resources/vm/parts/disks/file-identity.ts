/** Whether a block that reads otherwise than state still means the file that the VM has. */
import { datacenterOf, pathOf } from "../../../../vsphere/inventory.ts";
import { compareFiles, mayBeAliases } from "../../../../vsphere/vm/datastore-paths.ts";
import { datastoreById } from "../../../../vsphere/vm/placement.ts";
import type { Context } from "../../../define.ts";
import { isPlanned } from "../../../shared/planned.ts";
import { locateFile, plainPath, statFile } from "../../../storage/datastore-files.ts";
import { ifAllowed } from "../../edit/inquiry.ts";
import type { Disk } from "./fields.ts";
import type { DiskPlan, DiskPlanning } from "./view.ts";

/** Whether the block gives its stored file by another spelling. An attached one was paired on that guess. */
export async function respells(
  { planned, name, index, aligned }: DiskPlan,
  prior: Disk,
  { report, offline }: DiskPlanning,
  { vc }: Context,
): Promise<boolean> {
  const { path } = planned;
  if (typeof path !== "string" || !prior.path || !mayBeAliases(path, prior.path) || offline) return false;
  const likeness = await compareFiles(vc, prior.datastore_id ?? "", path, prior.path);
  if (likeness === "same" && aligned) planned.path = prior.path;
  if (likeness === "same" || planned.attach !== true) return likeness === "same";
  const verdict = likeness === "different" ? "is another file than" : "cannot be told from";
  const detail = `${path} ${verdict} ${prior.path}, which the VM has. To keep that disk, give that path. To exchange them, apply twice: remove the old block first.`;
  report.error(`The path of ${name} reads two ways`, detail, ["disk", index, "path"]);
  return false;
}

/** A migration of the whole VM takes its attached disks along, and their blocks then name a file that is gone. */
export async function keepMovedAttachment(
  { planned, name, index, aligned }: DiskPlan,
  prior: Disk,
  { report, offline }: DiskPlanning,
  context: Context,
): Promise<void> {
  const { datastore_id: id, path } = planned;
  if (!prior.attach || !aligned || offline || typeof id !== "string" || typeof path !== "string") return;
  if (id === prior.datastore_id || isPlanned("file", plainPath(path), context)) return;
  if (!(await ifAllowed(isAbsent(id, path, context)))) return;
  planned.datastore_id = prior.datastore_id;
  const detail = `${id} has no ${path}. The VM's disk is on ${prior.datastore_id}, and an attached disk is never moved. Set datastore_id to that.`;
  report.warn(`The datastore_id of ${name} is not applied`, detail, ["disk", index, "datastore_id"]);
}

async function isAbsent(datastoreId: string, path: string, { vc }: Context): Promise<boolean> {
  const ref = (await datastoreById(vc, datastoreId))?.ref;
  if (!ref) return true;
  const names = { datacenter: await pathOf(vc, (await datacenterOf(vc, ref)).ref), datastore: await pathOf(vc, ref) };
  return !(await statFile(vc, await locateFile(vc, names, path), {}));
}
