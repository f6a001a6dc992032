import { randomUUID } from "node:crypto";
import { handOffs, RUNTIME_VERSION } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { createLogger } from "@reprise/platform/logging";
import { createSandbox } from "@reprise/sandbox";
import { programPlan } from "@reprise/sandbox/fixtures/plans.ts";
import { aSubmission, testContext } from "@reprise/testing";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { DueRunSweeper } from "../lifecycle/due-runs.ts";
import { holderQuery } from "../lifecycle/holder-query.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
import { testEngine } from "../run/fixtures/test-engine.ts";
import { Admission } from "./admission.ts";

const sandbox = createSandbox({ logger: createLogger("silent") });
afterAll(() => sandbox.close());

const FIRST = { id: "lease", attempt: 1 };

/** An executor with one slot. `calls` has what the journal held as each call left. */
async function startExecutor(code = "await mcp.s.write();", { at = Date.now(), quotas = {} } = {}) {
  const plan = programPlan(code);
  const submission = aSubmission({ run: randomUUID(), at, source: plan.program });
  const calls = [];
  const call = async (request) => {
    await request.beforeSend();
    calls.push((await engine.journals.load(submission))?.events.map(({ type }) => type));
    return { kind: "value", value: null };
  };
  const engine = await testEngine({ call }, sandbox);
  const { meter, tracer, logger } = await testContext({ bus: engine.bus });
  // Leases lapse only on JetStream, and these tests act that out.
  const bus = { ...engine.bus, kind: "jetstream" };
  const worker = new RunWorker({ ...engine, bus, meter, tracer, logger });
  const consume = () =>
    engine.bus.queues.consume(handOffs.layerReady.topic, { concurrency: 1 }, (delivery) =>
      worker.take(JSON.parse(delivery.payload).message, delivery),
    );
  onTestFinished(() => engine[Symbol.asyncDispose]());
  const admission = new Admission({ ...engine, worker, quotas, logger });
  const ended = async () => {
    const hasEnded = ({ endedAt }) => endedAt !== undefined;
    return engine.journals.waitFor(submission, hasEnded, { timeoutMs: 60_000 });
  };
  const admit = (delivery = FIRST) => admission.admitPlan(submission, plan, delivery);
  return { engine, worker, submission, plan, calls, consume, admit, ended };
}

const claimsOf = ({ events }) => events.filter(({ type }) => type === "run.claimed");

test.each(["write", "read"])(
  "with a slot free, a %s leaves under the lease of the plan's hand-off",
  async (tool) => {
    const { engine, submission, calls, consume, admit } = await startExecutor(`await mcp.s.${tool}();`);
    await consume();
    await admit();
    const journal = await engine.journals.load(submission);
    expect(journal.state.outcome.status).toBe("completed");
    expect(claimsOf(journal)).toMatchObject([{ lease: "lease" }]);
    expect(calls).toEqual([expect.arrayContaining([tool === "write" ? "call.sent" : "run.claimed"])]);
    expect((await engine.journals.batches(submission))[0]).toContain("run.claimed");
  },
);

test("with none, the run waits in `layer.ready`", async () => {
  const { engine, calls, consume, admit, ended } = await startExecutor();
  await admit();
  expect(calls).toEqual([]);
  await consume();
  expect(claimsOf(await ended())).toEqual([expect.not.objectContaining({ lease: "lease" })]);
  expect(calls).toHaveLength(1);
  await expect.poll(() => engine.bus.queues.backlog(handOffs.layerReady.topic)).toBe(0);
});

test.each(["write", "read"])(
  "a %s is made once if the gateway opens the journal just before the claim",
  async (tool) => {
    const { engine, worker, submission, calls, consume, admit, ended } = await startExecutor(
      `await mcp.s.${tool}();`,
    );
    const take = worker.take.bind(worker);
    worker.take = async (...args) => engine.journals.open(submission).then(() => take(...args));
    await consume();
    await admit();
    expect((await ended()).state.outcome.status).toBe("completed");
    expect(calls).toHaveLength(1);
  },
);

test.each(["dead", "frozen"])(
  "the plan's hand-off, coming again, takes the run from a %s executor",
  async (fate) => {
    const { engine, submission, plan, calls, consume, admit, ended } = await startExecutor();
    const at = Date.now();
    await engine.journals.open(
      submission,
      { type: "run.planned", at, plan, runtime: RUNTIME_VERSION },
      { type: "run.claimed", at, epoch: 1, executor: "old", lease: "lease" },
    );
    if (fate === "frozen")
      await engine.bus.signals.respond(holderQuery("old").name, () => new Promise(() => {}));
    await consume();
    await admit({ id: "lease", attempt: 2 });
    expect((await ended()).state).toMatchObject({ epoch: 2, outcome: { status: "completed" } });
    expect(calls).toHaveLength(1);
  },
);

/** What an executor does that stalled with the plan's hand-off, and goes on when that has been delivered again. */
async function claimLate({ engine, submission, plan }, isPlanned) {
  const at = Date.now();
  const planning = isPlanned ? [] : [{ type: "run.planned", at, plan, runtime: RUNTIME_VERSION }];
  const claim = { type: "run.claimed", at, epoch: 1, executor: "old", lease: "lease" };
  const journals = new Journals(engine.bus);
  expect(await journals.append(await journals.load(submission), [...planning, claim])).toBe(true);
}

test.each(["before", "after"])(
  "a claim made under a lapsed lease, just %s the plan is admitted elsewhere, is taken over when its holder dies",
  async (moment) => {
    const executor = await startExecutor();
    const { engine, submission, calls, consume, admit } = executor;
    await engine.journals.open(submission);
    if (moment === "before") {
      const append = engine.journals.append.bind(engine.journals);
      vi.spyOn(engine.journals, "append").mockImplementationOnce(async (...args) => {
        await claimLate(executor, false);
        return append(...args);
      });
    }
    await admit({ id: "lease", attempt: 2 });
    if (moment === "after") await claimLate(executor, true);

    // It answers once that it holds the run, and then dies.
    const answers = [true];
    await engine.bus.signals.respond(holderQuery("old").name, async () =>
      JSON.stringify({ kind: "reply", reply: answers.pop() ?? false }),
    );
    await consume();
    expect((await executor.ended()).state).toMatchObject({ epoch: 2, outcome: { status: "completed" } });
    expect(calls).toHaveLength(1);
  },
);

test("a run that was let go, and then claimed under an acknowledged lease, comes back when its holder dies", async () => {
  const { engine, worker, submission, plan, calls, consume, ended } = await startExecutor(
    "await new Promise((resolve) => setTimeout(resolve, 200)); await mcp.s.write();",
  );
  const at = Date.now();
  const { ref } = await engine.journals.open(
    submission,
    { type: "run.planned", at, plan, runtime: RUNTIME_VERSION },
    { type: "run.claimed", at, epoch: 1, executor: "other", lease: "lease" },
    { type: "run.started", at, seed: "00" },
    { type: "run.released", at, counts: {} },
  );
  const append = engine.journals.append.bind(engine.journals);
  vi.spyOn(engine.journals, "append")
    .mockImplementationOnce(append)
    .mockRejectedValueOnce(new Error("Killed."));
  await expect(worker.take(ref, FIRST)).rejects.toThrow("Killed.");

  await new DueRunSweeper(engine.bus, engine.messenger).sweep(Date.now() + 60_000);
  expect(await engine.bus.queues.backlog(handOffs.layerReady.topic)).toBe(1);
  await consume();
  expect((await ended()).state).toMatchObject({ epoch: 3, outcome: { status: "completed" } });
  expect(calls).toHaveLength(1);
});

test.each([
  [{ retentionDays: 1 }, 0],
  [{ retentionDays: 3 }, 1],
  [{}, 1],
])(
  "under the quotas %o, a plan of two days ago that has no journal makes %d writes",
  async (quotas, writes) => {
    const at = Date.now() - 2 * 86_400_000;
    const { engine, submission, calls, consume, admit, ended } = await startExecutor(undefined, {
      at,
      quotas,
    });
    await consume();
    await admit();
    if (await engine.journals.load(submission)) await ended();
    expect(calls).toHaveLength(writes);
  },
);

test("a plan is admitted although the log loses its journal just before", async () => {
  const { engine, submission, calls, consume, admit, ended } = await startExecutor();
  await engine.journals.open(submission);
  const append = engine.journals.append.bind(engine.journals);
  vi.spyOn(engine.journals, "append").mockImplementationOnce(async (...args) => {
    await engine.bus.streams.purge({ topic: "run.journal", tenant: submission.tenant, key: submission.run });
    return append(...args);
  });
  await admit({ id: "lease", attempt: 2 });
  await consume();
  await ended();
  expect(calls).toHaveLength(1);
});
