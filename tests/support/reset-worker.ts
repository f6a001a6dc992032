// Test files share a worker, so what one of them stubs must not reach the next.
import { readFileSync } from "node:fs";
import { afterAll, expect, vi } from "vitest";

// A mock reaches only the modules that are loaded after it, and stays in them.
const mocksModules = /^vi\.mock\(/m.test(readFileSync(expect.getState().testPath ?? "", "utf8"));
if (mocksModules) vi.resetModules();

afterAll(() => {
  if (mocksModules) vi.resetModules();
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
