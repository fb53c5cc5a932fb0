import { bool, int, oneOf, string } from "../../schema/attributes.ts";
import type { Plan } from "../../schema/definition.ts";
import { ArgumentError, quoteAll } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { isKnown } from "../../schema/value.ts";
import { type Client, isA, sameRef } from "../../vsphere/index.ts";
import { NotFoundError, pathOf } from "../../vsphere/inventory.ts";
import { type Context, resource } from "../define.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { unlessGone } from "../shared/removal.ts";
import { type DatastoreFile, locateFile, makeDirectoryOf, plainPath } from "./datastore-files.ts";
import { attachmentsOf, diskManager, growDisk, KIB_PER_GIB, statDisk } from "./disk-files.ts";
import { chooseMember, refuseOutsider } from "./disk-placement.ts";

const EAGER = "eagerZeroedThick";

const fields = {
  vmdk_path: string({
    doc: "The disk's path within the datastore.",
    required: true,
    change: "replace",
    same: (a, b) => plainPath(a) === plainPath(b),
    check: (path) => (path.endsWith(".vmdk") ? undefined : `must end in ".vmdk"`),
  }),
  datastore: string({
    doc: "The name of the datastore. Set this or `datastore_cluster_id`.",
    inherited: true,
    change: "replace",
  }),
  datastore_cluster_id: string({
    doc: "Puts a new disk on the member of this datastore cluster that has the most free space. It never moves a disk.",
    conflicts: ["datastore"],
  }),
  datastore_id: string({ doc: "The id of the datastore, for attaching the disk.", computed: true }),
  datacenter: string({ doc: "The name of the datacenter, unless there is only one.", change: "replace" }),
  size: int({ doc: "The size in GiB. It can grow, also on a running VM, but never shrink.", required: true, min: 1 }),
  type: oneOf(["thin", "lazy", EAGER], {
    doc: "How space is allocated. A change between the two thick types, `lazy` and `eagerZeroedThick`, keeps the disk.",
    default: EAGER,
    change: "replace",
  }),
  adapter_type: oneOf(["ide", "busLogic", "lsiLogic"], {
    doc: "The adapter that is recorded in a new disk.",
    default: "lsiLogic",
    deprecated: "It does not limit which controller the disk can be attached to. Remove it.",
  }),
  create_directories: bool({ doc: "Makes the missing directories of `vmdk_path`. They outlive the disk." }),
};

export const virtualDisk = resource({
  type: "vsphere_virtual_disk",
  doc: "A virtual disk that lives apart from any VM. It is destroyed only when no VM has it attached.",
  fields,
  validate({ datastore, datastore_cluster_id: cluster }, report) {
    if (datastore || cluster) return;
    report.error("The disk has no datastore", "Set datastore or datastore_cluster_id.", ["datastore"]);
  },
  async plan(plan, context) {
    const { planned, prior, replace, offline } = plan;
    if (!prior) return;
    await spareDisk(plan, context);
    if (replace.length > 0) return;
    const { report, vc } = context;
    const cluster = planned.datastore_cluster_id;
    if (isKnown(cluster) && cluster && cluster !== prior.datastore_cluster_id && !offline)
      await refuseOutsider(vc, cluster, await fileOf(vc, prior));
    if (isKnown(planned.size) && planned.size < prior.size) {
      const detail = `size is ${planned.size}, and the disk has ${prior.size} GiB. Set it to ${prior.size} or more. For an empty, smaller disk, taint it, since -replace is refused too. To destroy it as it is, add -refresh=false.`;
      report.error("A disk cannot shrink", detail, ["size"]);
    }
    const unchanged = (name: string, why: string): void =>
      report.warn(`${name} does not change the disk ${prior.vmdk_path}`, why, [name]);
    if (planned.adapter_type !== prior.adapter_type) unchanged("adapter_type", "It applies only to a new disk.");
    if (prior.type === EAGER && planned.type === "lazy") unchanged("type", "Space that was zeroed stays zeroed.");
  },
  // The stored type stays: storage can change how a disk is allocated, and that must never replace it.
  async read(it, { vc }) {
    const file = await fileOf(vc, it);
    const found = await statDisk(vc, file);
    const size = found?.capacityKb ? Math.floor(found.capacityKb / KIB_PER_GIB) : undefined;
    return found && { size, datastore_id: file.datastore.value };
  },
  async create(it, { vc, signal }) {
    const datastore =
      it.datastore ?? (await chooseMember(vc, it.datastore_cluster_id ?? "", it.datacenter, it.vmdk_path));
    const file = await fileOf(vc, { ...it, datastore });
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
    return { id, datastore };
  },
  async update(it, prior, context) {
    const { vc, report, signal } = context;
    const file = await fileOf(vc, it);
    if (it.type === EAGER && prior.type === "lazy") {
      const args = { name: file.name, datacenter: file.datacenter };
      await vc.task("EagerZeroVirtualDisk_Task", await diskManager(vc), args, { signal });
    }
    if (it.size > prior.size && !(await growDisk(context, file, it.size, it.type === EAGER))) {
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
    const users = (await attachmentsOf(vc, file)).map(({ vmName }) => vmName);
    if (users.length > 0) throw new Error(`${file.name} is attached to ${quoteAll(users)}. Detach it first.`);
    const args = { name: file.name, datacenter: file.datacenter };
    await unlessGone(gate.task("DeleteVirtualDisk_Task", await diskManager(vc), args, { signal }));
  },
  import: jsonImport({ virtual_disk_path: "/dc1/[datastore1] volumes/data.vmdk" }, async (id, { vc }) => {
    const [, datacenter, datastore, path] = /^\/(.+?)\/\[(.+?)\] ?(.+)$/.exec(id.virtual_disk_path) ?? [];
    if (!datacenter || !datastore || !path) {
      throw new Error("virtual_disk_path must look like /dc1/[datastore1] volumes/data.vmdk");
    }
    const type = await formatOf(vc, await locateFile(vc, { datacenter, datastore }, path));
    const create_directories = /^(1|t|true)$/i.test(String(id.create_directories)) || null;
    return { id: path, vmdk_path: path, datacenter, datastore, type, create_directories };
  }),
});

function fileOf(vc: Client, { datacenter, datastore, vmdk_path }: Values<typeof fields>): Promise<DatastoreFile> {
  return locateFile(vc, { datacenter, datastore: datastore ?? "" }, vmdk_path);
}

/** Takes back the replacements that would destroy data for nothing. */
async function spareDisk({ planned, prior, replace }: Plan<typeof fields>, { vc, offline }: Context): Promise<void> {
  const spare = (...names: string[]): void => {
    replace.splice(0, replace.length, ...replace.filter(([name]) => !names.includes(String(name))));
  };
  if (prior?.type !== "thin" && planned.type !== "thin" && isKnown(planned.type)) spare("type");

  const { datacenter, datastore } = planned;
  const isRenamed = replace.some(([name]) => name === "datacenter" || name === "datastore");
  if (!prior || !isRenamed || offline || !isKnown(datacenter) || !isKnown(datastore) || !datastore) return;
  // The new datastore may not exist until apply.
  const wanted = await locateFile(vc, { datacenter, datastore }, "").catch((error: unknown) => {
    if (error instanceof ArgumentError && error.cause instanceof NotFoundError) return undefined;
    throw error;
  });
  if (sameRef(wanted?.datastore, (await fileOf(vc, prior)).datastore)) spare("datacenter", "datastore");
}

/** Only a VM that has it attached can tell whether a thick disk is zeroed. Otherwise "lazy" claims the least. */
async function formatOf(vc: Client, file: DatastoreFile): Promise<string> {
  if ((await statDisk(vc, file))?.thin) return "thin";
  const backings = (await attachmentsOf(vc, file)).map(({ device }) => device.backing);
  return backings.some((it) => isA(it, "VirtualDiskFlatVer2BackingInfo") && it.eagerlyScrub) ? EAGER : "lazy";
}
