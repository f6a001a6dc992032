import { createLogger } from "@reprise/platform/logging";
import { viewOf } from "@reprise/run";
import { createSandbox } from "@reprise/sandbox";
import { programPlan } from "@reprise/sandbox/fixtures/plans.ts";
import { afterAll, expect, test, vi } from "vitest";
import { ActiveRun } from "./active-run.ts";
import { accepted, testEngine } from "./fixtures/test-engine.ts";
import { SuspendedRuns } from "./suspended-runs.ts";

const sandbox = createSandbox({ logger: createLogger("silent") });
afterAll(() => sandbox.close());

const FOUR_WRITES =
  "const all = []; for (let i = 0; i < 4; i++) all.push(await mcp.s.write({ i })); return all;";

/** A run that is paused during each of its writes, and so is let go after each. */
async function pausingRun() {
  const guests = { opened: 0, closed: 0 };
  const sent = [];
  let holder;
  const counting = {
    open(tenant, limits) {
      const guest = sandbox.open(tenant, limits);
      guests.opened++;
      vi.spyOn(guest, "close").mockImplementationOnce(() => (guests.closed++, guest.close()));
      return guest;
    },
  };
  const call = async (request) => {
    await request.beforeSend();
    sent.push(request.args.i);
    await holder.steer(() => [{ ...accepted("pause"), id: `pause-${sent.length}` }], false);
    return { kind: "value", value: 10 * request.args.i };
  };
  const engine = await testEngine({ call }, counting);
  const { ref } = await engine.planned(programPlan(FOUR_WRITES));
  async function goOn(suspended = engine.suspended) {
    const journal = await suspended.load(ref);
    const epoch = journal.state.epoch + 1;
    const resume = { ...accepted("resume"), id: `resume-${epoch}`, at: Date.now() };
    if (journal.state.isPaused) await engine.journals.append(journal, [resume]);
    holder = new ActiveRun({ ...engine, suspended }, journal);
    await holder.hold([{ type: "run.claimed", epoch, executor: "test", lease: "" }], async () => {});
    return viewOf(journal.state);
  }
  const interrupt = () => holder.interrupt(new Error("Too late."));
  return {
    engine,
    ref,
    guests,
    sent,
    goOn,
    interrupt,
    [Symbol.asyncDispose]: () => engine[Symbol.asyncDispose](),
  };
}

test("a run that comes back goes on in the context that it had, which is closed at its end", async () => {
  await using run = await pausingRun();
  for (let holds = 0; holds < 4; holds++) await run.goOn();
  expect(await run.goOn()).toMatchObject({ status: "completed", result: [0, 10, 20, 30] });
  expect(run.guests).toEqual({ opened: 1, closed: 1 });
});

test("a holder that is interrupted after it has let go leaves the kept program alone", async () => {
  await using run = await pausingRun();
  for (let holds = 0; holds < 4; holds++) await run.goOn().then(run.interrupt);
  expect(await run.goOn()).toMatchObject({ status: "completed", result: [0, 10, 20, 30] });
  expect(run.guests).toEqual({ opened: 1, closed: 1 });
});

test("a kept run catches up with what another executor did meanwhile, and sends nothing twice", async () => {
  await using run = await pausingRun();
  const other = new SuspendedRuns({ journals: run.engine.journals, executor: { slots: 1 } });
  for (const executor of [undefined, other, other, undefined]) await run.goOn(executor);
  expect(await run.goOn(other)).toMatchObject({ status: "completed", result: [0, 10, 20, 30] });
  expect(run.sent).toEqual([0, 1, 2, 3]);
  expect(run.guests.opened).toBe(2);
});

test.each([
  ["its tenant erases something", (suspended, { tenant }) => suspended.forget(tenant)],
  ["the slots fill", (suspended) => suspended.makeRoom(64)],
])("a kept run is dropped when %s, and then resumes from its journal", async (_when, drop) => {
  await using run = await pausingRun();
  await run.goOn();
  run.engine.suspended.forget("another");
  run.engine.suspended.makeRoom(63);
  expect(run.guests).toEqual({ opened: 1, closed: 0 });
  drop(run.engine.suspended, run.ref);
  expect(run.guests).toEqual({ opened: 1, closed: 1 });
  for (let holds = 0; holds < 3; holds++) await run.goOn();
  expect(await run.goOn()).toMatchObject({ result: [0, 10, 20, 30] });
});

test("only the latest runs are kept, none that is too large, and none for long", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  using _timers = { [Symbol.dispose]: () => vi.useRealTimers() };
  using _clock = vi.spyOn(performance, "now").mockImplementation(() => Date.now());
  const suspended = new SuspendedRuns({ journals: undefined, executor: { slots: 64 } });
  const closed = [];
  const keep = (run, bytes) =>
    suspended.keep({
      journal: { ref: { tenant: "a", run }, head: { bytes } },
      program: { close: () => closed.push(run) },
    });
  for (let run = 0; run < 9; run++) keep(run, 1000);
  keep("large", 17 * 1024 * 1024);
  expect(closed).toEqual([0, "large"]);
  await vi.advanceTimersByTimeAsync(31_000);
  expect(closed).toHaveLength(10);
});
