// The test writes the journals itself, so that it decides what happens when.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { aPlan, aSubmission, requested, until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { asking, ENDING } from "../fixtures/samples.ts";
import { OPERATOR_KEY, startTestGateway } from "../fixtures/test-gateway.ts";

let api;
let clock = 0;
beforeEach(async () => void (api = await startTestGateway()));
afterEach(() => api.stop());

const timed = (events) => events.map((event) => ({ at: (clock += 1), ...event }));
const begin = (run, rest = {}) => api.journals.open(aSubmission({ run, ...rest }));
const append = (journal, ...events) => api.journals.append(journal, timed(events));
const closing = (decision) => ({ type: "decision.withdrawn", decision, reason: "" });

async function listed(query = "", key = OPERATOR_KEY) {
  const { body } = await api.send("GET", `/v1/decisions${query}`, { key });
  return body.decisions.map(({ run, decision }) => `${run} ${decision.id}`);
}

test("the inbox has the open decisions of waiting and running runs, oldest first", async () => {
  const [a, b] = [await begin("a"), await begin("b")];
  await append(b, asking("d1"), { type: "run.waiting" });
  await append(a, asking("d1"), asking("d2", { expiresAt: 1 }));
  expect(await listed()).toEqual(["b d1", "a d1"]);
  expect((await api.send("GET", "/v1/decisions?limit=1")).body).toMatchObject({
    decisions: [{ run: "b" }],
    total: 2,
  });
  expect(await listed("?run=b")).toEqual(["b d1"]);
  expect(await listed("", await api.keyFor("other", "admin"))).toEqual([]);

  await append(b, closing("d1"));
  expect(await listed()).toEqual(["a d1"]);
  await append(b, asking("d2"));
  await append(a, ...ENDING);
  expect(await listed()).toEqual(["b d2"]);
});

test("a decision is listed once it is journalled, though the inbox saw its index entry before that", async () => {
  const journal = await begin("a");
  const entry = { format: 1, run: "a", decisions: ["d1"], expiresAt: Date.now() + 600_000 };
  const { streams } = api.context.bus;
  await streams.append({ topic: "history.decisions", tenant: "default" }, JSON.stringify(entry));
  expect(await listed()).toEqual([]);

  const append = (subject, ...rest) =>
    subject.topic === "run.journal" ? streams.append(subject, ...rest) : undefined;
  const unindexed = new api.journals.constructor({ signals: api.context.bus.signals, streams: { append } });
  await unindexed.append(journal, timed([asking("d1")]));
  expect(await listed()).toEqual(["a d1"]);
});

test("a long inbox reads only the journals at its head, and still counts what closes behind them", async () => {
  const journals = await Promise.all(
    Array.from({ length: 400 }, (_, index) =>
      api.journals.open(aSubmission({ run: `r${index}` }), ...timed([asking("d1")])),
    ),
  );
  const inbox = async () => (await api.send("GET", "/v1/decisions?limit=1")).body;
  using last = vi.spyOn(api.context.bus.streams, "last");
  expect(await inbox()).toMatchObject({ decisions: [{ run: "r0" }], total: 400 });
  expect(last.mock.calls.length).toBeLessThan(200);

  await Promise.all([append(journals[0], closing("d1")), append(journals[399], closing("d1"))]);
  await until(async () => (await inbox()).total === 398);
  expect(await inbox()).toMatchObject({ decisions: [{ run: "r1" }] });
});

test("a run that begins with an open decision, as a fork can, is listed", async () => {
  await api.journals.open(aSubmission({ run: "fork" }), ...timed([asking("d1")]));
  expect(await listed()).toEqual(["fork d1"]);
});

test("a call comes with the source around its line", async () => {
  const plan = { ...aPlan(), program: { kind: "code", code: `1\r\n2\n3\u20284\n${"x".repeat(500)}\n6\n7` } };
  const calls = [{ id: "c1", tool: "lab:set", args: {}, line: 4 }];
  const events = [
    { type: "run.planned", plan, runtime: 1 },
    requested("c1"),
    asking("d1", { kind: "approval", calls }),
  ];
  await append(await begin("a"), ...events);
  expect((await api.send("GET", "/v1/decisions")).body.decisions[0].sites).toEqual([
    { call: "c1", excerpt: { firstLine: 2, lines: ["2", "3", "4", `${"x".repeat(400)}…`, "6"] } },
  ]);
});

test("the activity stream tells of its own tenant's statuses and decisions, and of nothing else", async () => {
  const leave = new AbortController();
  const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
  const response = await fetch(`${api.gateway.url}/v1/activity`, { headers, signal: leave.signal });
  const input = Readable.fromWeb(response.body);
  const lines = createInterface({ input })
    .on("error", () => {})
    [Symbol.asyncIterator]();
  const next = async () => {
    const { value } = await lines.next();
    return value.startsWith("data: ") ? JSON.parse(value.slice("data: ".length)) : next();
  };
  expect(await next()).toEqual({});

  await begin("theirs", { tenant: "other" });
  const journal = await begin("a");
  expect(await next()).toEqual({ run: "a", status: "running", decisionsChanged: false });
  await append(journal, { type: "log.written", lines: ["hello"] });
  await append(journal, asking("d1"), { type: "run.waiting" });
  expect(await next()).toEqual({ run: "a", status: "waiting", decisionsChanged: true });
  leave.abort();
});

test("runs are found by their intent or the start of their id", async () => {
  await begin("abc", { intent: "Pay the Invoice" });
  await begin("xab");
  const found = async (search) =>
    (await api.send("GET", `/v1/runs?search=${search}`)).body.runs.map(({ id }) => id);
  expect(await found("invoice")).toEqual(["abc"]);
  expect(await found("XA")).toEqual(["xab"]);
  expect(await found("bc")).toEqual([]);
});
