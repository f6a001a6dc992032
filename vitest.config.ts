import { join } from "node:path";
import { defineConfig } from "vitest/config";

const root = import.meta.dirname;

export default defineConfig({
  resolve: {
    alias: [
      { find: /^@reprise\/services\/(.+)$/, replacement: join(root, "services/$1/src/index.ts") },
      { find: /^@reprise\/(.+)$/, replacement: join(root, "libs/$1/src/index.ts") },
    ],
  },
  oxc: { decorator: { legacy: true } },
  test: {
    include: ["{apps,libs,services,tests}/**/*.test.ts"],
    // Real servers start slowly on a busy machine. No test passes or fails on speed.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
  },
});
