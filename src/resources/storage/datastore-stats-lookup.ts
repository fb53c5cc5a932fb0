import { string, stringMap } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import { moRef } from "../../vsphere/index.ts";
import { dataSource } from "../define.ts";

export const datastoreStatsLookup = dataSource({
  type: "vsphere_datastore_stats",
  doc: "Reports the space on every datastore of a datacenter.",
  fields: {
    datacenter_id: string({ doc: "The datacenter.", required: true }),
    capacity: stringMap({ doc: "The size of each datastore in bytes, by name.", inherited: true }),
    free_space: stringMap({ doc: "The unused bytes of each datastore, by name.", inherited: true }),
  },
  validate(config, report) {
    for (const name of ["capacity", "free_space"] as const) {
      if (config[name]) report.warn(`${name} has no effect`, "It is read from the server. Remove it.", [name]);
    }
  },
  async read({ datacenter_id: id }, { vc }) {
    const listing = vc.list(moRef("Datacenter", id), "Datastore", ["summary"], { tolerateForbidden: true });
    const summaries = (await blaming("datacenter_id", listing)).flatMap(({ summary }) => summary ?? []);
    const byName = (figure: "capacity" | "freeSpace"): Record<string, string> =>
      Object.fromEntries(summaries.map((summary) => [summary.name, String(summary[figure])]));
    return { id: `${id}_stats`, capacity: byName("capacity"), free_space: byName("freeSpace") };
  },
});
