// Metrics and traces of one system.
import { createLogger } from "@reprise/platform/logging";
import { openTracer } from "@reprise/platform/telemetry";
import { Monitor } from "@reprise/server";
import { Collector, scrape, until } from "@reprise/testing";
import { afterAll, describe, expect, test, vi } from "vitest";
import { shared, sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY, WAIT } from "../../support/system.ts";
import { newTenant } from "../../support/tenants.ts";

const SLOTS = 2;
const ERROR_STATUS = 2;
const TO_FIRST_HOLD = [
  "POST /v1/runs",
  "process code.submitted",
  "process dag.built",
  "process dag.optimized",
  "process layer.ready",
  "hold run",
];

const collector = shared(await new Collector().listen());
for (const [name, value] of Object.entries(collector.env)) vi.stubEnv(name, value);
const tracer = await openTracer({ serviceName: "reprise", version: "1", logger: createLogger("silent") });
vi.unstubAllEnvs();
const monitor = await Monitor.open("127.0.0.1", 0);
afterAll(() => Promise.all([monitor.close(), tracer.close()]));
const system = await sharedSystem({ monitor, tracer, config: { executor: { slots: SLOTS } } });

describe("metrics", () => {
  const read = async (name, labels?) => (await scrape(monitor.url)).sum(name, labels);

  test("count requests, hand-offs, calls, decisions and ends", async () => {
    await system.run(`await mcp.lab.echo({}); await mcp.lab.fail({ message: "no" });`);
    const { id, pending } = await system.run(`await mcp.gated.set({ key: "k", value: 1 });`);
    await system.client.decide(id, pending[0].id, { action: "approve" }, WAIT);
    await system.client.plan({ code: "return 1;" });
    await until(() => read("reprise_run_duration_seconds_count", { status: "completed" }));

    const { sum } = await scrape(monitor.url);
    const count = (name, labels) => sum(`reprise_${name}_duration_seconds_count`, labels);
    expect(count("http_request", { method: "POST", route: "/v1/runs" })).toBe(2);
    expect(count("handoff", { topic: "dag.built", outcome: "handled" })).toBe(2);
    expect(count("query", { query: "analyzer.analyze", outcome: "reply" })).toBe(1);
    expect([count("tool_call", { outcome: "value" }), count("tool_call", { outcome: "error" })]).toEqual([
      2, 1,
    ]);
    expect([count("run", { status: "completed" }), count("run", { status: "failed" })]).toEqual([1, 1]);
    expect(sum("reprise_decisions_opened_total", { kind: "approval" })).toBe(1);
    expect(sum("reprise_decisions_opened_total", { kind: "in_doubt" })).toBe(0);
    expect(sum("reprise_sandbox_processes")).toBe(1);
    await until(() => read("reprise_sandbox_isolates"));
  });

  test("count a run that never held an isolate, or was aborted while it waited", async () => {
    const ended = (status) => read("reprise_run_duration_seconds_count", { status });
    const failed = (await ended("failed")) ?? 0;
    await system.run("return (;");
    const { id } = await system.run(`await mcp.gated.set({ key: "k", value: 1 });`);
    await system.client.command(id, { type: "abort" });
    await until(async () => (await ended("failed")) === failed + 1 && (await ended("aborted")) === 1);
  });

  test("the backlog is summed over tenants, and counts runs that wait for a slot", async () => {
    const { client: other } = await newTenant(system.client);
    const release = system.lab.hold("echo");
    const topic = { topic: "layer.ready" };
    const running = [1, 2, 3].map(() => system.run("await mcp.lab.echo({});"));
    await until(async () => (await read("reprise_handoffs_pending", topic)) === 3);
    expect(await read("reprise_handoff_slots", topic)).toBe(SLOTS);
    expect(await read("reprise_handoffs_running", topic)).toBeGreaterThanOrEqual(1);

    const asleep = await other.submit({
      code: "for (;;) await new Promise((wake) => setTimeout(wake, 500));",
    });
    const backlog = async () => (await (await fetch(`${monitor.url}/backlog`)).json()).layer_ready;
    await until(async () => (await backlog()) === 4);

    release();
    await Promise.all([...running, other.command(asleep.id, { type: "abort" }, WAIT)]);
    await until(async () => (await backlog()) === 0);
  });

  test("name no tenant, run, tool or path, and are not on the gateway's port", async () => {
    const { client: tenant } = await newTenant(system.client, "unseen-tenant");
    const { id } = await tenant.submit({ code: "return 1;" }, WAIT);
    await tenant.run(id);
    await system.run("await mcp.lab.users({});");
    await fetch(`${system.client.url}/v1/unseen-path`, { method: "PURGE" });
    const { text } = await scrape(monitor.url);
    expect(text).toContain(`route="/v1/runs/:run"`);
    expect(text).not.toMatch(new RegExp(`unseen|PURGE|users|${id}`));

    const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
    for (const path of ["/metrics", "/backlog"]) {
      expect((await fetch(system.client.url + path, { headers })).status).toBe(404);
    }
  });
});

describe("traces", () => {
  const spansOf = (run, name) =>
    collector.spans.filter((span) => span.name === name && span.attributes["reprise.run"] === run);
  const pathsOf = (run, name) => spansOf(run, name).map((span) => collector.pathTo(span));
  const eventually = (read) => expect.poll(read, { timeout: 60_000 });
  const submit = (code, traceparent) =>
    system.client.request("POST", "/v1/runs", {
      body: { code },
      headers: { traceparent },
      query: { wait: 60_000 },
    });

  test("follow a run from the caller's span, through an approval and a long timer", async () => {
    const [traceId, callerSpan] = ["a1".repeat(16), "b2".repeat(8)];
    const { id, pending } = await submit(
      `await mcp.lab.echo({});
       await mcp.gated.set({ key: "k", value: 1 });
       await new Promise((wake) => setTimeout(wake, 3200));
       await mcp.lab.users({});`,
      `00-${traceId}-${callerSpan}-01`,
    );
    await system.client.decide(id, pending[0].id, { action: "approve" }, WAIT);

    const resumed = ["POST /v1/runs", "hold run", "tools/call"];
    await eventually(() => pathsOf(id, "tools/call")).toEqual([
      [...TO_FIRST_HOLD, "tools/call"],
      resumed,
      resumed,
    ]);
    expect(
      spansOf(id, "tools/call").map((span) => [span.traceId, span.attributes["gen_ai.tool.name"]]),
    ).toEqual(["lab:echo", "gated:set", "lab:users"].map((tool) => [traceId, tool]));
    const top = collector.spans.find((span) => span.traceId === traceId && span.name === "POST /v1/runs");
    expect(top.parentSpanId).toBe(callerSpan);

    const [, afterApproval, afterTimer] = spansOf(id, "hold run");
    const cause = collector.spans.filter((span) => span.traceId === afterApproval.links[0].traceId);
    expect(cause.map(({ name }) => name)).toContain("process hil.decision");
    expect(afterTimer.attributes["reprise.run.status"]).toBe("completed");
  });

  test("of runs that overlap stay apart", async () => {
    const code = "for (const value of [1, 2, 3]) await mcp.lab.set({ key: 'k', value, delayMs: 5 });";
    const traceIds = ["c1", "c2", "c3", "c4"].map((digits) => digits.repeat(16));
    const runs = await Promise.all(
      traceIds.map((traceId) => submit(code, `00-${traceId}-${"1".repeat(16)}-01`)),
    );
    await eventually(() =>
      runs.map(({ id }) => spansOf(id, "tools/call").map((span) => span.traceId)),
    ).toEqual(traceIds.map((traceId) => [traceId, traceId, traceId]));
  });

  test("leave out a run that the caller did not sample, and begin afresh after a header that is not valid", async () => {
    const unsampled = await submit("return 1;", `00-${"d1".repeat(16)}-${"1".repeat(16)}-00`);
    const garbled = await submit("return 2;", "not a traceparent");
    await eventually(() => pathsOf(garbled.id, "hold run")).toEqual([TO_FIRST_HOLD]);
    expect(spansOf(unsampled.id, "hold run")).toEqual([]);
  });

  test("follow a query", async () => {
    await system.client.plan({ code: "return 2;" });
    const last = () => collector.spans.findLast(({ name }) => name === "optimizer.optimize");
    await eventually(() => last() && collector.pathTo(last())).toEqual([
      "POST /v1/plans",
      "optimizer.optimize",
    ]);
  });

  test("show a failure, and hold no source, argument, result, message or key", async () => {
    const { id } = await system.run(
      `// hush source
       console.log(await mcp.lab.echo({ value: args.word }));
       await mcp.lab.reject({ message: "hush message" });`,
      { args: { word: "hush argument" }, intent: "hush intent" },
    );
    await system.client.plan({ code: "hush hush" }).catch(() => {});
    await system.client.request("GET", "/v1/runs/hush-path?cursor=hush-query").catch(() => {});
    await until(() =>
      collector.spans.some(({ attributes }) => attributes["http.response.status_code"] === 404),
    );
    await eventually(() => pathsOf(id, "hold run")).toEqual([TO_FIRST_HOLD]);

    const failures = [...spansOf(id, "tools/call"), ...spansOf(id, "hold run")];
    expect(failures.map(({ status }) => status.code === ERROR_STATUS)).toEqual([false, true, true]);
    const sent = collector.requests.map(({ body }) => String(body)).join();
    expect(sent.match(new RegExp(`hush|${OPERATOR_KEY}|readyz`))?.[0]).toBeUndefined();
  });
});
