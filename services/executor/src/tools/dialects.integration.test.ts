// What servers in other languages write, on every transport and in both eras of the protocol.
import { until } from "@reprise/testing";
import { describe, expect, it } from "vitest";
import { openMock, openOn, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said, toolsNamed } from "./fixtures/mock-server.ts";
import { TRANSPORTS_AND_ERAS, openScripted } from "./fixtures/scripted-server.ts";

const ID = "1152921504606847123";
const OK = '{"content":[{"type":"text","text":"ok"}]}';
const withResult = (result: string) => `{"jsonrpc":"2.0","id":$id,"result":${result}}`;
const withError = (error: string) => `{"jsonrpc":"2.0","id":$id,"result":null,"error":${error}}`;
const [ok, no] = [valueOf("ok"), { kind: "error", message: "No" }];

const UNDERSTOOD: [string, object][] = [
  [`{"jsonrpc":"2.0","id":$id,"result":${OK},"error":null}`, ok],
  [`{"jsonrpc":"2.0","id":$id,"method":"","params":null,"result":${OK},"error":{"code":0,"message":""}}`, ok],
  [`{"jsonrpc":"2.0","id":"$id","result":${OK}}`, ok],
  [`{"jsonrpc":2.0,"id":$id.0,"result":${OK},"took":3}`, ok],
  [`{"id":$id,"result":${OK}}`, ok],
  [`[${withResult(OK)}]`, ok],
  [`\uFEFF${withResult(OK)}`, ok],
  [`{\n  "jsonrpc": "2.0",\n  "id": $id,\n  "result": ${OK}\n}`, ok],
  [
    withResult(
      '{"content":[{"type":"text","text":"ok","annotations":null}],"isError":null,"_meta":null,"structuredContent":null,"resultType":null}',
    ),
    ok,
  ],
  [withResult('{"content":{"1":{"type":"text","text":"ok"}},"_meta":[],"isError":"false"}'), ok],
  [withResult('{"content":"ok","structuredContent":[]}'), ok],
  [withResult('{"content":"[]","structuredContent":[]}'), valueOf([])],
  [withResult('{"content":null,"structuredContent":{"n":1}}'), valueOf({ n: 1 })],
  [withResult('{"content":[{"type":"text"}]}'), valueOf("")],
  [withResult('{"content":[{"type":"hologram","x":null}]}'), valueOf([{ type: "hologram" }])],
  [withResult('{"temperature":20}'), valueOf({ temperature: 20 })],
  [withResult("[]"), valueOf("")],
  [withResult("null"), valueOf("")],
  [
    withResult('{"structuredContent":{"a":NaN,"b":[-Infinity],"c":"\\"NaN"}}'),
    valueOf({ a: null, b: [null], c: '"NaN' }),
  ],
  [withResult('{"content":[{"type":"text","text":"No"}],"is_error":true}'), no],
  [withError('{"code":"-32602","message":"No","data":null}'), no],
  [withError('{"code":"NOT_FOUND","message":"No"}'), no],
  [withError('"No"'), no],
  ['{"jsonrpc":"2.0","id":$id,"result":{"content":null},"error":{"code":1,"message":"No"}}', no],
];

const NOT_UNDERSTOOD: [string, string][] = [
  [withResult('"ok"'), "its result is a string, not an object."],
  ['{"jsonrpc":"2.0","id":$id}', "it has neither a result nor an error."],
  [`{"jsonrpc":"2.0","id":$id,"result":${OK},"error":"No"}`, "it has both a result and an error."],
  ['{"jsonrpc":"2.0","id":$id,"result":{"content":[', 'it is not valid JSON: {"jsonrpc"'],
  [withResult('{"content":7}'), "its content is a number, not a list of blocks."],
  [withResult('{"resultType":"later"}'), 'its resultType is "later".'],
  [`{"jsonrpc":"2.0","id":"other","result":${OK}}`, "it "],
];

describe.each(TRANSPORTS_AND_ERAS)("over %s in %s", (wire, era) => {
  it("a reply with one meaning works, and any other is named and left in doubt", async () => {
    const { call, scripts, heard } = await openScripted(wire, era);

    for (const [reply, expected] of UNDERSTOOD) {
      scripts["tools/call"] = () => reply;
      expect(await call("mock:work"), reply).toEqual(expected);
    }
    for (const [reply, problem] of NOT_UNDERSTOOD) {
      scripts["tools/call"] = () => reply;
      expect(await call("mock:work"), reply).toEqual({
        kind: "unknown",
        retry: "useless",
        reason: expect.stringContaining(`mock: Its reply to tools/call cannot be understood: ${problem}`),
      });
    }
    expect(heard("tools/call")).toHaveLength(UNDERSTOOD.length + NOT_UNDERSTOOD.length);
  });

  it("the handshake and the list may bend too, and a 64-bit id keeps its digits both ways", async () => {
    const handshake = () =>
      `{"id":$id,"error":null,"result":{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"tools":[],"prompts":null,"experimental":[]},"serverInfo":{"name":"odd"},"instructions":null,"_meta":null}}`;
    const id = { type: "integer", "x-mcp-header": "Id" };
    const inputSchema = { type: "object", properties: { id: { ...id, title: null } }, required: null };
    const tools = [
      {
        name: "work",
        description: null,
        annotations: { read_only_hint: false },
        inputSchema,
        outputSchema: null,
      },
    ];
    const { call, scripts, heard, tool, logs } = await openScripted(wire, era, {
      [era === "2025" ? "initialize" : "server/discover"]: handshake,
      "tools/list": () => ({ tools, nextCursor: "", _meta: null }),
      "tools/call": () => withResult(`{"content":[],"structuredContent":{"id":${ID}}}`),
    });
    const exact = { id: JSON.rawJSON(ID) };

    expect((await tool("mock:work")).inputSchema).toEqual({ type: "object", properties: { id } });
    expect((await tool("mock:work")).declaresWrite).toBe(true);
    expect(logs.join()).not.toContain("cursor");
    expect(JSON.stringify(await call("mock:work", exact))).toBe(`{"kind":"value","value":{"id":${ID}}}`);
    expect(heard("tools/call")[0]?.text).toContain(`"arguments":{"id":${ID}}`);
    expect(heard("tools/call")[0]?.headers["mcp-param-id"]).toBe(
      era === "2026" && wire !== "stdio" ? ID : undefined,
    );
    expect(await call("mock:work", {}, { runtime: 1 })).toEqual(valueOf({ id: Number(ID) }));
    for (const reply of [
      withResult(`{"isError":true,"structuredContent":{"id":${ID}}}`),
      withError(`{"code":1,"message":"No","data":{"id":${ID}}}`),
    ]) {
      scripts["tools/call"] = () => reply;
      expect(JSON.stringify(await call("mock:work"))).toContain(`"details":{"id":${ID}}`);
      expect(await call("mock:work", {}, { runtime: 1 })).toMatchObject({ details: { id: Number(ID) } });
    }
  });
});

describe.each(["stdio", "json", "stream", "sse"] as const)("over %s", (wire) => {
  it.each(["initialize", "tools/list"])("a reply to %s that makes no sense is named", async (method) => {
    const { server } = await openScripted(wire, "2025", { [method]: () => withResult("7") });

    expect((await server("mock"))?.problem).toBe(
      `Its reply to ${method} cannot be understood: its result is a number, not an object.`,
    );
  });

  it("a question and a notification may bend", async () => {
    const { call, scripts, heard, server } = await openScripted(wire, "2025");
    const asked: unknown[] = [];
    scripts["tools/list"] = () => ({ tools: toolsNamed("work", "added") });
    scripts["tools/call"] = async (_request, send) => {
      send('{"jsonrpc":"2.0","id":null,"method":"notifications/tools/list_changed","params":[]}');
      send(
        '{"jsonrpc":"2.0","id":"q","result":null,"method":"elicitation/create","params":{"mode":null,"_meta":null,"message":"Sure?","requestedSchema":{"type":"object","properties":[],"required":null}}}',
      );
      return said(JSON.stringify((await until(() => heard()[0])).result));
    };

    expect(
      await call("mock:work", {}, { ask: async (question) => (asked.push(question.schema), {}) }),
    ).toEqual(valueOf({ action: "accept", content: {} }));
    expect(asked).toEqual([{ type: "object", properties: {} }]);
    await until(async () => (await server("mock"))?.tools.length === 2);
  });
});

describe("over Streamable HTTP", () => {
  it("a server that answers a notification with 200 is listened to", async () => {
    const mock = await MockServer.start();
    mock.intercept = (_request, response, body) => body.includes("/initialized") && !!response.end("{}");

    await openOn(mock.url);

    await until(() => mock.listeners.size === 1);
  });

  it("takes a reply under any content type, without its last blank line, or on a resumed stream", async () => {
    const { mock, call } = await openMock();
    const reply = () => withResult(OK).replace("$id", String(mock.calls.at(-1)?.id));
    const stream = { "content-type": "text/event-stream" };
    mock.intercept = ({ headers }, response) =>
      headers["last-event-id"] === "first" &&
      !!response.writeHead(200, stream).end(`id: 2\ndata: ${reply()}\n\n`);

    for (const [headers, body] of [
      [{ "content-type": "text/plain" }, reply],
      [stream, reply],
      [stream, () => `data: ping\n\ndata: {}\n\ndata: ${reply()}`],
      [stream, () => "id: first\nretry: 1\ndata: \n\n"],
    ] as const) {
      mock.onCall = ({ response }) => response.writeHead(200, headers).end(body());
      expect(await call("mock:work"), body()).toEqual(ok);
    }
    expect(mock.calls).toHaveLength(4);
  });

  it("a change announced during a call is followed, although that call is cancelled", async () => {
    const { mock, call, server } = await openMock();
    const cancel = new AbortController();
    mock.tools = toolsNamed("work", "added");
    mock.onCall = ({ stream }) => {
      stream({ method: "notifications/tools/list_changed" });
      stream({ id: "q", method: "elicitation/create", params: { message: "Sure?" } });
    };

    await call("mock:work", {}, { signal: cancel.signal, ask: async () => void cancel.abort() });

    await until(async () => (await server("mock"))?.tools.length === 2);
    expect(mock.sessions).toEqual(new Set([mock.calls[0]?.session]));
  });

  it("names an empty reply and a web page", async () => {
    const mock = await MockServer.start();
    mock.intercept = ({ method }, response) => method === "GET" && !!response.writeHead(405).end();
    const { call } = await openOn(mock.url);

    for (const [status, body, problem] of [
      [202, "", "it is HTTP 202 with no answer in it."],
      [200, Buffer.from('"Zoë"', "latin1"), "is not valid UTF-8."],
      [200, "<p>Sign in</p>", "it is not valid JSON: <p>Sign in</p>."],
      [200, '{"error":"Gateway timeout"}', 'it is not a JSON-RPC reply: {"error":"Gateway timeout"}.'],
    ] as const) {
      mock.onCall = ({ response }) => response.writeHead(status).end(body);
      expect(await call("mock:work")).toMatchObject({
        kind: "unknown",
        reason: expect.stringContaining(problem),
      });
    }
  });
});
