import { runOptions } from "@reprise/contracts";
import { aPlan, aSubmission } from "@reprise/testing";
import { expect, test } from "vitest";
import { RecentPlans } from "./recent-plans.ts";

const plan = aPlan();
const submission = aSubmission({ source: { kind: "code", code: "return args;" }, check: false });

async function keeping() {
  const views = { catalogue: [], capabilities: [] };
  const control = {
    catalogue: { current: async () => views.catalogue },
    capabilities: { current: async () => views.capabilities },
  };
  const plans = new RecentPlans({ control });
  (await plans.lookUp(submission)).keep(plan);
  const planOf = async (change = {}) => (await plans.lookUp({ ...submission, ...change })).plan;
  return { views, plans, planOf };
}

test("a plan serves the same program, whatever its arguments, until something is erased", async () => {
  const { plans, planOf } = await keeping();
  expect(await planOf({ run: "another", args: { n: 2 } })).toBe(plan);
  plans.forget(submission.tenant);
  expect(await planOf()).toBeUndefined();
});

test.each([
  { tenant: "other" },
  { source: { kind: "code", code: "return 2;" } },
  { check: true },
  { options: runOptions.parse({ parallel: false }) },
  { limits: { ...submission.limits, sourceBytes: 1 } },
])("it does not serve a submission with %j", async (change) => {
  expect(await (await keeping()).planOf(change)).toBeUndefined();
});

test.each(["catalogue", "capabilities"])("it is dropped with a change to the %s", async (view) => {
  const { views, planOf } = await keeping();
  views[view] = [];
  expect(await planOf()).toBeUndefined();
});
