import { expect, it } from "vitest";
import { SpeculationBudget } from "./speculation-budget.ts";

const sample = (budget, hits, now) =>
  Array.from({ length: 10 }, (_, at) => budget.record(at < hits, now)).at(-1);

it("allows so many reads in any minute", () => {
  const budget = new SpeculationBudget(2);
  budget.spend(0);
  budget.spend(30_000);
  expect([budget.isOpen(59_999), budget.isOpen(60_000)]).toEqual([false, true]);
  expect(new SpeculationBudget(0).isOpen(0)).toBe(false);
});

it("pauses twice as long after each bad sample, until a good one", () => {
  const budget = new SpeculationBudget(100);
  expect([3, 0, 4, 1].map((hits) => sample(budget, hits, 0))).toEqual([30_000, 60_000, undefined, 30_000]);
  expect([budget.isOpen(29_999), budget.isOpen(30_000)]).toEqual([false, true]);
});
