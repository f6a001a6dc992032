import { executorQueries } from "@reprise/contracts";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startTestGateway } from "../fixtures/test-gateway.ts";
import { REFUSALS_PER_MINUTE } from "./keyless-limiter.ts";

let api;
beforeAll(async () => {
  const http = {
    bodyBytes: 100_000,
    allowedHosts: ["Reprise.example"],
    allowedOrigins: ["https://app.example/"],
  };
  api = await startTestGateway({ config: { http, limits: { sourceBytes: 1000, valueBytes: 5000 } } });
});
afterAll(() => api.stop());

const submit = (body, headers?) => api.send("POST", "/v1/runs", { body, headers });

describe("bad input gets a problem document that names the cause", () => {
  const nested = `{"code":"1","args":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;

  test.each([
    ["malformed JSON", '{"code": ', 400, /not JSON/],
    ["bytes that are not UTF-8", Buffer.from('{"code":"\xff"}', "latin1"), 400, /not valid UTF-8/],
    ["UTF-16 with no mark", Buffer.from('{"code":"1"}', "utf16le"), 400, /without a byte order mark/],
    ["no program", {}, 400, /Give code, tasks, a capability or an intent/],
    ["two programs", { code: "1", capability: "c" }, 400, /only one of/],
    ["a wrong type", { code: 7 }, 400, /code: Expected text/],
    ["a misspelt option", { code: "1", options: { fusoin: "full" } }, 400, /options: .*fusoin/],
    ["a body that is no object", "null", 400, /Expected an object/],
    ["an oversized body", { code: "x".repeat(3_000_000) }, 413, /http\.bodyBytes is 100000/],
    ["a source far over its limit", { code: "x".repeat(9000) }, 413, /limits\.sourceBytes is 1000/],
    ["oversized arguments", { code: "1", args: "x".repeat(6000) }, 413, /limits\.valueBytes is 5000/],
    ["deep nesting", nested, 413, /limits\.nestingDepth is 500/],
  ])("%s", async (_name, body, status, detail) => {
    const reply = await submit(body);
    expect(reply.headers["content-type"]).toContain("application/problem+json");
    expect(reply.status).toBe(status);
    expect(reply.body).toEqual({
      type: "about:blank",
      title: expect.any(String),
      status,
      code: status === 400 ? "invalid_request" : "too_large",
      detail: expect.stringMatching(detail),
    });
  });

  test("an oversized body of unknown length", async () => {
    const reply = await submit({ code: "x".repeat(300_000) }, { "transfer-encoding": "chunked" });
    expect(reply.body.code).toBe("too_large");
  });

  test("a compressed body", async () => {
    expect((await submit("x", { "content-encoding": "gzip" })).body.detail).toContain("gzip");
  });

  test.each([
    ["/v1/nothing", "not_found"],
    ["/v1/runs/a.b", "not_found"],
    ["/v1/runs/%3E/events", "not_found"],
    ["/v1/runs/%E0%A4%A", "invalid_request"],
    ["/v1/runs/abc?wait=soon", "invalid_request"],
    ["/v1/runs?limit=0", "invalid_request"],
    ["/v1/runs?cursor=x", "invalid_request"],
    ["/v1/export?from=yesterday", "invalid_request"],
    ["/v1/export?from=2026-02-01&to=2026-01-01", "invalid_request"],
  ])("GET %s", async (path, code) => {
    expect((await api.send("GET", path)).body.code).toBe(code);
  });
});

test("a body as an editor saved it means the same as a clean one", async () => {
  const json = '{\r\n"code": "return \'é\';"\r\n}';
  const utf16 = Buffer.from(`\uFEFF${json}`, "utf16le");
  const bodies = [json, `\uFEFF${json}`, utf16, Buffer.from(utf16).swap16()];
  const replies = await Promise.all(bodies.map((body) => submit(body, { "idempotency-key": "saved" })));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
});

describe("Host and Origin", () => {
  test.each([
    [{ host: "localhost:1" }, 200],
    [{ host: "[::1]:1" }, 200],
    [{ host: "reprise.example" }, 200],
    [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
    [{ origin: "https://app.example" }, 200],
    [{ host: "other.example" }, 403],
    [{ host: "localhost.other.example" }, 403],
    [{ host: "localhost:1", origin: "http://localhost:2" }, 403],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "null" }, 403],
  ])("%j gives %i", async (headers, status) => {
    const reply = await api.send("GET", "/v1/me", { headers });
    expect([reply.status, reply.body.code]).toEqual([status, status === 403 ? "forbidden" : undefined]);
  });

  test("a listed origin may read the reply", async () => {
    const { headers } = await api.send("GET", "/v1/me", { headers: { origin: "https://app.example" } });
    expect(headers["access-control-allow-origin"]).toBe("https://app.example");
  });
});

test("it is alive at once, and ready when an executor is, with no learner", async () => {
  const statusOf = async (path) => (await api.send("GET", path, { key: null })).status;
  expect([await statusOf("/healthz"), await statusOf("/readyz")]).toEqual([200, 503]);
  const stop = await api.respond(executorQueries.ready, () => ({}));
  expect(await statusOf("/readyz")).toBe(200);
  await stop();
});

test("a fault of its own gives nothing away", async () => {
  const stop = await api.respond(executorQueries.ready, () => "a private detail");
  const { status, body } = await api.send("GET", "/readyz");
  await stop();
  expect([status, body.code, body.detail]).toEqual([
    500,
    "internal",
    "Reprise failed. Its log has the cause.",
  ]);
});

test("the OpenAPI document follows from the routes", async () => {
  const { paths } = (await api.send("GET", "/v1/openapi.json", { key: null })).body;
  const { parameters, requestBody, responses } = paths["/v1/runs/{run}/decisions/{decision}"].post;
  expect(parameters.map((one) => [one.in, one.name, one.required])).toEqual([
    ["path", "run", true],
    ["path", "decision", true],
    ["query", "wait", false],
  ]);
  expect(requestBody.content["application/json"].schema.required).toEqual(["action"]);
  expect(responses[200].content["application/json"].schema.required).toContain("pending");
});

test("callers without a valid key are limited, and lock out neither valid callers nor probes", async () => {
  const own = await startTestGateway();
  onTestFinished(() => own.stop());
  const unusedKey = await own.keyFor("acme", "agent");
  using _stillClock = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  const get = (path, key) => own.send("GET", path, { key });
  for (let sent = 0; sent < REFUSALS_PER_MINUTE; sent++)
    expect((await get("/v1/runs", sent % 2 ? "wrong" : "")).status).toBe(401);

  expect(await get("/v1/runs", "wrong")).toMatchObject({
    status: 429,
    headers: { "retry-after": "1", "www-authenticate": expect.stringContaining("Bearer") },
  });
  expect((await get("/v1/runs", unusedKey)).status).toBe(200);
  expect((await get("/healthz", "")).status).toBe(200);
});
