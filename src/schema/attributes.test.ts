import { expect, test } from "vitest";
import { block, objects, oneOf, outputsOf, string } from "./attributes.ts";

const doc = "";
const login = { password: string({ doc, sensitive: true }) };

test("a list of objects is sensitive if anything inside is", () => {
  expect(objects("list", { doc, fields: { login: block({ doc, fields: login }) } }).sensitive).toBe(true);
  expect(objects("list", { doc, fields: { name: string({ doc }) } }).sensitive).toBe(false);
});

test.each([block({ doc, fields: login }), objects("list", { doc, fields: login })])(
  "the output view of a nested $kind keeps its elements",
  (field) => {
    const type = ["list", ["object", { password: "string" }]];
    const view = outputsOf({ field }, ["field"]).field;
    expect(view).toMatchObject({ kind: "attribute", mode: "computed", type, elements: login, sensitive: true });
  },
);

test("a choice runs its own check too", () => {
  expect(oneOf(["old"], { doc, check: () => "is retired" }).check("old")).toBe("is retired");
});
