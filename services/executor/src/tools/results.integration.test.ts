import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { until } from "@reprise/testing";
import { describe, expect, it } from "vitest";
import { openOn, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said } from "./fixtures/mock-server.ts";

const COUNTED = {
  name: "work",
  inputSchema: { type: "object" },
  outputSchema: { type: "object", properties: { count: { type: "number" } }, required: ["count"] },
};

async function setUp(config: object = {}, entry: object = {}, transport: "http" | "sse" = "http") {
  const mock = await MockServer.start(transport);
  mock.tools = [COUNTED];
  const opened = await openOn(mock.url, entry, config);
  const answered = (result: object) => {
    mock.onCall = (call) => call.answer(result);
    return opened.call("mock:work");
  };
  return { mock, answered, ...opened };
}

/** Writes one event until the reader hangs up. */
async function writeEndlessEvent(response: ServerResponse, separator = ""): Promise<void> {
  const piece = "x".repeat(60_000) + separator;
  response.write("data: ");
  new Readable({
    read() {
      this.push(piece);
    },
  }).pipe(response);
  await once(response, "close");
}

describe("a call's value", () => {
  it("text that looks like JSON: only an object or array is parsed, and no id is rounded", async () => {
    const { answered } = await setUp();

    expect(await answered(said("[1,2]"))).toEqual(valueOf([1, 2]));
    for (const text of ["00123", "", "null", '{"id":12345678901234567890}', "[1e999]", "{ nearly }"]) {
      expect(await answered(said(text))).toEqual(valueOf(text));
    }
    expect(
      await answered(
        said('{"id":"12345678901234567890","max":9007199254740991,"ratio":0.12345678901234567}'),
      ),
    ).toEqual(
      valueOf({ id: "12345678901234567890", max: 9007199254740991, ratio: Number("0.12345678901234567") }),
    );
  });

  it("is the structured content, else the joined text, else the blocks", async () => {
    const { answered } = await setUp();
    const [one, image] = [
      { type: "text", text: "one" },
      { type: "image", data: "aGk=", mimeType: "image/png" },
    ];

    expect(await answered({ content: [one], structuredContent: { count: 1 } })).toEqual(
      valueOf({ count: 1 }),
    );
    expect(await answered({ content: [one, one], structuredContent: null })).toEqual(valueOf("one\none"));
    expect(await answered({ ...said("null"), structuredContent: null })).toEqual(valueOf(null));
    expect(await answered({ content: [one, image, { type: "hologram" }] })).toEqual(
      valueOf([one, image, { type: "hologram" }]),
    );
    expect(await answered({})).toEqual(valueOf(""));
  });

  it("is a list if each of several blocks is the text of a JSON object", async () => {
    const { answered, call } = await setUp();
    const blocks = (...texts: string[]) => ({ content: texts.map((text) => ({ type: "text", text })) });

    for (const second of ["[2]", "two", '{"id":12345678901234567890}'])
      expect(await answered(blocks('{"n":1}', second))).toEqual(valueOf(`{"n":1}\n${second}`));
    expect(await answered(blocks('{"n":1}', '{"n":2}'))).toEqual(valueOf([{ n: 1 }, { n: 2 }]));
    expect(await call("mock:work", {}, { runtime: 1 })).toEqual(valueOf('{"n":1}\n{"n":2}'));
  });

  it("is an empty object, not a list, where the output schema says so", async () => {
    const { answered } = await setUp();

    expect(await answered({ structuredContent: [] })).toEqual(valueOf({}));
  });

  it("with raw is the whole result, within the same limit, and an error is still an error", async () => {
    const { mock, call } = await setUp({ limits: { valueBytes: 1000 } });
    const raw = (result: object) => {
      mock.onCall = (exchange) => exchange.answer(result);
      return call("mock:work", {}, { raw: true });
    };
    const content = [
      { type: "image", data: "aGk=", mimeType: "image/png" },
      { type: "resource_link", uri: "file:///a", name: "a" },
    ];
    const whole = { content, structuredContent: { count: 1 }, _meta: { took: 3 } };

    expect(await raw(whole)).toEqual(valueOf(whole));
    expect(await raw({ ...whole, ...said("x".repeat(1000)) })).toMatchObject({ limit: "valueBytes" });
    expect(await raw({ ...said("No"), isError: true })).toMatchObject({
      kind: "error",
      message: "No",
      whole: { content: [{ type: "text", text: "No" }], isError: true },
    });
    expect(await call("std:cap_list", {}, { raw: true })).toEqual(
      valueOf({ ...said("[]"), structuredContent: [] }),
    );
  });

  it("isError from a tool with an output schema: its own message, with its details", async () => {
    const { answered } = await setUp();

    expect(
      await answered({ ...said("Quota exceeded"), isError: true, structuredContent: { retryIn: 5 } }),
    ).toEqual({ kind: "error", message: "Quota exceeded", details: { retryIn: 5 } });
  });

  it("a write whose reply breaks its output schema: not taken as nothing, and not sent again", async () => {
    const { answered, mock } = await setUp();

    expect(await answered({ content: [], structuredContent: { count: "three" } })).toEqual(
      valueOf({ count: "three" }),
    );
    expect(
      await answered({
        ...said("MCP error -32602: Output validation error: Invalid structured content"),
        isError: true,
      }),
    ).toMatchObject({ kind: "unknown" });
    expect(mock.calls).toHaveLength(2);
  });

  it.each(["json", "stream", "sse"])(
    "over the limit, as %s: an error that names it, and the next call works",
    async (form) => {
      const { mock, call } = await setUp(
        { limits: { valueBytes: 1000 } },
        {},
        form === "sse" ? "sse" : "http",
      );
      mock.onCall = (exchange) => {
        if (form === "stream") exchange.progress(1);
        exchange.answer(said("x".repeat(Number(exchange.args.bytes))));
      };

      for (const bytes of [1001, 5_000_000]) {
        expect(await call("mock:work", { bytes })).toEqual({
          kind: "error",
          limit: "valueBytes",
          message: expect.stringMatching(/1000 bytes.*limits\.valueBytes/),
        });
      }
      expect(await call("mock:work", { bytes: 1000 })).toEqual(valueOf("x".repeat(1000)));
    },
  );

  it.each([
    ["http", ""],
    ["http", "\ndata: "],
    ["sse", ""],
    ["sse", "\ndata: "],
  ] as const)(
    "an endless event over %s, with %j in it, is cut, and the next call works",
    async (transport, separator) => {
      const { mock, call, answered } = await setUp({ limits: { valueBytes: 1000 } }, {}, transport);
      const cut = Promise.withResolvers<void>();
      mock.onCall = ({ progress, response }) => {
        progress(1);
        cut.resolve(writeEndlessEvent(response, separator));
      };
      expect(await call("mock:work")).toMatchObject({ kind: "error", limit: "valueBytes" });
      await cut.promise;
      await until(async () => (await answered(said("next"))).kind === "value");
    },
  );

  it("an endless event on the stream of notices is cut, and calls go on", async () => {
    const { mock, answered } = await setUp({ limits: { valueBytes: 1000 } });
    await answered(said("first"));
    await writeEndlessEvent(await until(() => [...mock.listeners][0]));
    expect(await answered(said("next"))).toEqual(valueOf("next"));
  });

  it("sends static headers, and never repeats their secrets", async () => {
    const { mock, call, logs, answered, server, context } = await setUp(
      {},
      { headers: { Authorization: "Bearer s3cr3t/token", "X-Team": "platform" } },
    );

    expect(
      await answered({
        ...said("platform may not use s3cr3t%2Ftoken"),
        isError: true,
        structuredContent: { got: "s3cr3t/token" },
      }),
    ).toEqual({
      kind: "error",
      message: "platform may not use [secret]",
      details: { got: "[secret]" },
    });
    mock.onCall = ({ request, response }) => response.writeHead(500).end(request.headers.authorization);
    expect(await call("mock:work")).toEqual({ kind: "unknown", reason: "mock: HTTP 500: [secret]" });
    expect(mock.calls[0]?.request.headers).toMatchObject({
      authorization: "Bearer s3cr3t/token",
      "x-team": "platform",
    });
    expect(
      JSON.stringify([logs, await server("mock"), await context.control.catalogue.latest("default")]),
    ).not.toContain("s3cr3t");
  });
});
