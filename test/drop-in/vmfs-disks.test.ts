import { expect, test } from "vitest";
import { createServer } from "../../src/provider.ts";
import { fullConfig } from "../support/core-checks.ts";

test("a blank name among a VMFS datastore's disks is refused before the server is asked", async () => {
  const [provider, type] = [createServer(() => {}), "vsphere_vmfs_datastore"];
  const config = { name: "san", host_system_id: "host-1", disks: ["naa.1", ""] };
  const { diagnostics } = await provider.validateResource(
    type,
    fullConfig(provider.resources.get(type).fields, config),
  );
  expect(diagnostics).toMatchObject([{ severity: "error", detail: expect.stringContaining("none blank") }]);
});
