import { expect, it } from "vitest";
import { Allowance } from "./allowance.ts";

const sample = (allowance, hits, now) =>
  Array.from({ length: 10 }, (_, at) => allowance.record(at < hits, now)).at(-1);

it("allows so many reads in any minute", () => {
  const allowance = new Allowance(2);
  allowance.spend(0);
  allowance.spend(30_000);
  expect([allowance.isOpen(59_999), allowance.isOpen(60_000)]).toEqual([false, true]);
  expect(new Allowance(0).isOpen(0)).toBe(false);
});

it("pauses twice as long after each bad sample, until a good one", () => {
  const allowance = new Allowance(100);
  expect([3, 0, 4, 1].map((hits) => sample(allowance, hits, 0))).toEqual([30_000, 60_000, undefined, 30_000]);
  expect([allowance.isOpen(29_999), allowance.isOpen(30_000)]).toEqual([false, true]);
});
