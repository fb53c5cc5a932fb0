import { expect, test } from "vitest";
import { gateViolations } from "./gate-rules.ts";

test.each([
  'vc.unguarded.vim.task("Destroy_Task", ref);',
  "new Gate(vc, everything);",
  'context.vc.rest.post<string>(\n  "/api/clusters/c1?action=disable",\n);',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is source text.
  "vc.rest.post(`/api/zones?action=${action}`);",
  'vc.http(path, { method: "DELETE" });',
  'sso.call("principalManagementService", method, args);',
])("a resource may not write %s", (source) => {
  expect(gateViolations("resources/host/host.ts", source)).toEqual([expect.stringContaining("goes around the gate")]);
});

test("the gate itself, and harmless calls, pass", () => {
  expect(gateViolations("resources/gate/gate.ts", "const { unguarded } = vc;")).toEqual([]);
  const source = 'vc.rest.post("/api/c1?action=enable");\ngate.rest.post("/api/c1?action=disable");';
  expect(gateViolations("resources/host/host.ts", source)).toEqual([]);
});
