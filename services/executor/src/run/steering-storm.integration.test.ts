// Runs that are steered, drained and killed at random moments.
import { setTimeout as sleep } from "node:timers/promises";
import { decideAnswer, decideCommand, viewOf } from "@reprise/run";
import { programPlan, stepsPlan } from "@reprise/sandbox/fixtures/plans.ts";
import { AGENT, APPROVER } from "@reprise/testing";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { replay } from "../audit/replay.ts";
import { testEngine, toolNamed } from "./fixtures/test-engine.ts";

const PLAN = programPlan(
  `const write = async (tool, name) => {
    await mcp.s[tool]({ name });
    compensate({ tool: "s:write", args: { name: "undo " + name } });
    console.log(name, Date.now(), Object.keys(state.context).length);
  };
  hooks.enter(0);
  await write("write", "a");
  hooks.enter(1);
  await Promise.all([
    write("gated", "b").then(() => write("write", "c")),
    mcp.s.read().then(() => new Promise((resolve) => setTimeout(resolve, 3))).then(() => write("gated", "d")),
    ask.agent("?").then(() => write("write", "e")),
  ]);
  hooks.enter(2);
  mcp.s.write({ name: "last" });
  return Math.random();`,
  [["t0"], ["t1"], ["t2"]],
);
const NAMES = ["a", "b", "c", "d", "e", "last"];
const ANSWERS = {
  approval: { action: "approve" },
  question: { action: "answer", value: "yes" },
  in_doubt: { action: "resolve" },
};

function command(command, plan) {
  return (state, now) =>
    decideCommand(state, { id: crypto.randomUUID(), command, by: AGENT, plan }, now).events ?? [];
}

function answer(state, now) {
  const { id, kind } = state.openDecisions.first() ?? {};
  return id ? decideAnswer(state, { decision: id, answer: ANSWERS[kind], by: APPROVER }, now).events : [];
}

const STEERING = {
  answer,
  pause: command({ type: "pause" }),
  resume: command({ type: "resume" }),
  abort: command({ type: "abort" }),
  update: command({ type: "update_state", context: { x: 1 } }),
  inject: command(
    { type: "inject_task", task: { id: "x", tool: "s:read" } },
    stepsPlan([{ id: "x", run: "return mcp.s.read();" }]),
  ),
};

/** Holds one run, steers it, and takes it again whenever it is let go, as the executor would. */
function supervise(engine, journal) {
  const appends = vi.spyOn(engine.journals, "append");
  let held;
  const hold = () => {
    const { run, released } = engine.hold(journal);
    const over = released.catch((error) => expect(error.message).toBe("Killed."));
    held = { run, over };
  };
  const between = async () => {
    await held.over;
    // A killed holder's last append can still land, and the next claim would then have to be tried again.
    await Promise.all(appends.mock.results.map(({ value }) => value));
    appends.mockClear();
    journal = await engine.journals.load(journal.ref);
  };
  hold();
  return {
    async act(action) {
      if (action === "kill") held.run.interrupt(new Error("Killed."));
      else if (action === "drain") held.run.drain();
      else if (await held.run.steer(STEERING[action], action === "inject")) return;
      await between();
      if (journal.state.endedAt !== undefined) return;
      const events = STEERING[action]?.(journal.state, Date.now()) ?? [];
      if (events.length > 0) await engine.journals.append(journal, events);
      hold();
    },
    async finish() {
      await this.act("resume");
      for (let round = 0; round < 30 && journal.state.endedAt === undefined; round++) {
        await this.act("answer");
        await between();
      }
      return journal;
    },
  };
}

test("no write is made twice or unapproved, an abort undoes each, and every run ends and replays", async () => {
  const sent = new Map();
  await using engine = await testEngine({
    async resolve(_tenant, [, name]) {
      const gate = name === "gated" && { effect: "write", verdict: "ask" };
      return { kind: "found", found: { ...toolNamed(name), ...gate } };
    },
    async call({ run, args, beforeSend }) {
      await beforeSend();
      if (args.name) sent.get(run).push(args.name);
      await sleep(2);
      return { kind: "value", value: null };
    },
  });
  const action = fc.constantFrom(...Object.keys(STEERING), "answer", "answer", "resume", "kill", "drain");
  const storm = fc.array(fc.tuple(fc.nat(15), action), { maxLength: 10, size: "max" });

  const property = fc.asyncProperty(storm, async (actions) => {
    const planned = await engine.planned({ ...PLAN, program: { kind: "code", code: "compensate" } });
    const names = sent.set(planned.ref.run, []).get(planned.ref.run);
    const worker = supervise(engine, planned);
    for (const [delayMs, next] of actions) await sleep(delayMs).then(() => worker.act(next));
    const { state, events, ref } = await worker.finish();

    const calls = [...state.calls.values()].filter(({ effect }) => effect !== "read");
    const made = calls.filter((call) => call.outcome?.kind === "value").map(({ args }) => args.name);
    const approved = events.flatMap(({ type, decision }) =>
      type === "decision.resolved" ? (state.decisions.get(decision).decision.calls ?? []) : [],
    );
    const { status, error } = viewOf(state);
    expect(`${status} ${error?.name}`).toMatch(/^(completed|aborted)/);
    expect(names).toEqual([...new Set(names)]);
    expect(approved.map(({ args }) => args.name)).toEqual(
      expect.arrayContaining(names.filter((name) => /^[bd]$/.test(name))),
    );
    const undone = made.filter((name) => name.length === 1).flatMap((name) => [name, `undo ${name}`]);
    expect(made.filter((name) => status === "completed" || name !== "last").toSorted()).toEqual(
      (status === "completed" ? NAMES : undone).toSorted(),
    );

    const batches = await engine.journals.batches(ref);
    const report = await replay(engine.sandbox, {
      batches,
      ownPublicKey: engine.signer.publicKey,
      isStored: true,
    });
    expect(report.difference).toBeUndefined();
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.STORM_RUNS ?? 20), endOnFailure: true });
}, 300_000);
