// A server that is busy, or wants a wider scope.
import { until } from "@reprise/testing";
import { describe, expect, it } from "vitest";
import { Abandoned, callWithRetries } from "../calls/retry.ts";
import { openMock, openOn, REQUEST, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said } from "./fixtures/mock-server.ts";

/** Refuses the first `count` calls. */
async function refusing(transport: "http" | "sse", status: number, headers: object, count = 1, entry = {}) {
  const { mock, ...opened } = await openMock(entry, transport);
  const tries: number[] = [];
  mock.intercept = (_request, response, body) =>
    body.includes("tools/call") &&
    tries.push(performance.now()) <= count &&
    !!response.writeHead(status, headers).end();
  return { mock, tries, ...opened };
}

describe.each(["http", "sse"] as const)("over %s", (transport) => {
  it("429: any call is made again once the pause is over", async () => {
    const { toolbox, tries } = await refusing(transport, 429, { "retry-after": "0.3" });

    expect(await callWithRetries(toolbox, REQUEST, "write")).toEqual(valueOf("done"));
    expect(tries).toHaveLength(2);
    expect(tries[1]! - tries[0]!).toBeGreaterThanOrEqual(300);
  });

  it("503 with Retry-After: a write is in doubt, and a read is made again", async () => {
    const { toolbox, tries } = await refusing(transport, 503, { "retry-after": "0.05" }, 6);

    expect(await callWithRetries(toolbox, REQUEST, "write")).toMatchObject({ kind: "unknown" });
    expect(tries).toHaveLength(1);
    expect(await callWithRetries(toolbox, REQUEST, "read")).toEqual(valueOf("done"));
  });

  it("403 insufficient_scope names the scope and what to do", async () => {
    const challenge = { "www-authenticate": 'Bearer error="insufficient_scope", scope="files:write"' };
    const signedIn = await refusing(transport, 403, challenge);
    const keyed = await refusing(transport, 403, challenge, 1, { headers: { Authorization: "Bearer k" } });

    expect([await signedIn.call("mock:work"), await keyed.call("mock:work")]).toEqual([
      { kind: "error", message: expect.stringMatching(/"files:write".*oauth\.scope.*reprise login mock/) },
      { kind: "error", message: expect.stringMatching(/"files:write".*a token that has it/) },
    ]);
  });
});

it("a server that lists its tools for anyone is down from a 401 until it answers a call", async () => {
  const entry = { headers: { Authorization: "Bearer k" } };
  const { call, server } = await refusing("http", 401, {}, 2, entry);

  expect(await call("mock:work")).toMatchObject({ kind: "unsent" });
  await until(async () => (await server("mock"))?.problem?.includes("Check its credentials"));
  expect(await server("mock")).toMatchObject({ status: "down", tools: [{ name: "work" }] });
  expect(await call("mock:work")).toEqual(valueOf("done"));
  await until(async () => (await server("mock"))?.status === "up");
});

it("a 403 makes a server down only if it refuses to list its tools too", async () => {
  const entry = { headers: { Authorization: "Bearer k" } };
  const { mock, call, server } = await refusing("http", 403, {}, 1, entry);

  expect(await call("mock:work")).toMatchObject({ kind: "error" });
  expect(await server("mock")).toMatchObject({ status: "up" });
  mock.intercept = (_request, response) => !!response.writeHead(403).end();
  await call("mock:work");
  await until(async () => (await server("mock"))?.problem?.includes("Check its credentials"));
});

it("twenty reads that are refused together all complete, fewer at once", async () => {
  const { toolbox, mock } = await refusing("http", 429, { "retry-after": "0.1" }, 20);
  let [open, most] = [0, 0];
  mock.onCall = (call) => {
    most = Math.max(most, ++open);
    setTimeout(() => (open--, call.answer(said("done"))), 10);
  };

  const results = await Promise.all(
    Array.from({ length: 20 }, () => callWithRetries(toolbox, REQUEST, "read")),
  );

  expect(results).toEqual(Array(20).fill(valueOf("done")));
  expect(most).toBeLessThanOrEqual(10);
});

it("gives up after ten pauses, and at once if the pause is too long", async () => {
  const brief = await refusing("http", 429, { "retry-after": "0.001" }, Infinity);
  const long = await refusing("http", 429, { "retry-after": "900" });

  expect(await callWithRetries(brief.toolbox, REQUEST, "read")).toMatchObject({ kind: "unsent" });
  expect(await callWithRetries(long.toolbox, REQUEST, "read")).toMatchObject({
    kind: "unsent",
    reason: expect.stringMatching(/busy \(HTTP 429\).* \d{3} s/),
  });
  expect([brief.tries.length, long.tries.length]).toEqual([11, 1]);
});

it("a pause ends for a write whose run has ended, and for a read that is cancelled", async () => {
  const { toolbox, tries } = await refusing("http", 429, { "retry-after": "200" });
  const beforeSend = async () => {
    if (tries.length > 0) throw new Abandoned("The run ended.");
  };

  expect(await callWithRetries(toolbox, { ...REQUEST, beforeSend }, "write")).toEqual({
    kind: "unsent",
    reason: "The run ended.",
  });
  expect(
    await callWithRetries(toolbox, { ...REQUEST, signal: AbortSignal.timeout(10) }, "read"),
  ).toMatchObject({
    kind: "unsent",
  });
  expect(tries).toHaveLength(1);
});

it("a handshake that is refused is made again after the pause", async () => {
  const mock = await MockServer.start();
  let refusals = 0;
  mock.intercept = (_request, response) =>
    refusals++ < 2 && !!response.writeHead(429, { "retry-after": "0.01" }).end();

  const { server } = await openOn(mock.url);

  expect(await server("mock")).toMatchObject({ status: "up" });
});
