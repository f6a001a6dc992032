import { randomUUID } from "node:crypto";
import { type RunEvent, RUNTIME_VERSION } from "@reprise/contracts";
import { NO_METER } from "@reprise/platform/telemetry";
import { viewOf } from "@reprise/run";
import { programPlan } from "@reprise/sandbox/fixtures/plans.ts";
import { aSubmission } from "@reprise/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { replay } from "../audit/replay.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
import { accepted, type TestEngine, testEngine } from "./fixtures/test-engine.ts";

let engine: TestEngine;
let pause: (() => Promise<unknown>) | undefined;
beforeAll(async () => {
  engine = await testEngine({
    async call(request) {
      await request.beforeSend();
      await pause?.();
      return { kind: "value", value: request.args };
    },
  });
});
afterAll(() => engine[Symbol.asyncDispose]());

function stored(code: string, runtime: number, timeZone?: string) {
  const plan = programPlan(code);
  const submission = aSubmission({ run: randomUUID(), source: plan.program, timeZone });
  const events: RunEvent[] = [
    { type: "run.submitted", at: Date.now(), submission },
    { type: "run.planned", at: Date.now(), plan, runtime },
  ];
  return engine.journals.create(events);
}

/** Lets the run go at its first call, resumes it from its journal, and replays it. */
async function resumedAndReplayed(code: string, runtime: number, timeZone?: string) {
  const journal = await stored(code, runtime, timeZone);
  const first = engine.hold(journal);
  pause = () => first.run.steer(() => [accepted("pause")], false);
  await first.released;
  pause = undefined;
  expect(viewOf(journal.state).status).toBe("waiting");
  await engine.journals.append(journal, [{ ...accepted("resume"), at: Date.now() }]);
  await engine.hold(journal).released;
  const batches = await engine.journals.batches(journal.ref);
  const report = await replay(engine.sandbox, {
    batches,
    ownPublicKey: engine.signer.publicKey,
    isStored: true,
  });
  return { ...viewOf(journal.state), matches: report.matches };
}

test("a run of runtime 1 keeps its meaning", async () => {
  const code = `Promise.reject(new Error("ignored"));
    const sent = await mcp.s.write({ map: new Map([["a", 1]]), promise: Promise.resolve() }, { raw: true, other: 1 });
    return [sent, new Set([1]), new Date(0).getHours(), await mcp.s.write({ id: 1n }).catch((error) => error.name)];`;
  const { result, matches } = await resumedAndReplayed(code, 1, "Asia/Tokyo");
  expect([result, matches]).toEqual([[{ map: {}, promise: {} }, {}, 0, "TypeError"], true]);
});

test("a run of this runtime keeps its zone and its unhandled rejection", async () => {
  const code = `Promise.reject(new Error("at " + new Date(0).getHours())); await mcp.s.write(); mcp.s.write();`;
  expect(await resumedAndReplayed(code, RUNTIME_VERSION, "Asia/Tokyo")).toMatchObject({
    status: "failed",
    error: { message: "at 9", line: 1 },
    matches: true,
  });
});

test("a run of runtime 1 drops the timers that it leaves", async () => {
  const journal = await stored("setTimeout(() => mcp.s.write(), 50); return 1;", 1);
  await engine.hold(journal).released;
  expect([viewOf(journal.state).result, journal.state.calls.size]).toEqual([1, 0]);
});

test("a run of a newer runtime is left untouched for a newer executor, however often it comes", async () => {
  const { ref } = await stored("return 1;", RUNTIME_VERSION + 1);
  const taking = new RunWorker({ ...engine, meter: NO_METER }).take(
    { ...ref, layer: 0 },
    { id: "lease", attempt: 100 },
  );
  await expect(taking).rejects.toThrow(`needs runtime ${RUNTIME_VERSION + 1}`);
  expect((await engine.journals.load(ref))!.events).toHaveLength(2);
});
