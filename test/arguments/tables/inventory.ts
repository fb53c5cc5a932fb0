import type { Tables } from "../table.ts";
import { entities } from "./access.ts";

const TAGGING = "/rest/com/vmware/cis/tagging";

export const inventory: Tables = {
  custom_attribute: ({ sandbox, content }) => ({
    look: async ({ id }) =>
      (await sandbox.object(content.customFieldsManager.value)).field.find(({ key }) => `${key}` === id),
    hints: { managed_object_type: ["HostSystem", "Datastore"] },
  }),
  datacenter: async (bench) => ({
    look: ({ moid }) => bench.sandbox.object(moid),
    hints: {
      folder: await bench.pair("folder", (path) => ({ path, type: "datacenter" }), "path"),
      ...(await bench.labels("Datacenter", ({ moid }) => moid)),
    },
  }),
  folder: async (bench) => ({
    look: bench.object,
    base: { datacenter_id: bench.datacenter },
    hints: {
      datacenter_id: { values: await bench.datacenters(), along: (id) => ({ type: id ? "vm" : "datacenter" }) },
      ...(await bench.labels("Folder")),
    },
  }),
  tag: async (bench) => ({
    look: ({ id }) => bench.other.rest.get(`${TAGGING}/tag/id:${id}`),
    hints: { category_id: await bench.categories() },
  }),
  async tag_attachment(bench) {
    const { refs, hints } = await entities(bench);
    return {
      remembers: true,
      look: () => Promise.all(refs.map(({ type, value }) => bench.tagsOn(type, value))),
      hints: { ...hints, tag_id: await bench.tags() },
    };
  },
  tag_category: ({ other }) => ({
    look: ({ id }) => other.rest.get(`${TAGGING}/category/id:${id}`),
    hints: { associable_types: [["Datastore"], ["Datastore", "Folder"]] },
  }),
};
