import { expect, test } from "vitest";
import { circleViolations, importViolations } from "./import-rules.ts";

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

test("a part and the loops over the parts do not import each other", () => {
  const violations = (file, target) => importViolations(`resources/vm/${file}`, `import type { X } from "${target}";`);
  expect(violations("parts/usb.ts", "../apply/converge.ts")).toHaveLength(1);
  expect(violations("parts/usb.ts", "../parts.ts")).toHaveLength(1);
  expect(violations("read/read.ts", "../parts/usb.ts")).toHaveLength(1);
  expect(violations("parts/usb.ts", "../part.ts")).toEqual([]);
  expect(violations("sources/instant.ts", "../parts/usb.ts")).toEqual([]);
});

test("a circle is found among files, type imports included, and among domains", () => {
  const circles = (files) =>
    circleViolations(
      new Map(Object.entries(files).map(([file, target]) => [file, `import type { X } from "${target}";`])),
    );
  expect(circles({ "ovf/a.ts": "./b.ts", "ovf/b.ts": "./c.ts", "ovf/c.ts": "./a.ts" })).toEqual([
    "These import each other: ovf/a.ts > ovf/b.ts > ovf/c.ts > ovf/a.ts",
  ]);
  expect(circles({ "resources/vm/a.ts": "../storage/b.ts", "resources/storage/c.ts": "../vm/d.ts" })).toHaveLength(1);
  expect(circles({ "resources/vm/a.ts": "../storage/b.ts", "resources/storage/b.ts": "./c.ts" })).toEqual([]);
});
