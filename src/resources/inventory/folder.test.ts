import { expect, test } from "vitest";
import { createServer } from "../../provider.ts";
import { UNKNOWN } from "../../schema/value.ts";

test.each([
  ["datacenter", null, []],
  ["vm", "datacenter-2", [["datacenter_id"]]],
])("a %s folder whose datacenter_id becomes %s is replaced by %j", async (type, datacenter_id, paths) => {
  const server = createServer(() => {});
  await server.configure({ vsphere_server: UNKNOWN });
  const prior = { id: "group-1", path: "a", type, datacenter_id: "datacenter-1", tags: null, custom_attributes: null };
  const config = { ...prior, id: null, datacenter_id };
  const reply = await server.plan("vsphere_folder", { prior, config, private: new Uint8Array() });
  expect(reply).toMatchObject({ diagnostics: [], requiresReplace: paths });
});
