import { expect, it } from "vitest";
import { Redactor } from "../secrets/redactor.ts";
import { MessageReader } from "./message-reader.ts";

const REFUSAL = '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid request"}}';
const answerTo = (id: number) => `{"jsonrpc":"2.0","id":${id},"result":{}}`;

/** A reader that has had its handshake. */
function setUp() {
  const delivered: object[] = [];
  const reader = new MessageReader((message) => delivered.push(message), new Redactor(["s3cr3t-token"]));
  const call = (id: number) => reader.noteSent({ jsonrpc: "2.0", id, method: "tools/call" });
  reader.noteSent({ jsonrpc: "2.0", id: 0, method: "initialize", params: { protocolVersion: "2025-11-25" } });
  reader.read('{"jsonrpc":"2.0","result":{"capabilities":null}}');
  return { reader, delivered, call, handshake: delivered.pop() };
}

it("takes a handshake whose id of 0 was left out", () => {
  expect(setUp().handshake).toMatchObject({
    id: 0,
    result: { protocolVersion: "2025-11-25", capabilities: {} },
  });
});

it("does not take a log line, a late reply or an answer to a notification for a reply", () => {
  const { reader, delivered, call } = setUp();
  reader.noteSent({ jsonrpc: "2.0", method: "notifications/initialized" });
  call(1);

  for (const line of [
    '{"level":"info","id":1,"result":{"rows":3}}',
    '{"level":"warn","id":1,"error":"slow"}',
    'sending {"jsonrpc":"2.0","id":1,"result":{"con…',
    answerTo(0),
    REFUSAL,
  ])
    reader.read(line);

  expect([delivered, reader.awaits(1)]).toEqual([[], true]);
});

it("gives an error without an id to the one request that gets no reply of its own", () => {
  const { reader, delivered, call } = setUp();
  for (const id of [1, 2, 3]) call(id);

  for (const line of [REFUSAL, answerTo(3), answerTo(1)]) reader.read(line);

  expect(delivered).toMatchObject([
    { id: 3, result: {} },
    { id: 1, result: {} },
    { id: 2, error: { message: expect.stringContaining("and says: Invalid request") } },
  ]);
});

it("leaves no part of a secret in what it quotes", () => {
  const { reader, delivered, call } = setUp();
  call(1);

  reader.read(`${"x".repeat(192)}s3cr3t-token`, 1);
  reader.finish(1);

  expect(JSON.stringify(delivered)).toContain("x[secret]");
});
