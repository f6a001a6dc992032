import { foldRun } from "@reprise/run";
import { aPlan, story } from "@reprise/testing";
import { expect, test } from "vitest";
import { programAction } from "./next-action.ts";

test("a program that has returned waits for a capability that sleeps, but not for one that can never end", () => {
  const returned = { heldAt: undefined, outcomeOf: () => ({ kind: "value", value: 1 }) };
  const next = (...events) => programAction(foldRun(story(events)), returned, 100)?.event.type;
  const pinned = { type: "capability.pinned", call: "1", name: "slow", version: 1, plan: aPlan(), args: {} };
  const timer = { type: "timer.set", call: "2", signature: "", dueAt: 50 };
  expect([next(pinned, timer), next(pinned), next(timer)]).toEqual([
    "timer.fired",
    "run.concluded",
    "run.concluded",
  ]);
});
