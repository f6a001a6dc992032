import { join } from "node:path";
import { defineConfig } from "vitest/config";

const root = import.meta.dirname;

function atLeast(percent: number): Record<"lines" | "statements" | "functions" | "branches", number> {
  return { lines: percent, statements: percent, functions: percent, branches: percent };
}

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
    coverage: {
      include: ["{apps,libs,services}/*/src/**/*.ts"],
      exclude: [
        // Test code.
        "**/*.test.ts",
        "**/fixtures/**",
        "libs/testing/**",
        "libs/bus/src/contract/**",
        // V8 gives no coverage from inside an isolate. What runs only in a child process or a worker is not
        // measured either, but stays in and counts as uncovered.
        "**/*.guest.ts",
        "services/executor/src/sandbox/guest/**",
        // React views run only in the browser, where tests/dashboard drives them.
        "**/*.tsx",
      ],
      reporter: ["text-summary", "json-summary", "html"],
      reportOnFailure: true,
      thresholds: { ...atLeast(80), "libs/contracts/src/run/**": atLeast(90) },
    },
  },
});
