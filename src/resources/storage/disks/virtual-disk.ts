import { posix } from "node:path";
import type { Located } from "../../../schema/definition.ts";
import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Values } from "../../../schema/fields.ts";
import { type Client, isA } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { rootProblem } from "../../../vsphere/vm/datastore-paths.ts";
import { type Context, resource } from "../../define.ts";
import { createOnce } from "../../shared/creation.ts";
import { jsonImport } from "../../shared/import-id.ts";
import { unlessGone } from "../../shared/removal.ts";
import { inTurn } from "../../shared/turns.ts";
import { type DatastoreFile, locateFile, makeDirectoryOf } from "../datastore-files.ts";
import { noteDiskFate } from "../planned-storage.ts";
import { attachmentsOf, diskManager, growDisk, KIB_PER_GIB, refuseIfAttached, statDisk } from "./files.ts";
import { fileOf, refuseStranger, uuidIfTold, uuidOfDisk } from "./identity.ts";
import { chooseMember } from "./placement.ts";
import { EAGER, fields } from "./virtual-disk-fields.ts";
import { announceDeletion, planDisk } from "./virtual-disk-plan.ts";

export const virtualDisk = resource({
  type: "vsphere_virtual_disk",
  doc: "A virtual disk that lives apart from any VM. It is destroyed only when no VM has it attached.",
  privileges: ["Datastore.FileManagement"],
  readPrivileges: ["Datastore.Browse"],
  fields,
  validate({ datastore, datastore_cluster_id: cluster }, report) {
    if (datastore || cluster) return;
    report.error("The disk has no datastore", "Set datastore or datastore_cluster_id.", ["datastore"]);
  },
  plan: planDisk,
  async planDestroy(prior, context) {
    await announceDeletion(prior, "Its resource is destroyed.", context);
  },
  // The stored type stays: storage can change how a disk is allocated, and that must never replace it.
  async read(it, { vc, refreshing }) {
    const file = await fileOf(vc, it);
    const found = await statDisk(vc, file);
    if (!found) return undefined;
    if (refreshing) noteDiskFate(vc, file.datastore.value, file.path, "stored");
    const size = found.capacityKb ? Math.floor(found.capacityKb / KIB_PER_GIB) : undefined;
    // The first UUID stays, since it is the proof that the file is still ours.
    return { size, datastore_id: file.datastore.value, uuid: it.uuid || (await uuidIfTold(vc, file)) };
  },
  // Looking first proves whose a disk is only while no other resource makes one at that path.
  create: (it, context) => inTurn(context.vc, `disk ${posix.basename(it.vmdk_path)}`, () => makeDisk(it, context)),
  async update(it, prior, context) {
    const { vc, report, signal } = context;
    const zeroes = it.type === EAGER && prior.type === "lazy";
    if (!zeroes && it.size <= prior.size) return;
    const file = await fileOf(vc, prior);
    if (prior.uuid) refuseStranger(file, prior.uuid, await uuidIfTold(vc, file));
    // Its storage or its history made it thin, whatever its type says, and then there is nothing to zero.
    const isEager = it.type === EAGER && !(await statDisk(vc, file))?.thin;
    if (zeroes && isEager) {
      const args = { name: file.name, datacenter: file.datacenter };
      await vc.task("EagerZeroVirtualDisk_Task", await diskManager(vc), args, { signal });
    }
    if (it.size > prior.size && !(await growDisk(context, file, it.size, isEager))) {
      const detail = "The disk grew on a running VM, where vSphere zeroes new space only when it is first written.";
      report.warn(`The new space of ${file.name} is lazy-zeroed`, detail, ["size"]);
    }
  },
  async effects({ prior, planned }, { vc }) {
    return prior && !planned ? [{ harm: "delete", target: (await fileOf(vc, prior)).name }] : [];
  },
  async delete(it, { vc, gate, signal }) {
    const file = await fileOf(vc, it);
    if (!(await statDisk(vc, file))) return;
    await refuseIfAttached(vc, file);
    if (it.uuid) refuseStranger(file, it.uuid, await uuidOfDisk(vc, file));
    const args = { name: file.name, datacenter: file.datacenter };
    await unlessGone(gate.task("DeleteVirtualDisk_Task", await diskManager(vc), args, { signal }));
  },
  import: jsonImport({ virtual_disk_path: "/dc1/[datastore1] volumes/data.vmdk" }, async (id, { vc, notes }) => {
    const [, datacenter, datastore, path] = /^\/(.+?)\/\[(.+?)\] ?(.+)$/.exec(id.virtual_disk_path) ?? [];
    if (!datacenter || !datastore || !path) {
      throw new Error("virtual_disk_path must look like /dc1/[datastore1] volumes/data.vmdk");
    }
    const type = await formatOf(vc, await locateFile(vc, { datacenter, datastore }, path));
    notes.imported = true;
    const create_directories = /^(1|t|true)$/i.test(String(id.create_directories)) || null;
    return { id: path, vmdk_path: path, datacenter, datastore, type, create_directories };
  }),
});

async function makeDisk(it: Values<typeof fields>, { vc, signal }: Context): Promise<Located<typeof fields>> {
  const datastore =
    it.datastore ?? (await chooseMember(vc, it.datastore_cluster_id ?? "", it.datacenter, it.vmdk_path));
  const file = await fileOf(vc, { ...it, datastore });
  const problem = await rootProblem(vc, file.datastore.value, file.path);
  if (problem) throw new ArgumentError("vmdk_path", problem);
  const diskType = it.type === "lazy" ? "preallocated" : it.type;
  const spec = { diskType, adapterType: it.adapter_type, capacityKb: it.size * KIB_PER_GIB };
  if (it.create_directories) await makeDirectoryOf(vc, file);
  const id = await createOnce({
    find: async () => (await statDisk(vc, file)) && it.vmdk_path,
    async create() {
      const { name, datacenter } = file;
      const args = { name, datacenter, spec: { _type: "FileBackedVirtualDiskSpec" as const, ...spec } };
      await vc.task("CreateVirtualDisk_Task", await diskManager(vc), args, { signal });
      return it.vmdk_path;
    },
    importId: async () => JSON.stringify({ virtual_disk_path: `${await pathOf(vc, file.datacenter)}/${file.name}` }),
  });
  return { id, datastore, datastore_id: file.datastore.value };
}

/** Only a VM that has it attached can tell whether a thick disk is zeroed. Otherwise "lazy" claims the least. */
async function formatOf(vc: Client, file: DatastoreFile): Promise<string> {
  if ((await statDisk(vc, file))?.thin) return "thin";
  const backings = (await attachmentsOf(vc, file)).map(({ device }) => device.backing);
  return backings.some((it) => isA(it, "VirtualDiskFlatVer2BackingInfo") && it.eagerlyScrub) ? EAGER : "lazy";
}
