import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FURTHER_PRIVILEGES } from "../switching/further-privileges.ts";
import { EXCEPTIONS } from "./exceptions.ts";

const page = readFileSync(new URL("../../docs/switching.md", import.meta.url), "utf8");

test("each exception of the differential test is one row of docs/switching.md", () => {
  const rows = [...page.matchAll(/^\| (.*?) +\|/gm)].map(([, first]) => first);
  const untied = EXCEPTIONS.filter(({ row }) => rows.filter((first) => first === row).length !== 1);
  expect(untied.map(({ row }) => row)).toEqual([]);
});

test("each privilege that the incumbent does without is named there too", () => {
  expect(
    Object.values(FURTHER_PRIVILEGES)
      .flat()
      .filter((id) => !page.includes(`\`${id}\``)),
  ).toEqual([]);
});
