import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXCEPTIONS } from "./exceptions.ts";

test("each exception of the differential test is one row of docs/switching.md", () => {
  const page = readFileSync(new URL("../../docs/switching.md", import.meta.url), "utf8");
  const rows = [...page.matchAll(/^\| (.*?) +\|/gm)].map(([, first]) => first);
  const untied = EXCEPTIONS.filter(({ row }) => rows.filter((first) => first === row).length !== 1);
  expect(untied.map(({ row }) => row)).toEqual([]);
});
