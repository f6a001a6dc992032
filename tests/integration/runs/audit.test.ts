import { createInterface } from "node:readline";
import { readExport } from "@reprise/client";
import { Journals, Signer } from "@reprise/journal";
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";

const { client, context, lab, run, decide, written } = await sharedSystem();
const journals = new Journals(context.bus);
const append = (server, value) => `await mcp.${server}.append({ key: "k", value: ${value} });`;

const UNREPEATABLE = `
  const order = [];
  await Promise.all([40, 1].map((delayMs) => mcp.lab.echo({ delayMs }).then(() => order.push([delayMs, Date.now()]))));
  await new Promise((resolve) => setTimeout(resolve, 5));
  console.log(Math.random());
  ${append("lab", "crypto.randomUUID()")}
  return [order, new Date()];`;

/** A copy of a run's journal, changed by someone who holds the signing key. */
async function forged(id, change) {
  const { events } = await journals.load({ tenant: "default", run: id });
  const [submitted, ...rest] = events;
  const copy = await journals.open({ ...submitted.submission, run: crypto.randomUUID() });
  await journals.append(copy, rest.flatMap(change), { sign: new Signer(context.secretKey).sign });
  return copy.ref.run;
}

describe("replay", () => {
  test("repeats clock, randomness, timers and the order of results, and calls nothing", async () => {
    const { id, result } = await run(UNREPEATABLE);
    lab.reset();
    expect(await client.replay(id)).toMatchObject({ matches: true, signature: "own", result });
    expect(lab.calls).toEqual([]);
  });

  test.each([`await mcp.lab.fail({ message: "no" });`, `const = ;`, `await new Promise(() => {});`])(
    "matches for a run that failed: %s",
    async (code) => {
      const { id, error } = await run(code);
      expect(await client.replay(id)).toMatchObject({ matches: true, status: "failed", error });
    },
  );

  test("reports the first call that the recorded results do not explain", async () => {
    const { id } = await run(`const { value } = await mcp.lab.echo({ value: 1 }); ${append("lab", "value")}`);
    const isFirstResult = (event) => event.type === "call.settled" && event.call === "1";
    const copy = await forged(id, (event) =>
      isFirstResult(event) ? { ...event, outcome: { kind: "value", value: { value: 2 } } } : event,
    );
    const { matches, difference } = await client.replay(copy);
    const { events } = await client.events(copy);
    expect([matches, events[difference.index].tool]).toEqual([false, "lab:append"]);
  });

  test("reports an outcome that the program does not give", async () => {
    const { id } = await run(`return 1;`);
    const outcome = { status: "completed", result: 2 };
    const copy = await forged(id, (event) =>
      event.type === "run.concluded" ? { ...event, outcome } : event,
    );
    expect(await client.replay(copy)).toMatchObject({ matches: false, result: 1 });
  });

  test("shows the state at any entry", async () => {
    const done = await decide(await run(append("gated", 1)), { action: "approve" });
    const index = (await client.events(done.id)).events.findIndex(({ type }) => type === "run.waiting");
    expect(await client.replay(done.id, { until: index })).toMatchObject({
      status: "waiting",
      state: { decisions: [{ status: "open" }] },
    });
  });

  test("an export replays on an installation with no servers", async () => {
    const { id, result } = await run(UNREPEATABLE);
    const [exported] = await Array.fromAsync(readExport(createInterface(await client.exportRun(id))));
    await using elsewhere = await startSystem({ config: { mcpServers: {}, permissions: {} } });
    expect(await elsewhere.client.replayExported(exported)).toMatchObject({ matches: true, result });
    const altered = {
      ...exported,
      batches: exported.batches.map((text) => text.replace("lab:append", "lab:delete")),
    };
    expect((await elsewhere.client.replayExported(altered)).difference.message).toMatch(/altered/);
  });
});

test("a run whose program no longer asks for what its journal says fails with nothing sent", async () => {
  const waiting = await run(
    `const { value } = await mcp.lab.echo({ value: 1 }); ${append("gated", "value")}`,
  );
  const copy = await forged(waiting.id, (event) => {
    if (event.type === "run.claimed") return [];
    return event.type === "call.settled"
      ? { ...event, outcome: { kind: "value", value: { value: 2 } } }
      : event;
  });
  const failed = await decide({ ...waiting, id: copy }, { action: "approve" });
  expect([failed.error.name, lab.writes]).toEqual(["DivergenceError", []]);
});

describe("a fork", () => {
  const ASKS = `${append("lab", `"before"`)} const answer = await ask.human({ question: "?" }); ${append("lab", "answer")}`;
  const fork = (original, body, by = client) =>
    by.fork(original.id, { decision: original.pending[0].id, ...body }, WAIT);

  test("reuses what came before the decision, and lists the later writes that stay made", async () => {
    const original = await run(ASKS);
    await decide(original, { action: "answer", value: "a" });
    const forked = await fork(original, { action: "answer", value: "b" });
    expect(forked.forkOf).toMatchObject({ run: original.id, laterWrites: [{ args: { value: "a" } }] });
    expect([written(), (await client.replay(forked.id)).matches]).toEqual([["before", "a", "b"], true]);
  });

  test("is refused for an open decision, and to an agent for a person's", async () => {
    const original = await run(ASKS);
    await expect(fork(original, { action: "answer", value: "b" })).rejects.toThrow(/still open/);
    await decide(original, { action: "answer", value: "a" });
    await expect(
      fork(original, { action: "answer", value: "b" }, client.withRole("agent")),
    ).rejects.toMatchObject({ code: "forbidden" });
  });

  test("inherits no grant", async () => {
    const gated = await run(
      `${append("gated", 1)} const answer = await ask.agent({ question: "?" }); ${append("gated", "answer")}`,
    );
    const asking = await decide(gated, { action: "approve", grant: 5 });
    await decide(asking, { action: "answer", value: "a" });
    const forked = await fork(asking, { action: "answer", value: "b" }, client.withRole("agent"));
    expect([forked.pending[0].kind, written()]).toEqual(["approval", [1, "a"]]);
  });

  test("does not repeat a write that was in flight at the decision", async () => {
    const release = lab.hold("append");
    const { id } = await client.submit({
      code: `return Promise.all([mcp.lab.append({ key: "k", value: 1 }), ask.human({ question: "?" })]);`,
    });
    // The write can reach its server before the question is open.
    await until(async () => lab.writes.length === 1 && (await client.run(id)).pending.length === 1);
    const original = await client.run(id);
    await client.decide(id, original.pending[0].id, { action: "answer", value: "a" });
    release();
    await client.run(id, WAIT);
    expect([(await fork(original, { action: "answer", value: "b" })).result, written()]).toEqual([
      [{ length: 1 }, "b"],
      [1],
    ]);
  });
});
