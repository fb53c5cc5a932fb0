import { expect, test } from "vitest";
import { importViolations } from "./import-rules.ts";

test("imports may run only one way", () => {
  const source = `import { a } from "./a.ts";
    import type { B } from "../schema/b.ts";
    export { c } from "../vsphere/c.ts";
    await import("../provider.ts");`;
  expect(importViolations("engine/plan.ts", source)).toEqual([
    "src/engine/plan.ts: engine must not import vsphere",
    "src/engine/plan.ts: engine must not import provider",
  ]);
  expect(importViolations("stray/file.ts", "")).toHaveLength(1);
});
