// The test writes the journals itself, so that it decides what happens when.
import { createInterface } from "node:readline";
import { readExport } from "@reprise/client";
import { until } from "@reprise/testing";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { asking, ENDING, toolOf } from "../fixtures/samples.ts";
import { startTestGateway } from "../fixtures/test-gateway.ts";

const WAIT = { waitMs: 60_000 };

let api;
beforeEach(async () => void (api = await startTestGateway({ config: { limits: { cpuMs: 1000 } } })));
afterEach(async () => {
  vi.useRealTimers();
  await api.stop();
});

const load = (run) => api.journals.load({ tenant: "default", run });
const submit = async (rest?) => (await api.client.submit({ code: "return 42;", ...rest })).id;
const untilRequests = (count) => until(() => api.gateway.activeRequests() === count);

async function append(run, ...events) {
  await api.journals.append(
    await load(run),
    events.map((event) => ({ at: Date.now(), ...event })),
  );
}

const waitingFor = (id, rest?) => [asking(id, rest), { type: "run.waiting" }];

test("a run can be read as soon as its id is known, and can lower a limit but not raise it", async () => {
  const id = await submit({ options: { cpuMs: 5000, memoryMb: 16 } });
  expect(await api.client.run(id)).toMatchObject({ id, status: "running", logs: [], pending: [] });
  expect((await load(id)).state.submission.limits).toMatchObject({ cpuMs: 1000, memoryMb: 16 });
});

describe("an idempotency key", () => {
  const send = (body, idempotencyKey = "key") => api.client.submit(body, { idempotencyKey });

  test("makes one run of equal requests, however they are spelt", async () => {
    const first = await send({ code: "1", args: { a: 1, b: 2 } });
    expect((await send({ args: { b: 2, a: 1 }, code: "1", options: { fusion: "full" } })).id).toBe(first.id);
    const quoted = await api.send("POST", "/v1/runs", {
      body: { code: "1", args: { a: 1, b: 2 } },
      headers: { "idempotency-key": '"key"' },
    });
    expect(quoted.body.id).toBe(first.id);
    expect((await send({ code: "1" }, "clé\n%")).id).not.toBe(first.id);
  });

  test("lets one of several different requests win, and that one is what is handed off", async () => {
    const replies = await Promise.allSettled([0, 1, 2, 3, 4, 5].map((index) => send({ code: `${index}` })));
    const winner = replies.findIndex(({ status }) => status === "fulfilled");
    expect(replies.filter(({ reason }) => reason?.code === "idempotency_conflict")).toHaveLength(5);
    const handedOff = [];
    const stop = await api.context.bus.queues.consume(
      "code.submitted",
      { concurrency: 1 },
      async ({ payload }) => {
        handedOff.push(JSON.parse(payload).message.submission.source.code);
      },
    );
    await send({ code: "last" }, "another key");
    await until(() => handedOff.includes("last"));
    await stop();
    expect(handedOff).toEqual([`${winner}`, "last"]);
    expect((await load(replies[winner].value.id)).state.submission.source.code).toBe(`${winner}`);
  });
});

describe("wait", () => {
  test("ends with the run, or when the time is up", async () => {
    const id = await submit();
    expect((await api.client.run(id, { waitMs: 1 })).status).toBe("running");
    const waited = api.client.run(id, WAIT);
    await append(id, ...ENDING);
    expect((await waited).result).toBe(42);
  });

  test("can look past one decision, or past all", async () => {
    const id = await submit();
    await append(id, ...waitingFor("d1"));
    expect((await api.client.run(id, WAIT)).status).toBe("waiting");
    const past = api.client.run(id, { ...WAIT, past: "d1" });
    const ended = api.client.run(id, { ...WAIT, until: "ended" });
    await untilRequests(2);
    await append(id, { type: "decision.withdrawn", decision: "d1", reason: "" }, ...waitingFor("d2"));
    expect((await past).pending[0].id).toBe("d2");
    await append(id, ...ENDING);
    expect((await ended).status).toBe("completed");
  });

  test("is given up when the caller goes away, and answered when the gateway stops", async () => {
    const id = await submit();
    const leaving = new AbortController();
    const left = api.client.run(id, { ...WAIT, signal: leaving.signal }).catch(({ name }) => name);
    const stayed = api.client.run(id, WAIT);
    await untilRequests(2);
    leaving.abort();
    expect(await left).toBe("AbortError");
    await untilRequests(1);
    await api.gateway.stop();
    expect((await stayed).status).toBe("running");
  });
});

test("a pending approval says when its tool has changed or gone", async () => {
  await api.list({ name: "files", tools: [{ ...toolOf("a", "", "ask"), effect: "write", digest: "new" }] });
  const id = await submit();
  const calling = (name, toolDigest) => ({
    kind: "approval",
    calls: [{ id: "c", tool: name, args: {}, toolDigest }],
  });
  await append(
    id,
    ...waitingFor("d1", calling("files:a", "new")),
    ...waitingFor("d2", calling("files:a", "old")),
    ...waitingFor("d3", calling("files:b", "old")),
  );
  expect((await api.client.run(id)).pending.map(({ reason }) => reason)).toEqual([
    undefined,
    "files:a has changed since the program called it.",
    "files:b has been removed since the program called it.",
  ]);
});

describe("events", () => {
  const logged = (line) => ({ type: "log.written", lines: [line] });
  const sse = (id, headers) =>
    api.send("GET", `/v1/runs/${id}/events`, { headers: { accept: "text/event-stream", ...headers } });

  test("come in pages", async () => {
    const id = await submit();
    await append(id, logged("a"), logged("b"));
    const first = await api.client.events(id, { limit: 2 });
    const second = await api.client.events(id, { limit: 2, after: first.next });
    expect([first, second].map(({ events, next }) => [events.map(({ index }) => index), next])).toEqual([
      [[0, 1], 1],
      [[2], undefined],
    ]);
  });

  test("stream as they happen, with text that stays text, until the run ends", async () => {
    const id = await submit();
    const line = "陈\n\nevent: run.ended\r\ndata: {}";
    const replies = { "run.submitted": [logged(line)], "log.written": ENDING };
    const seen = [];
    for await (const event of api.client.follow(id)) {
      seen.push(event.lines?.[0] ?? event.type);
      if (replies[event.type]) await append(id, ...replies[event.type]);
    }
    expect(seen).toEqual(["run.submitted", line, "run.concluded", "run.ended"]);
  });

  test("resume from Last-Event-ID, and tell a client that has them all to stop", async () => {
    const id = await submit();
    await append(id, ...ENDING);
    expect((await sse(id, { "last-event-id": "1" })).body).toMatch(
      /^id: 2\nevent: run.ended\ndata: \{"index":2,.*\}\n\n$/,
    );
    expect((await sse(id, { "last-event-id": "2" })).status).toBe(204);
  });

  test("stop when the client leaves", async () => {
    for await (const event of api.client.follow(await submit())) if (event.index === 0) break;
    await untilRequests(0);
  });
});

test("runs are listed newest first, in pages and by status", async () => {
  const ids = [await submit(), await submit(), await submit()];
  await append(ids[1], ...ENDING);
  const idsOf = ({ runs }) => runs.map(({ id }) => id);
  const first = await api.client.runs({ limit: 2 });
  expect([...idsOf(first), ...idsOf(await api.client.runs({ cursor: first.next }))]).toEqual(
    ids.toReversed(),
  );
  expect(idsOf(await api.client.runs({ status: "completed" }))).toEqual([ids[1]]);
});

test("an export holds the runs of its period, oldest first, exactly as they are stored", async () => {
  const ids = [];
  for (const now of [
    "2026-01-31T23:59:59Z",
    "2026-02-01T00:00:00Z",
    "2026-02-28T12:00:00Z",
    "2026-03-01T00:00:00Z",
  ]) {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(now) });
    ids.push(await submit({ intent: "a line\u2028and another" }));
    vi.useRealTimers();
  }
  const input = await api.client.exportRuns({ from: "2026-02-01", to: "2026-03-01T01:00:00+01:00" });
  const runs = await Array.fromAsync(readExport(createInterface({ input })));
  expect(runs.map(({ run }) => run)).toEqual(ids.slice(1, 3));
  expect(runs[0].batches).toEqual(await api.journals.batches({ tenant: "default", run: ids[1] }));
});
