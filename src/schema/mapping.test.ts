import { expect, test } from "vitest";
import { int, string } from "./attributes.ts";
import { converted, fieldsOf, fromApi, toApi } from "./mapping.ts";

const field = fieldsOf();
const fields = {
  name: string({ doc: "", required: true, api: field("name") }),
  note: string({ doc: "", api: field("info.note", "spec.note") }),
  size: int({
    doc: "",
    default: 1,
    api: converted(
      field("kb"),
      (kb) => kb / 1024,
      (mb) => mb * 1024,
    ),
  }),
  zone: string({ doc: "", inherited: true, api: field("zone") }),
};
const stored = { name: "a", note: "old", size: 2, zone: "north" };

test("reading converts units, and fills what the server leaves out", () => {
  expect(fromApi(fields, { name: "a", info: { note: "old" }, kb: 2048, zone: "north" })).toEqual(stored);
  expect(fromApi(fields, { name: "a" })).toEqual({ name: "a", note: "", size: 1, zone: "" });
});

test("a create sends what is set", () => {
  expect(toApi(fields, { name: "a", note: null, size: 2, zone: null })).toEqual({ name: "a", kb: 2048 });
});

test("an update sends only changes, clears a removed argument, and leaves an inherited one alone", () => {
  expect(toApi(fields, { ...stored, note: null, zone: null }, stored)).toEqual({ spec: { note: "" } });
});

test("a change that the live object already has is not sent", () => {
  expect(toApi(fields, { ...stored, name: "b", size: 3 }, stored, { ...stored, size: 3 })).toEqual({ name: "b" });
});

test("an argument is cleared even if the live object was read without it", () => {
  expect(toApi(fields, { ...stored, note: null }, stored, { name: "a" })).toEqual({ spec: { note: "" } });
});
