import { openBytes } from "../../ovf/index.ts";
import { bool, string } from "../../schema/attributes.ts";
import { ArgumentError, blaming, quoteAll } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { type Client, sameRef } from "../../vsphere/index.ts";
import { pathOf } from "../../vsphere/inventory.ts";
import { type Context, resource } from "../define.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { type DatastoreFile, locateFile, makeDirectoryOf, plainPath, statFile } from "../storage/datastore-files.ts";
import { attachmentsOf } from "../storage/disk-files.ts";
import { httpDownload } from "./download.ts";
import { deleteFile, isDisk, relocateFile, uploadDisk, uploadFile } from "./file-transfer.ts";

const fields = {
  source_file: string({
    doc: "A local path to upload or, with `source_datastore`, a path there to copy. A change of content is not noticed.",
    required: true,
    change: "replace",
  }),
  source_datacenter: string({ doc: "The datacenter to copy from, if not the destination's.", change: "replace" }),
  source_datastore: string({ doc: "The name of the datastore to copy from.", change: "replace" }),
  datacenter: string({ doc: "The name of the destination's datacenter. Needed only if there are several." }),
  datastore: string({ doc: "The name of the destination datastore. A change moves the file.", required: true }),
  destination_file: string({
    doc: "The file's path in that datastore. A change moves the file.",
    required: true,
    check: (path) => (/(^|\/)$/.test(plainPath(path)) ? "must end in a file name" : undefined),
    same: (a, b) => plainPath(a) === plainPath(b),
  }),
  create_directories: bool({ doc: "Makes the directories in that path. Destroying the file leaves them." }),
};

type File = Values<typeof fields>;

function idOf({
  datastore,
  datacenter,
  destination_file,
}: Pick<File, "datastore" | "datacenter" | "destination_file">): string {
  return `[${datastore}] ${datacenter ?? ""}/${destination_file}`;
}

async function exists(vc: Client, file: DatastoreFile): Promise<boolean> {
  return (await statFile(vc, file, { _type: "FileQuery" })) !== undefined;
}

async function refuseIfAttached(vc: Client, file: DatastoreFile): Promise<void> {
  const users = isDisk(file.path) ? (await attachmentsOf(vc, file)).map(({ vmName }) => vmName) : [];
  if (users.length > 0) throw new Error(`${file.name} is attached to ${quoteAll(users)}. Detach it first.`);
}

/** Checks the source, and returns the act that puts it in place. */
async function prepare(it: File, to: DatastoreFile, context: Context): Promise<() => Promise<void>> {
  const { vc, signal } = context;
  if (!it.source_datastore && !it.source_datacenter) {
    const bytes = await blaming("source_file", openBytes(it.source_file, { download: httpDownload({ vc }), signal }));
    return () => (isDisk(it.source_file) && isDisk(to.path) ? uploadDisk : uploadFile)(bytes, to, context);
  }
  const names = { datacenter: it.source_datacenter || it.datacenter, datastore: it.source_datastore || it.datastore };
  const from = await locateFile(vc, names, it.source_file).catch((error: unknown) => {
    if (!(error instanceof ArgumentError && error.cause instanceof Error)) throw error;
    throw new ArgumentError(`source_${error.path[0]}`, error.cause.message, { cause: error.cause });
  });
  if (!(await exists(vc, from))) throw new ArgumentError("source_file", `${from.name} does not exist.`);
  return () => relocateFile("Copy", from, to, context);
}

export const file = resource({
  type: "vsphere_file",
  doc: "A file on a datastore, uploaded or copied from another. A file that is already there is never overwritten.",
  fields,
  plan({ planned, prior, replace }, { report }) {
    if (!prior && planned.source_file === "") {
      report.error("Missing required argument", "A new file needs content. Set source_file.", ["source_file"]);
    }
    // An imported file has no known source.
    if (!prior || prior.source_file || replace.splice(0).length === 0) return;
    const detail = "Its source is only recorded. To load the file from it, apply with -replace.";
    report.warn(`The file ${prior.destination_file} keeps its content`, detail, ["source_file"]);
  },
  read: async (it, { vc }) => ((await exists(vc, await locateFile(vc, it, it.destination_file))) ? {} : undefined),
  async create(it, context) {
    const { vc } = context;
    const to = await locateFile(vc, it, it.destination_file);
    const place = await prepare(it, to, context);
    if (it.create_directories) await makeDirectoryOf(vc, to);
    return createOnce({
      find: async () => ((await exists(vc, to)) ? idOf(it) : undefined),
      create: () => place().then(() => idOf(it)),
      importId: async () =>
        JSON.stringify({ datacenter: await pathOf(vc, to.datacenter), datastore: it.datastore, path: to.path }),
    });
  },
  async update(it, prior, context) {
    const { vc } = context;
    const from = await locateFile(vc, prior, prior.destination_file);
    const to = await locateFile(vc, it, it.destination_file);
    if (sameRef(from.datastore, to.datastore) && from.path === to.path) return;
    if (await exists(vc, to)) throw new ArgumentError("destination_file", `${to.name} exists. Choose another path.`);
    await refuseIfAttached(vc, from);
    if (it.create_directories) await makeDirectoryOf(vc, to);
    await relocateFile("Move", from, to, context).catch(async (error: unknown) => {
      // The reply may have been lost, and the file moved all the same.
      if ((await exists(vc, from)) || !(await exists(vc, to))) throw error;
    });
  },
  async delete(it, context) {
    const { vc } = context;
    const found = await locateFile(vc, it, it.destination_file);
    await refuseIfAttached(vc, found);
    await deleteFile(context, found);
  },
  async effects({ prior, planned }, { vc }) {
    if (!prior) return [];
    const { name } = await locateFile(vc, prior, prior.destination_file);
    return [{ harm: planned ? "move" : "delete", target: name }];
  },
  import: jsonImport({ datacenter: "dc1", datastore: "datastore1", path: "iso/tools.iso" }, async (id) => {
    const place = { datacenter: id.datacenter, datastore: id.datastore, destination_file: id.path };
    return { ...place, id: idOf(place), source_file: "" };
  }),
});
