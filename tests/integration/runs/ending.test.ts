// What becomes of a run's writes and undos when it is aborted, or fails, at an awkward moment.
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const { client, lab, run, steer, ended, untilEvent, written } = await sharedSystem();
const undo = { tool: "lab:append", args: { key: "k", value: "undone" } };
const book = { key: "k", value: "booked" };
const BOOK = `await mcp.lab.set(${JSON.stringify(book)}); compensate(${JSON.stringify(undo)});`;
const LATER = `await mcp.lab.append({ key: "k", value: "later" });`;

async function heldInWrite(request) {
  const release = lab.hold("set");
  const { id } = await client.submit(request);
  await until(() => lab.writes.length > 0);
  return { id, release };
}

describe("a write whose result the program never had is still undone", () => {
  const tasks = [
    { id: "book", tool: "lab:set", args: book, undo },
    { id: "later", tool: "lab:append", args: { key: "k", value: "later" }, dependsOn: ["book"], undo },
  ];

  test.each([{ code: BOOK + LATER }, { tasks }])("when it was in flight at an abort: %#", async (request) => {
    const { id, release } = await heldInWrite(request);
    await client.command(id, { type: "abort" });
    release();
    expect([(await ended(id)).status, written()]).toEqual(["aborted", ["booked", "undone"]]);
    expect((await client.replay(id)).matches).toBe(true);
  });

  test("when it landed during a pause", async () => {
    const { id, release } = await heldInWrite({ code: BOOK + LATER });
    await client.command(id, { type: "pause" });
    release();
    await untilEvent(id, "run.released");
    await steer({ id }, { type: "abort" });
    expect(written()).toEqual(["booked", "undone"]);
  });

  test("when a call beside it failed", async () => {
    const code = `await Promise.all([(async () => { ${BOOK} ${LATER} })(), mcp.lab.fail({ message: "no" })]);`;
    const { id, release } = await heldInWrite({ code });
    await untilEvent(id, "run.concluded");
    release();
    expect([(await ended(id)).error.message, written()]).toEqual(["no", ["booked", "undone"]]);
    expect((await client.replay(id)).matches).toBe(true);
  });
});

test("a fork that fails runs none of the original's undos", async () => {
  const original = await run(`${BOOK} await ask.human({ question: "?" });`);
  const decision = original.pending[0].id;
  await client.decide(original.id, decision, { action: "answer", value: "yes" }, WAIT);
  const fork = await client.fork(original.id, { decision, action: "reject" }, WAIT);
  expect([fork.status, written()]).toEqual(["failed", ["booked"]]);
});

test("a fork does not inherit the original's pause", async () => {
  const original = await run(`return ask.human({ question: "?" });`);
  const decision = original.pending[0].id;
  await steer(original, { type: "pause" });
  await client.decide(original.id, decision, { action: "answer", value: "a" }, WAIT);
  const fork = await client.fork(original.id, { decision, action: "answer", value: "b" }, WAIT);
  expect(fork.result).toBe("b");
});

test("an interval that is running at the return does not keep the run going", async () => {
  const { id, status } = await run(`
    const beat = () => mcp.lab.append({ key: "k", value: "beat" });
    await new Promise((done) => setInterval(() => done(beat()), 300));
    setInterval(beat, 1);`);
  expect([status, (await client.replay(id)).matches]).toEqual(["completed", true]);
  expect(written()).toContain("beat");
});
