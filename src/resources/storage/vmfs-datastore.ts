import { string, stringList } from "../../schema/attributes.ts";
import { blaming, quoteAll } from "../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../schema/value.ts";
import { type Client, isA, moRef } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { checkLabels } from "../inventory/tags-and-attributes.ts";
import { createOnce } from "../shared/creation.ts";
import { namesOf } from "../shared/lookup.ts";
import { without } from "../shared/members.ts";
import { refuseIfHolding } from "../shared/removal.ts";
import { sparable } from "../shared/sparable.ts";
import { planDatastore } from "./datastore-plan.ts";
import {
  arrangeDatastore,
  containerFor,
  DATASTORE_PROPERTIES,
  datastoreEffects,
  datastoreFields,
  datastoreOn,
  datastoreSystemOf,
  observeDatastore,
  removeDatastore,
} from "./datastores.ts";
import {
  announceVolume,
  devicePaths,
  extendVolume,
  extentsOf,
  formatVolume,
  spannedBy,
  userFilesOn,
} from "./vmfs-volume.ts";

const fields = {
  ...datastoreFields,
  host_system_id: sparable(
    string({
      doc: "The host through which it is managed. Changing to a host that does not mount it replaces it.",
      required: true,
    }),
  ),
  disks: stringList({
    doc: "The canonical names of the disks that it spans, which it takes whole. Disks can be added, never removed.",
    change: "add only",
    required: true,
    same: (a, b) => String(a.toSorted()) === String(b.toSorted()),
    check: (disks) =>
      disks.length > 0 && new Set(disks).size === disks.length && !disks.includes("")
        ? undefined
        : "must name at least one disk, each once and none blank",
  }),
};

export const vmfsDatastore = resource({
  type: "vsphere_vmfs_datastore",
  doc: "A VMFS datastore on a host's disks. It is destroyed only when it holds no files.",
  privileges: ["Host.Config.Storage", "Datastore.Browse"],
  privilegesIf: { "it is renamed": ["Datastore.Rename"] },
  fields,
  async plan(plan, context) {
    const { planned, prior, predecessor, replace, offline } = plan;
    const { vc } = context;
    await checkLabels(planned, context);
    const { disks, host_system_id: host } = planned;
    // Offline, the volume is presumed to stay, and the apply looks again.
    if (prior && replace.length > 0 && isKnown(host) && (offline || (await mounts(vc, prior.id, host))))
      replace.length = 0;
    const wanted = isWhollyKnown(disks) ? (disks as string[]) : undefined;
    const needs = await planDatastore(plan, { argument: "host_system_id", ids: prior ? [] : [host] }, context);
    if (needs && wanted && isKnown(host)) {
      const freed =
        predecessor?.id && (await mounts(vc, predecessor.id, host)) ? await spannedBy(vc, predecessor.id) : [];
      await needs.find("disks", async () => devicePaths(vc, await datastoreSystemOf(vc, host), without(wanted, freed)));
    }
    if (predecessor || replace.length > 0) announceErasure(prior ?? predecessor, "replaced", context);
    if (!prior || replace.length > 0) return;
    const dropped = prior.disks.filter((disk) => wanted && !wanted.includes(disk));
    if (dropped.length > 0) {
      const detail = `VMFS cannot give up ${quoteAll(dropped)}. Keep it in the list, or destroy the datastore first.`;
      context.report.error("A disk cannot leave a datastore", detail, ["disks"]);
    }
    if (wanted?.length !== prior.disks.length) Object.assign(planned, { capacity: UNKNOWN, free_space: UNKNOWN });
  },
  planDestroy: (prior, context) => announceErasure(prior, "destroyed", context),
  async read(it, { vc }) {
    const live = await vc.read("Datastore", it.id, DATASTORE_PROPERTIES);
    if (!live) return undefined;
    if (!isA(live.info, "VmfsDatastoreInfo")) throw new Error(`${it.id} is not a VMFS datastore.`);
    // An import has no list of disks yet, and takes them all. An unreachable volume shows none.
    const disks = extentsOf(live.info).filter((disk) => it.disks?.includes(disk) ?? true);
    return { ...(await observeDatastore(vc, it, live)), disks: disks.length > 0 ? disks : undefined };
  },
  async create(it, context) {
    const { vc } = context;
    const [host, [first = "", ...others]] = [it.host_system_id, it.disks];
    const id = await createOnce({
      find: () => blaming("host_system_id", datastoreOn(vc, host, it.name)),
      async create() {
        await containerFor(vc, it, moRef("HostSystem", host));
        return formatVolume(vc, host, it.name, first, others);
      },
      importId: (id) => `${id}:${host}`,
    });
    context.checkpoint({ id });
    context.gate.made(id);
    await extendVolume(vc, host, id, others);
    await announceVolume(id, host, context);
    await arrangeDatastore({ ...it, id }, null, context);
    return id;
  },
  async update(it, prior, context) {
    context.checkpoint({ id: it.id, disks: it.disks });
    await arrangeDatastore(it, prior, context);
    if (it.disks.length === prior.disks.length) return;
    await extendVolume(context.vc, it.host_system_id, it.id, it.disks);
    await announceVolume(it.id, it.host_system_id, context);
  },
  effects: datastoreEffects,
  async delete({ id, host_system_id }, context) {
    const live = await context.vc.read("Datastore", id, ["vm"]);
    if (!live) return;
    refuseIfHolding(await namesOf(context.vc, live.vm));
    refuseIfHolding(await userFilesOn(id, context));
    await removeDatastore(id, host_system_id, context);
  },
  import: {
    syntax: "datastore-12:host-34",
    async find(importId, { vc }) {
      const [id = "", host = ""] = importId.split(":");
      if (await mounts(vc, id, host)) return { id, host_system_id: host };
      throw new Error("Give the ids of the datastore and of a host that mounts it, as in datastore-12:host-34.");
    },
  },
});

function announceErasure(it: { name?: string } | null, fate: string, { report }: Context): void {
  const detail = `It is ${fate}, which deletes its volume for every host. The apply stops if it holds a VM or a file.`;
  report.warn(`The VMFS datastore "${it?.name}" will be erased`, detail);
}

async function mounts(vc: Client, id: string, hostId: string): Promise<boolean> {
  return (await vc.read("Datastore", id, ["host"]))?.host?.some(({ key }) => key.value === hostId) ?? false;
}
