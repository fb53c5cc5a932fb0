import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["{src,test,tools}/**/*.test.ts"], testTimeout: 240_000, hookTimeout: 240_000 },
});
