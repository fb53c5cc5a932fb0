import { oneOf } from "../../schema/attributes.ts";
import { ancestorsOf } from "../../vsphere/inventory.ts";
import { resource } from "../define.ts";
import { checkLabels, writeLabels } from "../inventory/labels.ts";
import { lookUp } from "../shared/lookup.ts";
import { storedName } from "../shared/placement.ts";
import { allocationSpec, checkAllocation } from "./allocation.ts";
import { createInPool, deletePool, observePool, POOL_PROPERTIES, poolFields, poolRef, updatePool } from "./pools.ts";
import { RESOURCE_POOL } from "./resource-pool-lookup.ts";

const fields = {
  ...poolFields,
  scale_descendants_shares: oneOf(["disabled", "scaleCpuAndMemoryShares"], {
    doc: "Whether the shares of the pools below it scale with the number of their VMs. Needs vCenter 7.0.",
    inherited: true,
  }),
};

export const resourcePool = resource({
  type: "vsphere_resource_pool",
  doc: "A resource pool in a cluster with DRS, or on a standalone host. It is destroyed only when it is empty.",
  fields,
  async plan(plan, context) {
    checkAllocation(plan, context.report);
    await checkLabels(plan.planned, context);
  },
  async read(it, { vc }) {
    const live = await vc.read("ResourcePool", it.id, POOL_PROPERTIES);
    if (!live) return undefined;
    const scaling = live.config?.scaleDescendantsShares ?? (it.scale_descendants_shares ? "disabled" : "");
    return { ...(await observePool(vc, it, live)), scale_descendants_shares: scaling };
  },
  async create(it, context) {
    const { vc } = context;
    const scaleDescendantsShares = it.scale_descendants_shares ?? undefined;
    const spec = { ...allocationSpec(it), scaleDescendantsShares };
    // Servers before 7.0 lack the setting, which is to say that it is disabled.
    if (
      scaleDescendantsShares === "disabled" &&
      !(await vc.about()).supports("ResourceConfigSpec", "scaleDescendantsShares")
    ) {
      spec.scaleDescendantsShares = undefined;
    }
    const id = await createInPool(vc, it, (parent) =>
      vc.call("CreateResourcePool", parent, { name: storedName(it.name), spec }),
    );
    context.checkpoint({ id });
    await writeLabels(poolRef(id), it, null, context);
    return id;
  },
  async update(it, prior, context) {
    const scaling = it.scale_descendants_shares;
    const rescales = scaling && scaling !== (prior.scale_descendants_shares ?? "disabled");
    await updatePool(context.vc, it, prior, rescales ? { scaleDescendantsShares: scaling } : undefined);
    await writeLabels(poolRef(it.id), it, prior, context);
  },
  delete: deletePool,
  import: {
    syntax: "/dc1/host/cluster1/Resources/apps",
    async find(path, { vc }) {
      const ref = await lookUp(vc, RESOURCE_POOL, { name: path });
      if (ref.type === "VirtualApp") throw new Error("This is a vApp. Import it as a vsphere_vapp_container.");
      if ((await ancestorsOf(vc, ref)).at(-2)?.ref.type.endsWith("ComputeResource")) {
        throw new Error("A root pool belongs to its cluster or host. Use the data source vsphere_resource_pool.");
      }
      return ref.value;
    },
  },
});
