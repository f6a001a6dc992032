import { calling, freePort, replying, type ScriptLine } from "@reprise/testing";
import { expect, test, vi } from "vitest";
import { chatSystem, entryOf, heldReply } from "./setup.ts";

const API_KEY = "sk-a-key-for-tests";
const HEADER_KEY = "another-key-for-tests";

for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"])
  vi.stubEnv(`OPENAI_${name}`, "from-the-environment");
vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-extra: from-the-environment");

const nowhere = `http://127.0.0.1:${await freePort()}/v1`;
vi.stubEnv("OPENAI_BASE_URL", nowhere);

const { client, context, a, b, c, written } = await chatSystem({
  config: (nodes) => ({
    models: {
      a: { ...entryOf(nodes.a, "a"), apiKey: API_KEY, headers: { "X-Api-Key": HEADER_KEY } },
      b: { ...entryOf(nodes.b, "b"), parameters: { temperature: 0, tool_choice: "required" } },
      roomy: { ...entryOf(nodes.c, "c"), contextTokens: 32_768 },
      down: { url: nowhere, model: "m" },
      hasty: { ...entryOf(nodes.c, "c"), timeoutMs: 50 },
      plain: { ...entryOf(nodes.c, "c"), toolCalls: "text", apiKey: "lm-studio" },
    },
    chat: {
      routing: {
        default: ["a", "b"],
        down: ["down", "b"],
        slow: ["hasty", "b"],
        text: ["plain"],
        roomy: ["roomy"],
      },
    },
  }),
});

const ask = (category?: string) => client.chat({ text: "Hello", mode: "simple", category });

const SET = { id: "1", function: { name: "lab__set", arguments: '{"key":"k","value":1}' } };
const WRITING = { content: "On it.", tool_calls: [SET] };

test.each<[string, ScriptLine]>([
  [
    "429 Slow down",
    { status: 429, body: '{"error":{"message":"Slow down"}}', headers: { "retry-after": "60" } },
  ],
  ["500", { status: 500, body: "" }],
  ["307", () => ({ status: 307, body: "", headers: { location: `${c.url}/chat/completions` } })],
  [
    "502 with a web page: Bad Gateway.",
    { status: 502, body: "<!DOCTYPE html>\n<html><title>Bad Gateway</title><body>nginx</body></html>" },
  ],
  ["200 Unexpected endpoint", { status: 200, body: '{"error":"Unexpected endpoint or method."}' }],
  ["200 Overloaded", replying(WRITING, {}, { error: { message: "Overloaded" } })],
  [
    "200 Provider left",
    replying(WRITING, { finish_reason: "error", error: { code: 502, message: "Provider left" } }),
  ],
  ['200 {"code":502}', { status: 200, body: '{"error":{"code":502}}' }],
  ["content_filter", replying(WRITING, { finish_reason: "content_filter" })],
  ["in the middle of a call", replying(WRITING, { finish_reason: "length" })],
  ["toolCalls: text", { status: 400, body: '{"error":{"message":"gemma3 does not support tools"}}' }],
  ["contextChars", { status: 400, body: '{"error":{"message":"It exceeds the available context size"}}' }],
  ["not JSON", { status: 200, body: "<html>" }],
  ["not a chat completion", { status: 200, body: '{"choices":[]}' }],
  ["empty", ""],
  ["more than 1048576 bytes", "x".repeat(2_000_000)],
])("a node that fails with %s is asked once, and the next answers", async (reason, line) => {
  a.otherwise(line);
  b.script("From b.");
  const reply = await ask();
  expect(reply).toMatchObject({ status: "completed", text: "From b.", provider: "b", model: "model-b" });
  expect(reply.chain[0]?.fallbacks).toEqual([{ node: "a", reason: expect.stringContaining(reason) }]);
  expect([a.requests.length, c.requests.length, written()]).toEqual([1, 0, []]);
});

test("an empty error is none", async () => {
  a.script(replying({ content: "Fine." }, { error: null }, { error: { code: 0, message: "" } }));
  expect(await ask()).toMatchObject({ text: "Fine.", provider: "a" });
});

test("the last node is told that its call was cut off, and may write it again", async () => {
  c.script(replying(WRITING, { finish_reason: "length" }), "Too long.");
  expect([(await ask("roomy")).text, written()]).toEqual(["Too long.", []]);
  expect(c.requests[1]?.prompt).toContain("cut off");
});

test("a provider's own fields go back to it, and to no other node or caller", async () => {
  const fields = { reasoning_content: "private ".repeat(200), reasoning_details: [{ id: "private-id" }] };
  const call = {
    ...SET,
    id: "private-id",
    type: "function",
    extra_content: { google: { thought_signature: "private" } },
  };
  a.script(replying({ content: null, refusal: null, ...fields, tool_calls: [{ index: 0, ...call }] }));
  b.script("From b.");
  const reply = await ask();
  expect(a.requests[1]?.messages.slice(2)).toEqual([
    { role: "assistant", content: null, ...fields, tool_calls: [call] },
    { role: "tool", tool_call_id: "private-id", content: expect.any(String) },
  ]);
  // Gemini and DeepSeek refuse a call that is not theirs, so the next node gets it as a note.
  expect(b.requests[0]?.messages.map(({ role }) => role)).toEqual(["system", "user"]);
  const events = await Array.fromAsync(client.followChat(reply.conversation));
  expect(JSON.stringify([b.requests, events, reply])).not.toContain("private");
});

test("a message that a small context cannot hold is not sent, and the error says what to raise", async () => {
  const text = "What do these words say? ".repeat(800);
  const { status, error } = await client.chat({ text, mode: "simple" });
  expect([status, a.requests, b.requests]).toEqual(["failed", [], []]);
  expect(error).toMatch(/4096 tokens.*OLLAMA_CONTEXT_LENGTH.*contextTokens/);

  const counted = (tokens: number) =>
    replying({ content: "Little." }, {}, { usage: { prompt_tokens: tokens } });
  const cached = { prompt_tokens: 300, prompt_tokens_details: { cached_tokens: 4900 } };
  c.script(counted(2050), counted(5200), replying({ content: "Still little." }, {}, { usage: cached }));
  const askRoomy = () => client.chat({ text, mode: "simple", category: "roomy" });
  expect(await askRoomy()).toMatchObject({
    status: "failed",
    error: expect.stringMatching(/cut the prompt to 2050.*OLLAMA_CONTEXT_LENGTH/),
  });
  expect([(await askRoomy()).text, (await askRoomy()).text]).toEqual(["Little.", "Still little."]);
  expect(c.requests[1]?.prompt).toContain(text);
});

test.each([
  ["down", "It could not be reached (ECONNREFUSED)."],
  ["slow", "It did not answer in 50 ms."],
])("so does one that is %s", async (category, reason) => {
  c.script(heldReply().line);
  b.script("From b.");
  expect(await ask(category)).toMatchObject({ provider: "b", chain: [{ fallbacks: [{ reason }] }] });
});

test("the next node takes over in mid-stage, with the results so far, and keeps the stage", async () => {
  a.script(calling("lab__echo", { value: "first" }));
  b.script(calling("lab__echo", { value: "second" }), "Both.");
  expect(await ask()).toMatchObject({ text: "Both.", provider: "b", turns: 3 });
  expect(b.requests[0]?.prompt).toContain("first");
  expect(a.requests).toHaveLength(2);
});

test("a node's parameters are sent, but none that is about tools once there are none", async () => {
  b.script(calling("lab__echo"), calling("lab__echo"), "Stopped.");
  await ask("down");
  expect(b.requests.slice(1).map(({ parameters }) => parameters)).toEqual([
    { stream: false, temperature: 0, tool_choice: "required" },
    { stream: false, temperature: 0 },
  ]);
});

test("when every node fails, the reply says why each did", async () => {
  const reply = await ask();
  expect(reply).toMatchObject({
    status: "failed",
    text: "",
    model: null,
    provider: null,
    chain: [{ node: null, model: null }],
    error: expect.stringMatching(/a: It answered 500.*b: It answered 500/),
  });

  a.script("Now I can.");
  await client.chat({ text: "Try again", conversation: reply.conversation });
  expect(a.requests[0]?.prompt).toMatch(/Hello\n.*no answer.*\nTry again/);
});

test("an answer that reached the limit of tokens says so", async () => {
  const choices = [{ message: { content: "It is" }, finish_reason: "length" }];
  a.script({ status: 200, body: JSON.stringify({ choices }) });
  expect(await ask()).toMatchObject({
    status: "completed",
    text: "It is",
    error: expect.stringContaining("cut short"),
  });
});

test("a stand-in key that is also a word is blanked in errors, and nowhere else", async () => {
  const value = ".cache/lm-studio/models";
  c.script(calling("lab__set", { key: "k", value }), value, { status: 401, body: "Not lm-studio" });
  expect([(await ask("text")).text, ...written()]).toEqual([value, value]);
  expect((await ask("text")).error).toContain("401 Not [secret]");
});

test("a node that takes no tools is told of them in its prompt", async () => {
  c.script('{"name": "lab__echo", "arguments": {"value": 7}}', "Seven.");
  expect(await ask("text")).toMatchObject({ text: "Seven.", tools_used: ["lab:echo"] });
  expect(c.requests[0]).toMatchObject({
    tools: [],
    prompt: expect.stringContaining("execute: Runs TypeScript"),
  });
  expect(c.requests[1]?.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
});

test("a key goes to its own node alone, and into no reply, event or log line", async () => {
  const warn = vi.spyOn(context.logger, "warn");
  const quoted = `Wrong key ${API_KEY} or ${HEADER_KEY}`;
  a.script({ status: 401, body: JSON.stringify({ error: { message: quoted } }) });
  b.script("From b.");
  const refused = await ask();
  expect(a.requests[0]?.headers).toMatchObject({
    authorization: `Bearer ${API_KEY}`,
    "x-api-key": HEADER_KEY,
  });
  expect(b.requests[0]?.headers.authorization).toBeUndefined();
  expect(JSON.stringify([a.requests, b.requests])).not.toContain("from-the-environment");

  a.script(quoted);
  const echoed = await ask();
  expect(echoed.text).toBe("Wrong key [secret] or [secret]");
  const events = await Array.fromAsync(client.followChat(refused.conversation));
  expect(warn).toHaveBeenCalled();
  expect(JSON.stringify([refused, events, warn.mock.calls, await client.models()])).not.toContain(
    "key-for-tests",
  );
});

test.each([
  ["down", "could not be reached"],
  ["hasty", "did not answer in 50 ms"],
])("a checkpoint goes to a person if its model is %s", async (checkpointModel, reason) => {
  c.script(heldReply().line);
  const code = `await mcp.lab.set({ key: "k", value: await mcp.lab.echo({}) });`;
  const options = { mode: "guided", checkpointModel, agentWaitMs: 0 };
  const { pending } = await client.submit({ code, options }, { waitMs: 60_000 });
  expect(pending).toMatchObject([{ audience: "person", reason: expect.stringContaining(reason) }]);
  expect(written()).toEqual([]);
});
