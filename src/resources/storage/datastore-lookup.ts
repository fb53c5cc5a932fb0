import { stringMap } from "../../schema/attributes.ts";
import { dataSource } from "../define.ts";
import { type Kind, lookUp, lookupFields, propertiesOf } from "../shared/lookup.ts";

export const DATASTORE: Kind = { what: "datastore", types: ["Datastore"], root: "datastore" };

export const datastoreLookup = dataSource({
  type: "vsphere_datastore",
  doc: "Finds a datastore.",
  fields: { ...lookupFields, stats: stringMap({ doc: "Its `capacity` and `free` space, in bytes.", inherited: true }) },
  validate({ stats }, report) {
    if (stats) report.warn("stats has no effect", "It is read from the server. Remove it.", ["stats"]);
  },
  async read(config, { vc }) {
    const { value: id } = await lookUp(vc, DATASTORE, config);
    const { summary } = await propertiesOf(vc, "Datastore", id, ["summary"]);
    return { id, stats: { capacity: String(summary?.capacity ?? 0), free: String(summary?.freeSpace ?? 0) } };
  },
});
