// Compares every strategy with plain Node. For a long run: FUZZ_PROGRAMS=20000 FUZZ_SEED=1 vitest run differential
import { fusion } from "@reprise/contracts";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test } from "vitest";
import { type Harness, startHarness } from "./support/harness.ts";
import { analysisOf, compile, planOf } from "./support/memory-lab.ts";
import { runPlainly } from "./support/plain-node.ts";
import { ARGS, programOf, statements } from "./support/programs.ts";

const PROGRAMS = Number(process.env.FUZZ_PROGRAMS ?? (process.env.LONG ? 1000 : 60));
const SEED = Number(process.env.FUZZ_SEED ?? 1);
/** Ends a long run early, for one that is made in slices. */
const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const TIMEOUT_MS = 120_000 + PROGRAMS * 2_000;

const latencies = fc.array(fc.constantFrom(0, 0, 1, 3), { minLength: 1, maxLength: 5 });

let harness: Harness;
beforeEach(async () => void (harness = await startHarness()));
afterEach(() => harness.close());

test("every strategy gives plain Node's outcome, writes and logs", { timeout: TIMEOUT_MS }, async () => {
  const seen = { programs: 0, completed: 0, wrote: 0, overlapped: 0, wastedReads: 0 };
  const property = fc.asyncProperty(statements.map(programOf), latencies, async (code, latenciesMs) => {
    const expected = await runPlainly(code, ARGS);
    const analysis = analysisOf(code);
    // Strategies that find nothing more to fuse give the very same plan, which need not run twice.
    const plans = fusion.options.map((name) => planOf(analysis, { fusion: name }));
    const distinct = new Map(plans.map((plan) => [JSON.stringify(plan), plan])).values();
    const runs = await Promise.all(distinct.map((plan) => harness.run(plan, ARGS, latenciesMs)));
    for (const { observed, trace } of runs) {
      expect(observed).toEqual(expected);
      expect(trace.nodes).toEqual(runs[0]!.trace.nodes);
    }
    seen.programs++;
    if ("result" in expected.ending) seen.completed++;
    if (expected.writes.length > 0) seen.wrote++;
    if (runs[0]!.widest > 1 && !code.includes("Promise.all")) seen.overlapped++;
    if (runs[0]!.trace.unusedReads.length > 0) seen.wastedReads++;
  });
  await fc.assert(property, {
    numRuns: PROGRAMS,
    seed: SEED,
    ...(SECONDS > 0 && { interruptAfterTimeLimit: SECONDS * 1000 }),
  });

  if (process.env.FUZZ_PROGRAMS) console.info(JSON.stringify({ seed: SEED, ...seen }));
  // A generator whose programs all fail at once, or never overlap, would prove nothing.
  for (const count of [seen.completed, seen.wrote, seen.overlapped])
    expect(count).toBeGreaterThan(seen.programs / 10);
});

/** What a careless optimizer would do: it sees no shared variable, so it moves a read above the write before it. */
function hoistReadsOverWrites(body: readonly string[]): string[] {
  const moved = [...body];
  for (const [index, statement] of body.entries()) {
    const isFreeRead = /^const v\d+ = await mcp\.lab\.get\(\{ key: "k\d" \}\);$/.test(statement);
    const write = moved.findLastIndex((earlier, at) => at < index && earlier.startsWith("await mcp.lab."));
    if (isFreeRead && write >= 0) moved.splice(write, 0, ...moved.splice(index, 1));
  }
  return moved;
}

test("the comparison catches a wrong reordering", async () => {
  const property = fc.asyncProperty(statements, async (body) => {
    const wrong = programOf(hoistReadsOverWrites(body));
    if (wrong === programOf(body)) return;
    const { observed } = await harness.run(compile(wrong), ARGS);
    expect(observed).toEqual(await runPlainly(programOf(body), ARGS));
  });
  const { failed, errorInstance } = await fc.check(property, { numRuns: 5_000, seed: 1, endOnFailure: true });
  expect([failed, (errorInstance as Error).name]).toEqual([true, "AssertionError"]);
});
