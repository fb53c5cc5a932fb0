import { existsSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { SHELLS, sandbox } from "./sandbox.ts";
import { launchSandbox } from "./sandbox-process.ts";

afterEach(() => {
  vi.restoreAllMocks();
});

test.each([
  [["--port", "http"], "--port must be a whole number"],
  [["--shell", "fish"], "--shell must be sh or powershell"],
  [["--api-version", "3.5"], 'unknown API version "3.5"'],
])("holdfast sandbox %j is refused", async (args, message) => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  expect(await sandbox(args)).toBe(1);
  expect(stderr.mock.calls.join()).toContain(message);
});

test("a value stays text in either shell", () => {
  const lines = [...SHELLS.values()].map((assignment) => assignment("A", "C:\\O'Neil’s $x"));
  expect(lines).toEqual(["export A='C:\\O'\\''Neil’s $x'", "$env:A = 'C:\\O''Neil’’s $x'"]);
});

test("a sandbox listens on loopback, keeps its port to itself and cleans up", async () => {
  const running = await launchSandbox();
  const [host, port] = running.server.split(":");
  expect(host).toBe("127.0.0.1");
  expect(await running.control("vms")).toContain("template");
  await expect(launchSandbox({ port: Number(port) })).rejects.toThrow(`cannot listen on port ${port}`);
  await running.stop();
  expect(existsSync(running.certificatePath)).toBe(false);
});
