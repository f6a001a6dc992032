import { setTimeout as sleep } from "node:timers/promises";
import { predictionQueries } from "@reprise/contracts";
import { until } from "@reprise/testing";
import fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { Speculator } from "../../../services/executor/src/speculation/speculator.ts";
import { sharedLab, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";
import { issueKey } from "../../support/tenants.ts";

const ON = { options: { speculation: true } };
const STALE_OK = { staleOkMs: 60_000 };

/** The test plays the learner. */
let foresee = () => undefined;
let questions = [];

const lab = await sharedLab();
const server = { url: lab.url };
const system = await sharedSystem({
  lab,
  config: {
    mcpServers: {
      lab: server,
      gated: server,
      denied: server,
      ruled: server,
      session: { ...server, stateful: true },
    },
    permissions: {
      lab: {
        approvalMode: "auto",
        tools: { get: STALE_OK, fail: STALE_OK, set: STALE_OK, page: { staleOkMs: 50 } },
      },
      gated: { approvalMode: "hil", tools: { get: STALE_OK, set: STALE_OK } },
      denied: { approvalMode: "deny", tools: { get: STALE_OK } },
      ruled: {
        approvalMode: "auto",
        tools: { get: { ...STALE_OK, rules: [{ when: "has(args.unasked)", approvalMode: "hil" }] } },
      },
      session: { approvalMode: "auto", tools: { get: STALE_OK } },
    },
  },
});
await system.context.bus.signals.respond(predictionQueries.predict.name, async (payload) => {
  const { calls } = JSON.parse(payload);
  questions.push(calls);
  const best = foresee(calls);
  return JSON.stringify({
    kind: "reply",
    reply: { predictions: best ? [{ confidence: 0.8, ...best }] : [] },
  });
});

const report = () => system.client.request("GET", "/v1/speculation");
const get = (key) => ({ tool: "lab:get", args: { key } });
const callsTo = (tool) => lab.calls.filter((call) => call.tool === tool).map(({ args }) => args);

/** A new executor has no parked read, session or back-off. */
async function startAfresh() {
  await system.restart();
  lab.reset();
  questions = [];
}

async function sourcesOf(run) {
  const { events } = await system.client.events(run.id);
  return events.filter(({ type }) => type === "call.settled").map(({ from }) => from ?? "server");
}

describe("speculation", () => {
  let before;
  const untilCounted = (field, count) => until(async () => (await report())[field] - before[field] === count);
  const first = async () =>
    expect(await system.run(`return mcp.lab.echo({ value: "a" })`, ON)).toMatchObject({
      result: { value: "a" },
    });

  beforeEach(async () => {
    await startAfresh();
    foresee = (calls) => (calls.at(-1).tool === "lab:echo" ? get(calls.at(-1).result.value) : undefined);
    before = await report();
  });

  it("fetches between an agent's runs, serves the read once, and reports it", async () => {
    await first();
    await until(() => callsTo("get").length === 1);
    const run = await system.run(
      `return [await mcp.lab.get({ key: "a" }), await mcp.lab.get({ key: "a" })]`,
      ON,
    );
    expect(run.result).toEqual([{ value: null }, { value: null }]);
    expect((await sourcesOf(run)).filter((from) => from === "speculation")).toHaveLength(1);
    expect(callsTo("get")).toHaveLength(2);
    expect(await system.client.replay(run.id)).toMatchObject({ matches: true });
    await untilCounted("hits", 1);
    expect(await report()).toMatchObject({ fetched: before.fetched + 1, wasted: before.wasted, hitRate: 1 });
  });

  it("fetches while a run waits for a decision", async () => {
    const code = `await mcp.lab.echo({ value: "a" }); return mcp.lab.get({ key: await ask.human({ question: "Key?" }) })`;
    const { id, pending } = await system.run(code, ON);
    await until(() => callsTo("get").length === 1);
    const run = await system.client.decide(id, pending[0].id, { action: "answer", value: "a" }, WAIT);
    expect(await sourcesOf(run)).toContain("speculation");
    expect(callsTo("get")).toHaveLength(1);
  });

  it("is off unless asked for, and serves no other agent", async () => {
    await system.run(`return mcp.lab.echo({ value: "off" })`);
    await first();
    await until(() => callsTo("get").length === 1);
    expect(questions.flat().map(({ args }) => args)).not.toContainEqual({ value: "off" });

    const code = `return mcp.lab.get({ key: "a" })`;
    const { client: other } = await issueKey(system.client, "agent");
    expect(await sourcesOf(await other.submit({ code, ...ON }, WAIT))).toEqual(["server"]);
    expect(await sourcesOf(await system.run(code))).toEqual(["server"]);
    expect(await sourcesOf(await system.run(code, ON))).toEqual(["speculation"]);
  });

  it("discards a read at any write, even one by a run that does not speculate", async () => {
    await first();
    await until(() => callsTo("get").length === 1);
    await system.run(`await mcp.lab.set({ key: "a", value: 1 })`);
    expect((await system.run(`return mcp.lab.get({ key: "a" })`, ON)).result).toEqual({ value: 1 });
    await untilCounted("wasted", 1);
  });

  it("discards a read when another executor writes", async () => {
    await first();
    await until(() => callsTo("get").length === 1);
    const elsewhere = await Speculator.start(system.context);
    await elsewhere.invalidate("default");
    await elsewhere.stop();
    await untilCounted("wasted", 1);
  });

  it("discards a read that has grown too old", async () => {
    foresee = () => ({ tool: "lab:page", args: {} });
    await first();
    await untilCounted("wasted", 1);
    expect(await sourcesOf(await system.run(`return mcp.lab.page({})`, ON))).toEqual(["server"]);
  });

  it("follows a chain for as long as it stays confident as a whole", async () => {
    foresee = (calls) => ({ ...get(calls.length), confidence: 0.85 });
    await first();
    await until(() => questions.length === 3);
    expect(callsTo("get")).toEqual([{ key: 1 }, { key: 2 }]);
  });

  it("backs off when it does not pay", async () => {
    foresee = (calls) => ({ tool: "lab:fail", args: { message: calls.length } });
    for (let count = 1; count <= 10; count += 1) {
      await first();
      await untilCounted("wasted", count);
    }
    expect((await report()).pausedUntil).toBeGreaterThan(Date.now());
    await first();
    await first();
    expect(questions).toHaveLength(10);
  });
});

it("never calls a write or a gated tool, and never changes an outcome", { timeout: 240_000 }, async () => {
  const key = fc.constantFrom("a", "b");
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.record({ tool: fc.constant("lab:get"), key }) },
    { weight: 2, arbitrary: fc.record({ tool: fc.constant("lab:set"), key, value: fc.nat(9) }) },
    fc.record({ tool: fc.constantFrom("gated:get", "gated:set"), key, value: fc.nat(9) }),
    fc.record({ tool: fc.constant("ask") }),
  );
  // The learner is as sure of what must never be fetched as of what may be. Such calls carry a mark.
  const forbidden = [
    "lab:set",
    "lab:delete",
    "lab:echo",
    "gated:get",
    "gated:set",
    "denied:get",
    "ruled:get",
    "session:get",
  ];
  const guess = fc.oneof(
    key.map(get),
    fc.constantFrom(...forbidden).map((tool) => ({ tool, args: { key: "a", value: -1, unasked: true } })),
  );
  const scripts = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 5 });
  const lineOf = ({ tool, ...args }) =>
    tool === "ask"
      ? `await ask.agent({ question: "Go on?" })`
      : `await mcp.${tool.replace(":", ".")}(${JSON.stringify(args)})`;
  const { hits, wasted } = await report();

  const property = fc.asyncProperty(
    scripts,
    fc.array(guess, { minLength: 8, maxLength: 8 }),
    async (runs, guesses) => {
      await startAfresh();
      foresee = () => guesses[questions.length % guesses.length];
      const store = new Map();
      const plainly = ({ tool, key: name, value }) => {
        if (tool === "ask") return "yes";
        if (tool.endsWith("get")) return { value: store.get(name) ?? null };
        store.set(name, value);
        return { ok: true };
      };
      for (const steps of runs) {
        let run = await system.run(`return [${steps.map(lineOf).join(", ")}]`, ON);
        for (;;) {
          // Gives speculation room to act. The property must hold whether or not it has.
          await sleep(15);
          const [decision] = run.pending;
          if (!decision) break;
          const answer =
            decision.kind === "question" ? { action: "answer", value: "yes" } : { action: "approve" };
          run = await system.client.decide(run.id, decision.id, answer, WAIT);
        }
        expect(run.result).toEqual(steps.map(plainly));
      }
      const writes = runs.flat().filter(({ tool }) => tool.endsWith("set"));
      expect(lab.writes.map(({ args }) => args)).toEqual(
        writes.map(({ key: name, value }) => ({ key: name, value })),
      );
      expect(lab.calls.filter(({ args }) => args.unasked)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 12, endOnFailure: true });

  // It had something to prove: reads were both served and discarded.
  await system.restart();
  expect((await report()).hits).toBeGreaterThan(hits);
  expect((await report()).wasted).toBeGreaterThan(wasted);
});
