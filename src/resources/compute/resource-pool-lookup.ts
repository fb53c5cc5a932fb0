import { string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Client } from "../../vsphere/index.ts";
import { NotFoundError, unescapeName } from "../../vsphere/inventory.ts";
import { dataSource } from "../define.ts";
import { type Kind, lookUp, lookupFields, pickNamed, propertiesOf } from "../shared/lookup.ts";

export const RESOURCE_POOL: Kind = { what: "resource pool", types: ["ResourcePool"], root: "host" };

/** What every root pool is called. */
const ROOT = "Resources";

export const resourcePoolLookup = dataSource({
  type: "vsphere_resource_pool",
  doc: "Finds a resource pool.",
  fields: {
    name: string({ doc: "Its name or path, such as `cluster1/Resources`. Without it, the only root pool is found." }),
    datacenter_id: lookupFields.datacenter_id,
    parent_resource_pool_id: string({ doc: "Searches only the direct children of this pool.", needs: ["name"] }),
  },
  async read({ name, datacenter_id, parent_resource_pool_id: parentId }, { vc, report }) {
    if (name && parentId) {
      const children = await blaming("parent_resource_pool_id", childrenOf(vc, parentId));
      return { id: pickNamed("child of that pool", unescapeName(name), children).id };
    }
    try {
      return { id: (await lookUp(vc, RESOURCE_POOL, { name: name || ROOT, datacenter_id })).value };
    } catch (error) {
      if (!(error instanceof NotFoundError) || (await vc.about()).isVCenter) throw error;
      // On ESXi the incumbent gives the root pool for any name, and configurations rely on that.
      report.warn(`The host has no resource pool "${name}"`, "Its root pool is used. Remove name.", ["name"]);
      return { id: (await lookUp(vc, RESOURCE_POOL, { name: ROOT })).value };
    }
  },
});

async function childrenOf(vc: Client, parentId: string): Promise<{ id: string; name: string }[]> {
  const { resourcePool = [] } = await propertiesOf(vc, "ResourcePool", parentId, ["resourcePool"]);
  const children = resourcePool.map(async ({ type, value: id }) => {
    const child = await vc.read(type as "ResourcePool", id, ["name"], { tolerateForbidden: true });
    return { id, name: unescapeName(child?.name ?? "") };
  });
  return Promise.all(children);
}
