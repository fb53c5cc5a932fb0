import { defineConfig } from "vitest/config";

const timeouts = { testTimeout: 240_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    // The workers mostly wait for a CLI, so use every core and not one fewer.
    maxWorkers: "100%",
    projects: [
      { test: { ...timeouts, name: "unit", include: ["{src,tools}/**/*.test.ts"] } },
      {
        test: {
          ...timeouts,
          name: "end-to-end",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          maxConcurrency: 2,
        },
      },
    ],
  },
});
