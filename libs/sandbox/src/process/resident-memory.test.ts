import { expect, test } from "vitest";
import { residentMb } from "./resident-memory.ts";

test("it follows the memory that the process touches", () => {
  const touched = Buffer.alloc(200 * 2 ** 20, 1);
  expect(residentMb()).toBeGreaterThan(touched.length / 2 ** 20);
  expect(residentMb() / (process.memoryUsage.rss() / 2 ** 20)).toBeCloseTo(1, 0);
});
