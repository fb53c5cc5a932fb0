import { expect, test } from "vitest";
import { isWhollyKnown, sameValue, UNKNOWN } from "./value.ts";

test.each([
  ["string", "", null, true],
  ["number", 0, null, true],
  ["bool", false, null, true],
  [["set", "string"], [], null, true],
  [["map", "string"], {}, null, true],
  ["string", "a", null, false],
  ["string", "caf\u00e9", "cafe\u0301", true],
  ["string", UNKNOWN, UNKNOWN, false],
  [["set", "string"], ["a", "b"], ["b", "a"], true],
  [["list", "string"], ["a", "b"], ["b", "a"], false],
  [["list", "string"], ["a", null], ["a"], true],
  [["map", "string"], { a: "1", b: null }, { a: "1" }, true],
  [["map", "string"], { a: "1" }, { a: "2" }, false],
])("as %j, %o and %o mean the same: %s", (type, a, b, same) => {
  expect(sameValue(type, a, b)).toBe(same);
  expect(sameValue(type, b, a)).toBe(same);
});

test("an unknown is found at any depth", () => {
  expect(isWhollyKnown({ a: [{ b: null }] })).toBe(true);
  expect(isWhollyKnown({ a: [{ b: UNKNOWN }] })).toBe(false);
});
