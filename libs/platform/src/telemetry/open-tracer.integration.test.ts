import { Collector, until } from "@reprise/testing";
import { afterEach, expect, test, vi } from "vitest";
import { NO_TRACER, openTracer } from "./index.ts";

const ROOT = { name: "root", kind: "server", parent: undefined, mayStartTrace: true } as const;
const SAMPLED = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;

afterEach(() => vi.unstubAllEnvs());

async function open(env) {
  for (const name of Object.keys(process.env)) if (name.startsWith("OTEL_")) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const logger = { warn: vi.fn() };
  return { tracer: await openTracer({ serviceName: "reprise", version: "1", logger }), warn: logger.warn };
}

test.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "", OTEL_SERVICE_NAME: "named" }, undefined],
  [{ OTEL_SDK_DISABLED: "TRUE" }, undefined],
  [{ OTEL_TRACES_EXPORTER: "none" }, undefined],
  [{ OTEL_TRACES_EXPORTER: "zipkin" }, "OTEL_TRACES_EXPORTER"],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "OTEL_EXPORTER_OTLP_PROTOCOL"],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "no address" }, "OTEL_EXPORTER_OTLP_ENDPOINT"],
  [{ OTEL_TRACES_SAMPLER_ARG: "2" }, "OTEL_TRACES_SAMPLER_ARG"],
])("there are no traces with %o", async (env, blamed) => {
  await using collector = await new Collector().listen();
  const { tracer, warn } = await open({ ...collector.env, ...env });
  expect(tracer).toBe(NO_TRACER);
  expect(warn.mock.calls).toEqual(blamed ? [[expect.stringContaining(blamed)]] : []);
});

test("spans go as protobuf by default, with the headers and name given, and closing sends the last", async () => {
  await using collector = await new Collector().listen();
  const { tracer } = await open({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.env.OTEL_EXPORTER_OTLP_ENDPOINT,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=blue",
    OTEL_SERVICE_NAME: "own-name",
  });
  await tracer.span(ROOT, async () => {});
  await tracer.close();
  expect(collector.requests).toMatchObject([
    { path: "/v1/traces", headers: { "content-type": "application/x-protobuf", "x-team": "blue" } },
  ]);
  expect(String(collector.requests[0].body)).toContain("own-name");
});

test.each([
  ["always_on", "0", ["root", "child"]],
  ["always_off", "1", []],
  ["traceidratio", "0", []],
  ["parentbased_traceidratio", "0", ["child"]],
])("the sampler %s with %s keeps %j", async (sampler, ratio, kept) => {
  await using collector = await new Collector().listen();
  const { tracer } = await open({
    ...collector.env,
    OTEL_TRACES_SAMPLER: sampler,
    OTEL_TRACES_SAMPLER_ARG: ratio,
  });
  await tracer.span(ROOT, async () => {});
  await tracer.span({ name: "child", kind: "server", parent: SAMPLED }, async () => {});
  await tracer.close();
  expect(collector.spans.map(({ name }) => name)).toEqual(kept);
});

test("work that no trace caused is in none, even if it is started inside a span", async () => {
  await using collector = await new Collector().listen();
  const { tracer } = await open(collector.env);
  const orphan = { name: "orphan", kind: "consumer", parent: undefined } as const;
  expect(await tracer.span(ROOT, () => tracer.span(orphan, async () => tracer.current()))).toBeUndefined();
  await tracer.close();
  expect(collector.spans.map(({ name }) => name)).toEqual(["root"]);
});

test("an error is told by its name alone", async () => {
  await using collector = await new Collector().listen();
  const { tracer } = await open(collector.env);
  await expect(tracer.span(ROOT, () => Promise.reject(new RangeError("hush")))).rejects.toThrow("hush");
  await tracer.close();
  expect(collector.spans[0].attributes["error.type"]).toBe("RangeError");
  expect(String(collector.requests[0].body)).not.toContain("hush");
});

test("a collector that has gone costs a warning, and no work fails", async () => {
  const collector = await new Collector().listen();
  const { tracer, warn } = await open({ ...collector.env, OTEL_EXPORTER_OTLP_TIMEOUT: "50" });
  await collector[Symbol.asyncDispose]();
  expect(await tracer.span(ROOT, async () => 7)).toBe(7);
  await until(() => warn.mock.calls.length === 1);
  await tracer.close();
});
