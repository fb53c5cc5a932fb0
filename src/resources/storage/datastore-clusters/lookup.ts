import { stringSet } from "../../../schema/attributes.ts";
import { dataSource } from "../../define.ts";
import { type Kind, lookUp, lookupFields, namesOf, propertiesOf } from "../../shared/lookup.ts";

export const DATASTORE_CLUSTER: Kind = { what: "datastore cluster", types: ["StoragePod"], root: "datastore" };

export const datastoreClusterLookup = dataSource({
  type: "vsphere_datastore_cluster",
  doc: "Finds a datastore cluster.",
  fields: { ...lookupFields, datastores: stringSet({ doc: "The names of its datastores.", computed: true }) },
  async read(config, { vc }) {
    const { value: id } = await lookUp(vc, DATASTORE_CLUSTER, config);
    const { childEntity } = await propertiesOf(vc, "StoragePod", id, ["childEntity"]);
    return { id, datastores: await namesOf(vc, childEntity) };
  },
});
