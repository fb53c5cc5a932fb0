import { string } from "../../schema/attributes.ts";
import { dataSource } from "../define.ts";
import { type Kind, lookUp, lookupFields, propertiesOf } from "../shared/lookup.ts";

export const CLUSTER: Kind = { what: "cluster", types: ["ClusterComputeResource"], root: "host" };

export const clusterLookup = dataSource({
  type: "vsphere_compute_cluster",
  doc: "Finds a cluster of hosts.",
  fields: { ...lookupFields, resource_pool_id: string({ doc: "The cluster's root pool.", computed: true }) },
  async read(config, { vc }) {
    const { value: id } = await lookUp(vc, CLUSTER, config);
    const { resourcePool } = await propertiesOf(vc, "ClusterComputeResource", id, ["resourcePool"]);
    return { id, resource_pool_id: resourcePool?.value };
  },
});
