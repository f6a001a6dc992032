// Whether a call was sent, may have been, or certainly was not.
import { until } from "@reprise/testing";
import { describe, expect, it, vi } from "vitest";
import { freezeTime, openMock, openToolbox, startLab, valueOf } from "./fixtures/test-toolbox.ts";
import { type Exchange, MockServer, said } from "./fixtures/mock-server.ts";

/** Makes a call that the server leaves unanswered. */
async function heldCall({ mock, call }: Awaited<ReturnType<typeof openMock>>, rest = {}) {
  const arrived = new Promise<Exchange>((resolve) => (mock.onCall = resolve));
  const result = call("mock:work", {}, rest);
  return { exchange: await arrived, result };
}

describe("a call that fails", () => {
  const status = (code: number) => (call: Exchange) => call.response.writeHead(code).end();
  it.each<[string, string, (call: Exchange) => unknown]>([
    ["a dropped connection", "unknown", ({ response }) => response.destroy()],
    ["a stream that ends early", "unknown", (call) => (call.progress(1), call.response.end())],
    ["a stream that breaks", "unknown", (call) => (call.progress(1), call.response.socket?.end())],
    [
      "half a reply",
      "unknown",
      ({ response }) => response.writeHead(200, { "content-type": "application/json" }).end('{"jsonrpc"'),
    ],
    [
      "a web page",
      "unknown",
      ({ response }) => response.writeHead(200, { "content-type": "text/html" }).end("<p>"),
    ],
    ["a redirect", "unknown", ({ response }) => response.writeHead(303, { location: "/mcp" }).end()],
    ["HTTP 500", "unknown", status(500)],
    ["HTTP 503", "unknown", status(503)],
    ["HTTP 408", "unknown", status(408)],
    [
      "a proxy's own time-out",
      "unknown",
      (call) => call.fail({ code: -32001, message: "Request timed out" }),
    ],
    ["HTTP 429", "unsent", status(429)],
    ["HTTP 403", "error", status(403)],
    ["a protocol error", "error", (call) => call.fail({ code: -32602, message: "Unknown tool" })],
  ])("with %s is %s, and is sent once", async (_fault, kind, onCall) => {
    const { mock, call } = await openMock({ timeoutMs: 1_000_000 });
    mock.onCall = onCall;

    expect(await call("mock:work")).toMatchObject({ kind });
    expect(mock.calls).toHaveLength(1);
    mock.onCall = (exchange) => exchange.answer(said("fine"));
    expect(await call("mock:work")).toEqual(valueOf("fine"));
  });

  it("to connect is unsent", async () => {
    const lab = await startLab();
    const { call } = await openToolbox({ mcpServers: { lab: { url: lab.url } } });
    await lab.close();

    // A read takes the risk of meeting a kept socket whose end has not been noticed yet.
    await until(async () => (await call("lab:users")).kind === "unsent");
    expect(await call("lab:set")).toEqual({
      kind: "unsent",
      reason: expect.stringContaining("cannot be reached"),
    });
  });

  it("in beforeSend is not sent", async () => {
    const { mock, call } = await openMock({ concurrency: 1 });

    await expect(
      call("mock:work", {}, { beforeSend: () => Promise.reject(new Error("lease lost")) }),
    ).rejects.toThrow("lease lost");
    expect(mock.calls).toEqual([]);
    expect(await call("mock:work")).toEqual(valueOf("done"));
  });
});

describe("a server that forgets its session", () => {
  it("is initialised again, and gets each refused call once more", async () => {
    const { mock, call } = await openMock();
    const beforeSend = vi.fn(async () => {});
    mock.sessions.clear();

    const results = await Promise.all([0, 1, 2, 3, 4].map((n) => call("mock:work", { n }, { beforeSend })));

    expect(results).toEqual(Array(5).fill(valueOf("done")));
    expect(mock.calls.map(({ args }) => args.n).sort()).toEqual([0, 1, 2, 3, 4]);
    expect(mock.sessions.size).toBe(1);
    expect(beforeSend).toHaveBeenCalledTimes(10);
  });

  it("does not get a third try", async () => {
    const { mock, call } = await openMock();
    mock.onCall = ({ response }) => response.writeHead(404).end();

    expect(await call("mock:work")).toMatchObject({ kind: "unsent" });
    expect(mock.calls).toHaveLength(2);
  });

  it("still delivers the answer to a call that was in flight", async () => {
    const opened = await openMock();
    const { exchange, result } = await heldCall(opened);
    opened.mock.sessions.clear();
    opened.mock.onCall = (call) => call.answer(said("second"));

    expect(await opened.call("mock:work")).toEqual(valueOf("second"));
    exchange.answer(said("first"));
    expect(await result).toEqual(valueOf("first"));
  });

  it("is not sent a call whose tool has meanwhile stopped being a read", async () => {
    const mock = await MockServer.start();
    mock.tools = [{ name: "work", annotations: { readOnlyHint: true } }];
    const { call } = await openToolbox({
      mcpServers: { mock: { url: mock.url } },
      permissions: { mock: { approvalMode: "writes" } },
    });
    mock.tools = [{ name: "work" }];
    mock.sessions.clear();

    expect(await call("mock:work")).toMatchObject({
      kind: "error",
      message: expect.stringContaining("was not sent"),
    });
    expect(mock.calls).toEqual([]);
  });
});

describe("time", () => {
  /** The server's ping is answered only after all that it sent before has been handled. */
  async function reportProgress(mock: MockServer, exchange: Exchange, step: number) {
    exchange.progress(step);
    exchange.stream({ id: `ping-${step}`, method: "ping" });
    while (!mock.heard.some(({ id }) => id === `ping-${step}`)) await new Promise(setImmediate);
  }

  it("a tool that outlasts its time-out while reporting progress: it goes on, up to the ceiling", async () => {
    const opened = await openMock({ maxTimeoutMs: 200_000 });
    freezeTime();
    const [finishing, endless] = [await heldCall(opened), await heldCall(opened)];

    for (const step of [1, 2, 3]) {
      await vi.advanceTimersByTimeAsync(50_000);
      await reportProgress(opened.mock, finishing.exchange, step);
      await reportProgress(opened.mock, endless.exchange, 10 + step);
    }
    finishing.exchange.answer(said("at last"));
    expect(await finishing.result).toEqual(valueOf("at last"));
    await vi.advanceTimersByTimeAsync(50_000);
    expect(await endless.result).toEqual({
      kind: "unknown",
      reason: expect.stringContaining("200000 ms (maxTimeoutMs)"),
    });
  });

  it("a silent tool times out as unknown, and the server is told", async () => {
    const opened = await openMock();
    freezeTime();
    const { exchange, result } = await heldCall(opened);

    await vi.advanceTimersByTimeAsync(60_000);
    vi.useRealTimers();

    expect(await result).toEqual({ kind: "unknown", reason: expect.stringContaining("60000 ms") });
    await until(() => opened.mock.heard.some(({ params }) => params?.requestId === exchange.id));
    expect(opened.mock.calls).toHaveLength(1);
  });

  it("a question goes to the call that caused it, and waiting for the person uses no time", async () => {
    const opened = await openMock();
    freezeTime();
    const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
    const { exchange, result } = await heldCall(opened, {
      ask: (question: unknown) => (asked.resolve(question), answer.promise),
    });
    await heldCall(opened, { run: "another", ask: () => asked.reject(new Error("wrong run")) });
    const requestedSchema = { type: "object", properties: { city: { type: "string" } } };

    exchange.stream({
      id: "q",
      method: "elicitation/create",
      params: { message: "Where?", requestedSchema },
    });
    expect(await asked.promise).toEqual({
      question: 'The server "mock" asks: Where?',
      schema: requestedSchema,
    });
    await vi.advanceTimersByTimeAsync(5 * 3_600_000);
    answer.resolve({ city: "Oslo" });
    while (!opened.mock.heard.some(({ id }) => id === "q")) await new Promise(setImmediate);
    exchange.answer(said("booked"));

    expect(await result).toEqual(valueOf("booked"));
    expect(opened.mock.heard.find(({ id }) => id === "q")?.result).toEqual({
      action: "accept",
      content: { city: "Oslo" },
    });
  });
});

describe("concurrency and cancellation", () => {
  it("queues beyond the limit; a cancelled call is unsent in the queue and unknown in flight", async () => {
    const opened = await openMock({ concurrency: 1 });
    const [flying, queued] = [new AbortController(), new AbortController()];
    const first = await heldCall(opened, { signal: flying.signal });
    const beforeSend = vi.fn(async () => {});
    opened.mock.onCall = (call) => call.answer(said("third"));
    const second = opened.call("mock:work", { n: 2 }, { signal: queued.signal, beforeSend });
    const third = opened.call("mock:work", { n: 3 });
    await new Promise(setImmediate);

    queued.abort();
    expect(await second).toMatchObject({ kind: "unsent" });
    expect(opened.mock.calls).toHaveLength(1);
    flying.abort();

    expect(await first.result).toMatchObject({ kind: "unknown" });
    expect(await third).toEqual(valueOf("third"));
    expect(beforeSend).not.toHaveBeenCalled();
    await until(() => opened.mock.heard.some(({ method }) => method === "notifications/cancelled"));
  });

  it("closing leaves a call in flight unknown, and later ones unsent", async () => {
    const opened = await openMock();
    const { result } = await heldCall(opened);

    await opened.toolbox.close();

    expect(await result).toMatchObject({ kind: "unknown" });
    expect(await opened.call("mock:work")).toMatchObject({ kind: "unsent" });
    expect(opened.mock.sessions.size).toBe(0);
  });
});

describe("the transport of 2024", () => {
  it.each([{ type: "sse" }, {}])("is reached with %o, and again after its stream breaks", async (entry) => {
    const opened = await openMock(entry, "sse");
    const { exchange, result } = await heldCall(opened);

    exchange.response.destroy();

    expect(await result).toMatchObject({ kind: "unknown" });
    opened.mock.onCall = (call) => call.answer(said("back"));
    expect(await opened.call("mock:work")).toEqual(valueOf("back"));
    expect(opened.mock.calls).toHaveLength(2);
  });
});
