import { expect, test } from "vitest";
import { labelFields, readLabels } from "./labels.ts";

test("custom attributes are keyed by id, never by name", () => {
  expect(labelFields.custom_attributes.check({ 0: "a", 101: "b" })).toBeUndefined();
  expect(labelFields.custom_attributes.check({ owner: "a", "007": "b" })).toContain('not "owner", "007"');
});

test("a read keeps our attributes only, and needs no server without tags", async () => {
  const stored = { tags: null, custom_attributes: { 1: "old", 2: "cleared", 3: "" } };
  const carried = [
    { key: 1, value: "new" },
    { key: 2, value: "" },
    { key: 4, value: "theirs" },
  ];
  const labels = await readLabels(undefined, undefined, stored, carried);
  expect(labels).toEqual({ tags: null, custom_attributes: { 1: "new", 3: "" } });
});
