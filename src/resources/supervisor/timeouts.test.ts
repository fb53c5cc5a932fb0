import { expect, test } from "vitest";
import { minutesOf } from "./timeouts.ts";

test("durations are read as Terraform writes them", () => {
  expect(["90m", "1h30m", "1.5h", "120s"].map(minutesOf)).toEqual([90, 90, 90, 2]);
  expect(["90", "1 hour", "1h30", ""].map(minutesOf)).toEqual([undefined, undefined, undefined, undefined]);
});
