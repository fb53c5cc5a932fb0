import { openBytes } from "../../../ovf/index.ts";
import { ArgumentError, blaming } from "../../../schema/diagnostics.ts";
import { type Client, OutcomeUnknownError, sameRef } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { type Context, resource } from "../../define.ts";
import { ChangedSincePlanError, each } from "../../gate/gate.ts";
import { alreadyExists, createOnce } from "../../shared/creation.ts";
import { jsonImport } from "../../shared/import-id.ts";
import { type DatastoreFile, makeDirectoryOf } from "../../storage/datastore-files.ts";
import { refuseIfAttached } from "../../storage/disks/files.ts";
import { httpDownload } from "../download.ts";
import { noteContent } from "../source-identity.ts";
import { dropSuccessor, requireSuccessor } from "../successor.ts";
import { type File, fields } from "./fields.ts";
import { exists, fingerprintOf, isDisk, isUnknownName, locate, type Place, requireSource } from "./place.ts";
import { checkSource, destinationOf, type FileSource, planFile, sourceOf } from "./plan.ts";
import { deleteFile, leftoversFor, moveFile, relocateFile, removeLeftovers, uploadFile } from "./transfer.ts";

function idOf({ datastore, datacenter, destination_file }: Place): string {
  return `[${datastore}] ${datacenter ?? ""}/${destination_file}`;
}

/** Undefined if its datastore has been removed, and no other has taken the name. */
function locateStored(vc: Client, it: File): Promise<DatastoreFile | undefined> {
  return locate(vc, it).catch((error: unknown) => {
    if (isUnknownName(error) && it.datastore_id) return undefined;
    throw error;
  });
}

async function place(it: File, to: DatastoreFile, context: Context): Promise<void> {
  const { vc, signal } = context;
  const importId = async (): Promise<string> =>
    JSON.stringify({ datacenter: await pathOf(vc, to.datacenter), datastore: it.datastore, path: to.path });
  const source = sourceOf(it);
  if ("path" in source) {
    const from = await requireSource(vc, source);
    if (it.create_directories) await makeDirectoryOf(vc, to);
    const find = async (): Promise<string | undefined> => ((await exists(vc, to)) ? to.name : undefined);
    await createOnce({ find, create: () => relocateFile("Copy", from, to, context).then(() => to.name), importId });
    return;
  }
  const bytes = await blaming("source_file", openBytes(source.source, { download: httpDownload({ vc }), signal }));
  try {
    if (await exists(vc, to)) throw alreadyExists(await importId());
    if (it.create_directories) await makeDirectoryOf(vc, to);
    await noteContent(source, context);
    await uploadFile(bytes, to, isDisk(source.source) && isDisk(to.path), context).catch(async (error: unknown) => {
      const isOvertaken = !(error instanceof OutcomeUnknownError) && (await exists(vc, to).catch(() => false));
      throw isOvertaken ? alreadyExists(await importId()) : error;
    });
  } finally {
    await removeLeftovers(to, context);
  }
}

export const file = resource({
  type: "vsphere_file",
  doc: "A file on a datastore, uploaded or copied from another. A file that is already there is never overwritten.",
  privileges: ["Datastore.FileManagement"],
  readPrivileges: ["Datastore.Browse"],
  fields,
  plan: planFile,
  planDestroy: (_, context) => dropSuccessor(context),
  async effects({ prior, planned }, { vc }) {
    if (!prior) {
      const leftovers = planned ? await leftoversFor(vc, await locate(vc, planned)) : [];
      return each(
        "delete",
        leftovers.map(({ name }) => name),
      );
    }
    const found = await locate(vc, prior);
    const now = await fingerprintOf(vc, found);
    const isElsewhere = prior.datastore_id && prior.datastore_id !== found.datastore.value;
    if (isElsewhere || (now !== undefined && prior.fingerprint && now !== prior.fingerprint)) {
      const change = isElsewhere
        ? "its datastore was added anew"
        : `it was ${prior.fingerprint}, and is ${now || "a disk whose UUID cannot be read"}`;
      throw new ChangedSincePlanError(`${found.name} is not the file that the plan found: ${change}`);
    }
    return [{ harm: planned ? "move" : "delete", target: found.name }];
  },
  async read(it, context) {
    dropSuccessor(context);
    const found = await locateStored(context.vc, it);
    const fingerprint = found && (await fingerprintOf(context.vc, found));
    return fingerprint === undefined ? undefined : { fingerprint, datastore_id: found?.datastore.value };
  },
  async create(it, context) {
    const to = await locate(context.vc, it);
    await place(it, to, context);
    return { id: idOf(it), datastore_id: to.datastore.value };
  },
  async update(it, prior, context) {
    const { vc } = context;
    const from = await locate(vc, prior);
    const to = await locate(vc, destinationOf(it, prior));
    if (!sameRef(from.datastore, to.datastore) || from.path !== to.path) {
      if (await exists(vc, to)) throw new ArgumentError("destination_file", `${to.name} exists. Choose another path.`);
      if (isDisk(from.path)) await refuseIfAttached(vc, from);
      if (it.create_directories) await makeDirectoryOf(vc, to);
      await moveFile(from, to, context);
    }
    context.checkpoint({ id: it.id, datastore_id: to.datastore.value });
  },
  async delete(it, context) {
    const found = await locateStored(context.vc, it);
    if (!found) return;
    if (isDisk(found.path)) await refuseIfAttached(context.vc, found);
    await requireSuccessor(context, (source: FileSource) => checkSource(source, context));
    await deleteFile(context, found);
  },
  import: jsonImport({ datacenter: "dc1", datastore: "datastore1", path: "iso/tools.iso" }, async (id) => {
    const place = { datacenter: id.datacenter, datastore: id.datastore, destination_file: id.path };
    return { ...place, id: idOf(place), source_file: "" };
  }),
});
