import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { expect, test } from "vitest";
import { LineTransport } from "./line-transport.ts";

const CALL =
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":{"id":12345678901234567890,"to":"Zoë"}}}';

async function receive(...chunks: Buffer[]) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const transport = new LineTransport(input, output);
  const messages: string[] = [];
  transport.onmessage = (message) => messages.push(JSON.stringify(message));
  await transport.start();
  for (const chunk of chunks) input.write(chunk);
  await finished(input.end());
  return { messages, reply: JSON.parse(String(output.read())) };
}

test("messages arrive exactly, however they are cut", async () => {
  const bytes = Buffer.from(`${CALL}\r\n\n${CALL}\n`);
  for (const chunks of [[bytes], [...bytes].map((byte) => Buffer.of(byte))])
    expect(await receive(...chunks)).toEqual({ messages: [CALL, CALL], reply: null });
});

test.each([
  [Buffer.from(`${CALL}\n`, "latin1"), -32_700, "not valid UTF-8"],
  [Buffer.from("{\n"), -32_700, "not JSON"],
  [Buffer.from("{}\n"), -32_600, "not valid JSON-RPC"],
])("a line that cannot be read is refused, and the next is taken (%#)", async (line, code, cause) => {
  expect(await receive(line, Buffer.from(`${CALL}\n`))).toEqual({
    messages: [CALL],
    reply: { jsonrpc: "2.0", id: null, error: { code, message: expect.stringContaining(cause) } },
  });
});
