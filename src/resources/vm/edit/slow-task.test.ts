import { afterEach, expect, test, vi } from "vitest";
import { Report } from "../../../schema/diagnostics.ts";
import { warningIfSlow } from "./slow-task.ts";

afterEach(() => vi.useRealTimers());

test.each([
  [29, []],
  [90, ['"web" took longer than clone[0].timeout']],
])("a task of %d minutes is followed to its end", async (minutes, warnings) => {
  vi.useFakeTimers();
  const report = new Report();
  const task = new Promise((resolve) => setTimeout(resolve, minutes * 60_000, "vm-1"));
  const result = warningIfSlow(task, ["clone", 0, "timeout"], 30, "web", { report, log: () => {} });
  await vi.runAllTimersAsync();
  expect([await result, report.diagnostics.map(({ summary }) => summary)]).toEqual(["vm-1", warnings]);
});
