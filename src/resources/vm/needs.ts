/** What a VM's plan names and the server may lack. A replacement must know that before it destroys anything. */

import type { Path } from "../../schema/diagnostics.ts";
import { isKnown } from "../../schema/value.ts";
import { type Client, Fault, type MoRef, onePer } from "../../vsphere/index.ts";
import { NotFoundError, nearMatches, pathOf } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { normaliseFolderPath, sameFolderPath } from "../inventory/folders.ts";
import { childNamed, sameName } from "../shared/placement.ts";
import { findLastingFolder, isPlanned, reportLack } from "../shared/planned.ts";
import { locateFile, plainPath, statFile } from "../storage/datastore-files.ts";
import { attachmentsOf } from "../storage/disk-files.ts";
import type { Vm } from "./fields.ts";
import { computeResourceOf, type Pool, poolById } from "./placement/lookups.ts";
import type { Targets } from "./placement/targets.ts";
import type { Planning } from "./planning.ts";

interface Inquiry {
  wanted: Vm;
  targets: Targets;
  pool: Pool;
  planning: Planning;
  context: Context;
  lacks(path: Path, problem: string): void;
}

/** The VMs that successors are to be cloned from. A destroy that is planned later looks here. */
export const neededSources = onePer((_: Client) => new Set<string>());

export async function checkNeeds(wanted: Vm, targets: Targets, planning: Planning, context: Context): Promise<void> {
  const { name: subject, predecessor } = planning;
  const formerPool = (planning.prior ?? predecessor)?.resource_pool_id;
  const pool = targets.pool ?? (formerPool ? await poolById(context.vc, formerPool) : undefined);
  if (!pool) return;
  const lacks = (path: Path, problem: string): void =>
    reportLack({ subject, path, problem, replacing: predecessor !== null }, context);
  const inquiry = { wanted, targets, pool, planning, context, lacks };
  const checks = [checkFolder, checkSource, checkSpecification, checkGuestId, checkMounts, checkFiles];
  // A role that may plan need not be allowed to browse, so a refusal says nothing.
  const unlessRefused = (error: unknown): void => {
    if (!(error instanceof Fault)) throw error;
  };
  await Promise.all(checks.map((check) => check(inquiry).catch(unlessRefused)));
}

async function checkFolder({ wanted, pool, planning, context, lacks }: Inquiry): Promise<void> {
  const { config, prior, predecessor } = planning;
  const { vc } = context;
  const path = normaliseFolderPath(wanted.folder ?? "");
  if (!isKnown(config.folder) || (prior && sameFolderPath(path, prior.folder ?? ""))) return;
  if (path ? isPlanned("vm folder", path, context) : !predecessor) return;
  const folder = await findLastingFolder(vc, pool.datacenter, "vm", path).catch((error: unknown) => {
    if (!(error instanceof NotFoundError)) throw error;
    lacks(["folder"], error.message);
  });
  if (!folder || !predecessor || !wanted.name) return;
  if (sameName(wanted.name, predecessor.name ?? "") && sameFolderPath(path, predecessor.folder ?? "")) return;
  const namesake = await childNamed(vc, folder, wanted.name);
  if (namesake && namesake.value !== predecessor.moid && !planning.isDoomed(namesake.value))
    lacks(["name"], `${await pathOf(vc, namesake)} already exists.`);
}

async function checkSource({ wanted: { clone }, planning, context, lacks }: Inquiry): Promise<void> {
  const [source, path] = [clone[0]?.template_uuid?.toLowerCase(), ["clone", 0, "template_uuid"]];
  if (!source || !planning.predecessor) return;
  neededSources(context.vc).add(source);
  if (source === planning.predecessor.id) lacks(path, "Its source is the VM itself.");
  else if (planning.isDoomed(source)) lacks(path, "This run destroys its source.");
}

async function checkSpecification({ wanted, planning, context, lacks }: Inquiry): Promise<void> {
  const name = wanted.clone[0]?.customization_spec[0]?.id;
  const isSent = !planning.prior || planning.effects.certain.some(({ kind }) => kind === "customize");
  if (!name || !isSent || isPlanned("customization specification", name, context)) return;
  const { vc } = context;
  const manager = (await vc.about()).content.customizationSpecManager;
  if (
    manager &&
    !(await vc.shared(`specification:${name}`, () => vc.call("DoesCustomizationSpecExist", manager, { name })))
  )
    lacks(
      ["clone", 0, "customization_spec", 0, "id"],
      `No customization specification is named ${JSON.stringify(name)}.`,
    );
}

/** Each hardware version has its own list, so an id that the default one lacks may be in the newest. */
async function checkGuestId({ wanted: { guest_id: id }, pool, planning, context: { vc } }: Inquiry): Promise<void> {
  if (!id || !planning.config.guest_id || id === planning.prior?.guest_id) return;
  const { browser } = await computeResourceOf(vc, pool);
  if (!browser || !(await vc.about()).supports("EnvironmentBrowserConfigOptionQuerySpec", "guestId")) return;
  const usual = await guestIds(vc, browser, id);
  if (usual.includes(id)) return;
  const versions = (await vc.call("QueryConfigOptionDescriptor", browser)) ?? [];
  const [newest] = versions.map(({ key }) => key).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  const offered = [...new Set([...usual, ...(await guestIds(vc, browser, id, newest))])];
  if (offered.length === 0 || offered.includes(id)) return;
  const { message } = new NotFoundError(
    `The VM's hosts know no guest ${JSON.stringify(id)}.`,
    nearMatches(id, offered),
  );
  planning.report.error(`Invalid guest_id of ${planning.name}`, message, ["guest_id"]);
}

/** Asked for an id that it does not know, the server lists all that it does. */
function guestIds(vc: Client, browser: MoRef, id: string, key?: string): Promise<string[]> {
  return vc.layout(`guests:${browser.value} ${id} ${key}`, async () => {
    const option = await vc.call("QueryConfigOptionEx", browser, { spec: { key, guestId: [id] } });
    return (option?.guestOSDescriptor ?? []).map((guest) => guest.id);
  });
}

async function checkMounts({ wanted, targets, planning: { prior }, context: { vc }, lacks }: Inquiry): Promise<void> {
  if (!targets.pool) return;
  const moves = wanted.resource_pool_id !== prior?.resource_pool_id || wanted.host_system_id !== prior.host_system_id;
  const before = [prior?.datastore_id, ...(prior?.disk ?? []).map((disk) => disk.datastore_id)];
  const ids = new Set([wanted.datastore_id, ...wanted.disk.map((disk) => disk.datastore_id)]);
  for (const id of ids) {
    if (!id || (!moves && before.includes(id))) continue;
    const hosts = targets.host ? [targets.host] : (await computeResourceOf(vc, targets.pool)).hosts;
    const mounts = (await vc.layout(`mounts:${id}`, () => vc.read("Datastore", id, ["host"])))?.host;
    if (!mounts || mounts.some(({ key }) => hosts.some(({ value }) => value === key.value))) continue;
    const path = [before.includes(id) ? "resource_pool_id" : "datastore_id"];
    lacks(path, `No host that the VM may run on mounts the datastore ${targets.datastores.get(id)?.name ?? id}.`);
  }
}

async function checkFiles({ wanted, targets, pool, planning, context, lacks }: Inquiry): Promise<void> {
  const { prior, predecessor } = planning;
  const { vc } = context;
  for (const block of ["disk", "cdrom"] as const) {
    for (const [index, device] of wanted[block].entries()) {
      const mustExist = !("attach" in device) || device.attach;
      const mustBeFree = !mustExist && predecessor !== null;
      const datastore = targets.datastores.get(device.datastore_id ?? (mustBeFree ? (wanted.datastore_id ?? "") : ""));
      const isNew = !prior?.[block].some((it) => it.path === device.path && it.datastore_id === device.datastore_id);
      if (!device.path || !datastore || !isNew || !(mustExist || mustBeFree)) continue;
      if (mustExist && isPlanned("file", plainPath(device.path), context)) continue;
      const names = { datacenter: await pathOf(vc, pool.datacenter), datastore: await pathOf(vc, datastore.ref) };
      const file = await locateFile(vc, names, device.path);
      const exists = await vc.shared(`file:${file.name}`, () => statFile(vc, file, {}));
      if (mustExist && !exists) lacks([block, index, "path"], `There is no file at ${file.name}.`);
      if (!mustBeFree || !exists) continue;
      const goes =
        !device.keep_on_remove && (await attachmentsOf(vc, file)).some(({ vm }) => vm.value === predecessor?.moid);
      if (!goes) lacks([block, index, "path"], `${file.name} is kept, so no new disk can take its path.`);
    }
  }
}
