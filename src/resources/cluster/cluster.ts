import { changedArguments } from "../../schema/compare.ts";
import type { Write } from "../../schema/definition.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { ClusterComputeResourceSummary, ClusterConfigInfoEx } from "../../vsphere/generated/vim.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { pathOf, unescapeName } from "../../vsphere/inventory.ts";
import { type Context, resource } from "../define.ts";
import { readLabels, writeLabels } from "../inventory/tags-and-attributes.ts";
import { createOnce, finishCreation } from "../shared/creation.ts";
import { findFolder, placeOf } from "../shared/folders.ts";
import { namesOf } from "../shared/lookup.ts";
import { dropped, markDeclared, markImported, stillThere, without } from "../shared/members.ts";
import { childNamed, moveIntoFolder, rename, storedName } from "../shared/placement.ts";
import { privileges } from "../shared/privileges.ts";
import { refuseIfHolding, unlessGone } from "../shared/removal.ts";
import { clusterAt, clusterRef, configurationOf, idsOf, reconfigure } from "./configuration.ts";
import { clusterEffects, evacuatedForm } from "./effects.ts";
import { writeEvcMode } from "./evc.ts";
import { type Cluster, fields } from "./fields.ts";
import { addHosts, hostsIn, listedHosts, removeHosts } from "./hosts.ts";
import { readHostImage, validateHostImage, writeHostImage } from "./lifecycle/host-image.ts";
import { planCluster } from "./plan.ts";
import { readServices, validateServices, writeServices } from "./services.ts";
import { readVsan, validateVsan, writeVsan } from "./vsan/index.ts";

export const cluster = resource({
  type: "vsphere_compute_cluster",
  doc: "A cluster of hosts, with its DRS, HA and vSAN. It is destroyed only when it is empty.",
  privileges: privileges("Host.Inventory", "CreateCluster EditCluster DeleteCluster"),
  privilegesIf: {
    "it is renamed": ["Host.Inventory.RenameCluster"],
    "it is moved": ["Host.Inventory.MoveCluster"],
  },
  fields,
  validate(config, report) {
    validateServices(config, report);
    validateVsan(config, report);
    validateHostImage(config, report);
  },
  plan: planCluster,
  effects: clusterEffects,
  async read(it, { vc }) {
    const paths = ["name", "parent", "host", "resourcePool", "summary", "configurationEx", "customValue"] as const;
    const found = await vc.read("ClusterComputeResource", it.id, paths);
    if (!found) return undefined;
    const live = found.configurationEx as ClusterConfigInfoEx;
    const members = idsOf(found.host);
    const [place, labels, vsan, host_image] = await Promise.all([
      placeOf(vc, found.parent as MoRef, it.folder),
      readLabels(vc, clusterRef(it.id), it, found.customValue),
      readVsan(vc, it.id, it, live, members),
      readHostImage(vc, it.id, it.host_image),
    ]);
    return {
      name: unescapeName(found.name ?? ""),
      datacenter_id: place.datacenter?.value,
      folder: place.path,
      resource_pool_id: found.resourcePool?.value,
      evc_mode: (found.summary as ClusterComputeResourceSummary | undefined)?.currentEVCModeKey ?? "",
      host_system_ids: stillThere(it.host_system_ids, members),
      host_image,
      ...readServices(it, live),
      ...vsan,
      ...labels,
    };
  },
  async create(it, context) {
    const { vc } = context;
    const folder = await folderOf(vc, it);
    const name = storedName(it.name);
    const id = await createOnce({
      find: async () => (await childNamed(vc, folder, name))?.value,
      create: async () => (await vc.call("CreateClusterEx", folder, { name, spec: {} })).value,
      importId: async () => `${await pathOf(vc, folder)}/${name}`,
    });
    return finishCreation(id, context, () => configure({ ...it, id }, null, context));
  },
  async update(it, prior, context) {
    const changed = changedArguments(fields, it, prior);
    if (changed.includes("name")) await rename(clusterRef(it.id), it.name, context);
    if (changed.includes("folder")) await moveIntoFolder(clusterRef(it.id), await folderOf(context.vc, it), context);
    await configure(it, prior, context);
    markDeclared(context);
  },
  async delete(it, context) {
    const { vc, gate, signal } = context;
    const evacuated = it.force_evacuate_on_destroy ? listedHosts(it) : [];
    await refuseIfHoldingMore(vc, it.id, evacuated);
    if (evacuated.length > 0) {
      await evacuate(it, context);
      await refuseIfHoldingMore(vc, it.id, []);
    }
    await unlessGone(gate.task("Destroy_Task", clusterRef(it.id), {}, { signal }));
  },
  import: {
    syntax: "/dc1/host/prod",
    async find(path, context) {
      const { vc } = context;
      const id = await clusterAt(vc, path);
      const [host_system_ids, live] = await Promise.all([hostsIn(context, id), configurationOf(vc, id)]);
      markImported(context);
      return { id, host_system_ids, vsan_enabled: live?.vsanConfigInfo?.enabled ?? false };
    },
  },
});

function datacenterOf(it: Pick<Cluster, "datacenter_id">): MoRef {
  return moRef("Datacenter", it.datacenter_id);
}

function folderOf(vc: Client, it: Pick<Cluster, "datacenter_id" | "folder">): Promise<MoRef> {
  return blaming(it.folder ? "folder" : "datacenter_id", findFolder(vc, datacenterOf(it), "host", it.folder ?? ""));
}

/** Hosts join first and leave last, since the settings in between refer to them. */
async function configure(it: Cluster, prior: Cluster | null, context: Context & Write<typeof fields>): Promise<void> {
  const { id, host_cluster_exit_timeout: timeout } = it;
  const changed = changedArguments(fields, it, prior);
  await writeLabels(clusterRef(id), it, prior, context);

  const [hosts, priorHosts] = [listedHosts(it), it.host_managed ? [] : listedHosts(prior)];
  // Should a later step fail, state must still know the hosts that have joined.
  context.checkpoint({ id, host_system_ids: [...new Set([...priorHosts, ...hosts])] });
  const joining = without(hosts, priorHosts);
  await blaming("host_system_ids", addHosts(id, joining, timeout, context));

  // vSAN can be turned on or off only while HA is off.
  const stopsHa = prior?.ha_enabled === true && !it.ha_enabled;
  if (stopsHa) await writeServices(id, it, prior, context);
  await writeVsan(id, it, prior, context);
  if (!stopsHa) await writeServices(id, it, prior, context);

  const leaving = dropped("hosts", priorHosts, hosts, context);
  await blaming("host_system_ids", removeHosts(id, datacenterOf(it), leaving, timeout, context));
  context.checkpoint({ id, host_system_ids: it.host_system_ids });

  const [image] = it.host_image;
  if (image && changed.includes("host_image"))
    await blaming("host_image", writeHostImage(id, image, prior?.host_image[0], context));
  if (prior ? changed.includes("evc_mode") : it.evc_mode)
    await blaming("evc_mode", writeEvcMode(id, it.evc_mode, context));
}

/** Destroying a cluster would take its hosts, pools and VMs out of the inventory. VMs go where their hosts go. */
async function refuseIfHoldingMore(vc: Client, id: string, evacuated: string[]): Promise<void> {
  const found = await vc.read("ClusterComputeResource", id, ["host", "resourcePool"]);
  const root = found?.resourcePool && (await vc.read("ResourcePool", found.resourcePool.value, ["resourcePool"]));
  const hosts = (found?.host ?? []).filter(({ value }) => !evacuated.includes(value));
  refuseIfHolding(await namesOf(vc, [...hosts, ...(root?.resourcePool ?? [])]));
}

async function evacuate(it: Cluster, context: Context): Promise<void> {
  const live = await configurationOf(context.vc, it.id);
  if (!live) return;
  // Admission control would keep the last hosts from entering maintenance mode.
  if (live.dasConfig.enabled) await reconfigure(it.id, { dasConfig: { enabled: false } }, context);
  await writeVsan(it.id, evacuatedForm(it), it, context);
  await removeHosts(it.id, datacenterOf(it), listedHosts(it), it.host_cluster_exit_timeout, context);
}
