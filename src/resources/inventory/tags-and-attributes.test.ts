import { expect, test } from "vitest";
import { readLabels } from "./tags-and-attributes.ts";

test("a read keeps our attributes only, and needs no server without tags", async () => {
  const stored = { tags: null, custom_attributes: { 1: "old", 2: "cleared", 3: "" } };
  const carried = [
    { key: 1, value: "new" },
    { key: 2, value: "" },
    { key: 4, value: "theirs" },
  ];
  const labels = await readLabels(undefined, { type: "Folder" }, stored, carried);
  expect(labels).toEqual({ tags: null, custom_attributes: { 1: "new", 3: "" } });
});
