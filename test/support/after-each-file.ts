// Test files share a worker, so each leaves it as it found it.
import { afterAll, vi } from "vitest";
import { killLeftovers } from "./processes.ts";

afterAll(() => {
  killLeftovers();
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
