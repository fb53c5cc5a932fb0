import { expect, test } from "vitest";
import { likelySame, mayBeSame, samePrincipal } from "./principal.ts";

const verdict = (a, b) =>
  samePrincipal(a, b) ? "surely" : likelySame(a, b) ? "likely" : mayBeSame(a, b) ? "possibly" : "not";

test.each([
  ["CORP\\Ops", "corp\\ops", "surely"],
  ["ops@vsphere.local", "VSPHERE.LOCAL\\ops", "surely"],
  ["ops@corp.example.com", "CORP\\ops", "likely"],
  ["ops@ad.example.com", "EXAMPLE\\ops", "possibly"],
  ["ops", "CORP\\ops", "possibly"],
  ["ops@corp.example.com", "ops@corp.example.org", "not"],
  ["CORP\\ops", "LAB\\ops", "not"],
  ["CORP\\ops", "CORP\\dev", "not"],
])("%s and %s are %s one principal", (a, b, expected) => {
  expect([verdict(a, b), verdict(b, a)]).toEqual([expected, expected]);
});
