import { expect, test } from "vitest";
import { samePrincipal } from "./principal.ts";

test.each([
  ["CORP\\Ops", "corp\\ops", true],
  ["ops@vsphere.local", "VSPHERE.LOCAL\\ops", true],
  ["ops@corp.example.com", "CORP\\ops", true],
  ["ops@corp.example.com", "ops@corp.example.org", false],
  ["CORP\\ops", "LAB\\ops", false],
  ["ops", "CORP\\ops", false],
])("%s and %s are one principal: %s", (a, b, same) => {
  expect([samePrincipal(a, b), samePrincipal(b, a)]).toEqual([same, same]);
});
