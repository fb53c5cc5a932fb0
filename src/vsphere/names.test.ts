import fc from "fast-check";
import { expect, test } from "vitest";
import { escapeName, nearMatches, unescapeName, wildcardMatcher } from "./names.ts";

test("any name survives escaping, and matches itself as a pattern", () => {
  const name = fc.string({ unit: fc.constantFrom(..."%/\\25fc[]*?(-^é") });
  const holds = (text) => unescapeName(escapeName(text)) === text && wildcardMatcher(text)(escapeName(text));
  fc.assert(fc.property(name, holds), { seed: 1, numRuns: 500 });
  expect(escapeName("10/24 50%")).toBe("10%2f24 50%25");
});

test.each([
  ["web-*", "web-1", true],
  ["web-?", "web-10", false],
  ["web-[0-4]", "web-5", false],
  ["web.1", "web-1", false],
  ["\\[old\\]*", "[old] web", true],
  ["caf\u00e9", "cafe\u0301", true],
])("%s against %s is %s", (pattern, name, matches) => expect(wildcardMatcher(pattern)(name)).toBe(matches));

test("near matches are ranked, and unrelated names left out", () => {
  expect(nearMatches("vm network", ["Storage", "VM Network 2", "VM Network"])).toEqual(["VM Network", "VM Network 2"]);
});
