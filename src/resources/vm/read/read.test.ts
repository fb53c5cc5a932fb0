import { expect, test } from "vitest";
import { Report } from "../../../schema/diagnostics.ts";
import { readVm } from "./read.ts";

test("a VM that reports no configuration keeps its state, with a warning", async () => {
  const vc = { read: async () => ({ "runtime.connectionState": "orphaned" }) };
  const report = new Report();
  expect(await readVm({ id: "uuid", moid: "vm-1", name: "web" }, { vc, report, notes: {} })).toEqual({
    reboot_required: false,
    planned_effects: [],
    planned_removals: null,
  });
  expect(report.diagnostics).toMatchObject([{ severity: "warning", detail: expect.stringContaining("is orphaned") }]);
});
