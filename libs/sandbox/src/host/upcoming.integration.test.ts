import fc from "fast-check";
import { expect, test } from "vitest";
import { drive, NOW, value } from "../fixtures/driver.ts";
import { programPlan } from "../fixtures/plans.ts";

const { start } = drive();

const CALLS = 6;
const LAYERS = Array.from({ length: CALLS }, (_, index) => [`t${index}`]);
const REACTIONS = {
  logs: "console.log(got.length, Date.now(), Math.random())",
  calls: "mcp.s.again({ size: got.length })",
  holds: "hooks.enter(index); console.log('went on')",
  passesALimit: "console.log('x'.repeat(2000))",
};

const resultOf = (index, chars) =>
  ({ kind: "settle", id: `${index + 1}`, now: NOW + index, outcome: value("x".repeat(chars)) }) as const;

function untimed({ elapsedMs: _elapsedMs, progress, ...turn }) {
  return { ...turn, tasks: progress.map(({ task }) => task) };
}

/** Every turn until the results run out, with each step told of the next `window` results. */
async function turnsOf(cases, window) {
  const calls = cases.map(
    ({ reaction }, index) => `mcp.s.t().then((got) => { const index = ${index}; ${REACTIONS[reaction]}; })`,
  );
  const plan = programPlan(`await Promise.all([${calls.join()}]);`, LAYERS);
  const limits = { logBytes: 1000, valueBytes: 400_000 };
  const { guest, give } = await start(plan, { holdAtLayers: true, limits });
  const results = cases.map(({ chars }, index) => resultOf(index, chars));
  const turns = [];
  while (results.length > 0 && !turns.at(-1)?.fatal) {
    turns.push(await guest.step(results.shift(), results.slice(0, window)));
    if (turns.at(-1).heldAt !== undefined) turns.push(await give({ kind: "proceed" }));
  }
  guest.close();
  return turns.map(untimed);
}

test("results that are sent ahead give the turns that they give one at a time", async () => {
  const aCase = fc.record({
    reaction: fc.constantFrom("logs", "logs", "calls", "calls", "holds", "holds", "passesALimit"),
    chars: fc.constantFrom(1, 2, 3, 4, 5, 6, 300_000, 300_000, 500_000),
  });
  const cases = fc.array(aCase, { minLength: CALLS, maxLength: CALLS });
  await fc.assert(
    fc.asyncProperty(cases, fc.integer({ min: 1, max: CALLS }), async (given, window) => {
      expect(await turnsOf(given, window)).toEqual(await turnsOf(given, 0));
    }),
    { seed: 1, numRuns: process.env.LONG ? 60 : 15 },
  );
});

test("a guest that has started on a result takes no other input in its place", async () => {
  const { guest, give } = await start("await Promise.all([mcp.s.t(), mcp.s.t()]);");
  await guest.step(resultOf(0, 1), [resultOf(1, 1)]);
  await expect(give({ kind: "hold" })).rejects.toThrow("promised the result of request 2");
});
