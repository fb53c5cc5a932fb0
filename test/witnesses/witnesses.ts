// What this project did not write, and a clone lacks. Each is asked for with a variable that holds its path.
import { existsSync } from "node:fs";

const WITNESSES = {
  INCUMBENT: { what: "a build of vmware/vsphere 2.16", tests: "test/witnesses/incumbent*.test.ts" },
  CORPUS: {
    what: "a folder with real descriptors in ovf/ and replies in soap/",
    tests: "test/witnesses/real-*.test.ts",
  },
};

export function witnessTests(): string[] {
  return Object.entries(WITNESSES).flatMap(([variable, { tests }]) => (process.env[variable] ? tests : []));
}

/** Runs once before the tests. It names the witnesses that were not asked for, and fails on one that is missing. */
export default function callWitnesses(): void {
  for (const [variable, { what, tests }] of Object.entries(WITNESSES)) {
    const path = process.env[variable];
    if (!path) console.log(`Not run: ${tests}. Set ${variable} to ${what}.`);
    else if (!existsSync(path)) throw new Error(`${variable} must name ${what}, but there is nothing at ${path}.`);
  }
}
