import { availableParallelism } from "node:os";
import { defaultExclude, defineConfig } from "vitest/config";
import { ALIASES } from "./scripts/aliases.ts";

const BESIDE_CODE = "{apps,libs,services}/**";

function atLeast(percent: number): Record<"lines" | "statements" | "functions" | "branches", number> {
  return { lines: percent, statements: percent, functions: percent, branches: percent };
}

export default defineConfig({
  resolve: { alias: ALIASES },
  oxc: { decorator: { legacy: true } },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: [`${BESIDE_CODE}/*.test.ts`, "{scripts,tests}/*.test.ts"],
          exclude: [...defaultExclude, "**/*.integration.test.ts"],
        },
      },
      {
        extends: true,
        test: {
          name: "integration",
          include: [`${BESIDE_CODE}/*.integration.test.ts`, "tests/{integration,compatibility}/**/*.test.ts"],
        },
      },
      { extends: true, test: { name: "system", include: ["tests/system/**/*.test.ts"] } },
    ],
    // Loading the services anew for each file would take a fifth of the whole time.
    isolate: false,
    setupFiles: ["tests/support/reset-worker.ts"],
    // Real servers start slowly on a busy machine. No test passes or fails on speed.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    // Many tests wait for a timer or another process, so one more worker keeps the cores busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    env: {
      ...(process.env.LONG && { STORM_RUNS: process.env.STORM_RUNS ?? "100" }),
    },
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
        "libs/sandbox/src/runtime/**",
        // React views run only in the browser, where tests/system/dashboard drives them.
        "**/*.tsx",
      ],
      reporter: ["text-summary", "json-summary", "html"],
      reportOnFailure: true,
      thresholds: { ...atLeast(80), "libs/run/src/**": atLeast(90) },
    },
  },
});
