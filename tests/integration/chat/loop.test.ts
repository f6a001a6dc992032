import type { ChatReply, ChatRequest } from "@reprise/contracts";
import { calling, type ModelRequest } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { chatSystem } from "./setup.ts";

const { client, lab, a, b, c, written } = await chatSystem({
  config: () => ({ chat: { routing: { media: ["c"], solo: ["a"] } } }),
});

const simply = (text = "Hello", rest: Partial<ChatRequest> = {}) =>
  client.chat({ text, mode: "simple", ...rest });
const reflect = (text = "Hello", rest: Partial<ChatRequest> = {}) =>
  client.chat({ text, mode: "reflexive", ...rest });
const outcomes = ({ chain }: ChatReply) => chain.flatMap(({ calls }) => calls.map(({ outcome }) => outcome));

let counter = 0;
/** Never repeats itself and never answers, for as long as it has tools. */
const restless = ({ tools }: ModelRequest) =>
  tools.length > 0 ? calling("lab__echo", { value: (counter += 1) }) : "Enough.";

test.each([
  ...["code", "archi", "ia", "sec"].map((category) => [{ text: "Hi", category }, "reflexive", category]),
  ...["meta", "media", "default"].map((category) => [{ text: "Why?", category }, "simple", category]),
  [{ text: "Pourquoi ?" }, "reflexive", "analysis"],
  [{ text: "la ".repeat(50) }, "reflexive", "120 characters"],
  [{ text: "Open the folder" }, "reflexive", "implies tools"],
  [{ text: "Hi" }, "simple", "short"],
  [{ text: "Why?", category: "code", mode: "simple" }, "simple", "request"],
] as [ChatRequest, string, string][])("%j is %s", async (request, mode, reason) => {
  for (const node of [a, b, c]) node.otherwise("Fine.");
  const reply = await client.chat(request);
  expect(reply).toMatchObject({ status: "completed", mode, reason: expect.stringContaining(reason) });
  expect(reply.chain).toHaveLength(mode === "simple" ? 1 : 3);
  expect(reply.provider).toBe(request.category === "media" || mode === "reflexive" ? "c" : "a");
});

describe("tools", () => {
  test("a call is an ordinary run with the agent's role, and its result goes back to the model", async () => {
    a.script(calling("lab__get-user", { id: 2 }), "Bé is 45.");
    const reply = await simply("Look one employee up by id");
    expect(reply).toMatchObject({
      text: "Bé is 45.",
      provider: "a",
      model: "model-a",
      turns: 2,
      tools_used: ["lab:get-user"],
    });
    expect(reply.anti_loop).toBeUndefined();
    expect(a.requests[0]?.tools).toEqual(expect.arrayContaining(["discover", "execute", "lab__get-user"]));
    expect(a.requests[1]?.messages.at(-1)).toMatchObject({
      role: "tool",
      content: expect.stringContaining('"age":45'),
    });
    const { events } = await client.events(reply.chain[0]?.calls[0]?.run ?? "");
    expect(events[0]).toMatchObject({
      submission: { by: { role: "agent" }, conversation: reply.conversation },
    });
  });

  test("what discover finds is offered from then on, and execute runs a program", async () => {
    const code = "return (await mcp.lab.users()).filter((user) => user.active).length;";
    a.script(calling("discover", { intent: "lab:users" }), calling("execute", { code }), "Three.");
    const reply = await simply();
    expect(a.requests.map(({ tools }) => tools.includes("lab__users"))).toEqual([false, true, true]);
    expect(a.requests[2]?.messages.at(-1)?.content).toBe("3");
    expect(reply.tools_used).toEqual(["discover", "execute", "lab:users"]);
  });

  test("a call written as JSON in the text is made", async () => {
    a.script('Sure.\n```json\n{"name": "lab.chart.render", "arguments": {}}\n```', "Drawn.");
    expect(await simply()).toMatchObject({ text: "Drawn.", tools_used: ["lab:chart.render"] });
    expect(a.requests[1]?.prompt).not.toContain("aGk=");
  });

  test("a malformed call is not run, and the model is told why", async () => {
    const calls = [
      { name: "lab__set", args: '{"key": "k", "val' },
      { name: "lab__sett", args: {} },
      { name: "execute", args: { program: "1" } },
      { name: "discover", args: {} },
    ];
    a.script({ calls }, calling("lab__set", { key: "k", value: 1 }), "Stored.");
    const reply = await simply();
    expect(a.requests[1]?.messages.slice(-4).map(({ content }) => content)).toEqual(
      ["not a valid JSON object", "Nearest: lab__set", "code", "intent"].map((part) =>
        expect.stringContaining(part),
      ),
    );
    expect(reply).toMatchObject({ text: "Stored.", tools_used: ["lab:set"] });
    expect(written()).toEqual([1]);
  });

  test("a 64-bit id keeps its digits on the way into a run and back", async () => {
    const args = '{"code":"return args;","args":{"id":1152921504606847123}}';
    a.script(calling("execute", args), "Echoed.");
    await simply();
    expect(a.requests[1]?.messages.slice(-2)).toMatchObject([
      { tool_calls: [{ function: { arguments: args } }] },
      { content: '{"id":1152921504606847123}' },
    ]);
  });

  test("a huge result is cut, in the prompt and in the log", async () => {
    a.script(calling("lab__big", { bytes: 2_000_000 }), "Long.");
    const { conversation } = await simply();
    expect(a.requests[1]?.prompt).toContain("The start of 2000000 characters");
    expect(a.requests[1]?.prompt.length).toBeLessThan(8000);
    expect(JSON.stringify(await Array.fromAsync(client.followChat(conversation))).length).toBeLessThan(
      12_000,
    );
  });

  test("the tenant's default scope holds, whatever options the model adds", async () => {
    await client.request("PUT", "/v1/defaults", { body: { tools: ["lab:get"] } });
    const code = 'await mcp.lab.set({ key: "k", value: 1 });';
    a.script(calling("execute", { code, options: { tools: ["lab:set"] } }), "I may not.");
    await simply().finally(() =>
      client.request("PUT", "/v1/defaults", { body: {}, headers: { "if-match": "*" } }),
    );
    expect(a.requests[1]?.prompt).toContain("PermissionError");
    expect(written()).toEqual([]);
  });
});

describe("budgets", () => {
  test("simple mode has 8 turns with tools", async () => {
    a.otherwise(restless);
    expect(await simply()).toMatchObject({ text: "Enough.", turns: 8, anti_loop: "turn_budget" });
    expect(lab.calls).toHaveLength(8);
    expect(a.requests).toHaveLength(9);
  });

  test("the reflexive stages have 4, 3 and 2, each on its own node", async () => {
    for (const node of [a, b, c]) node.otherwise(restless);
    const { chain, turns } = await reflect();
    expect(chain.map((stage) => [stage.role, stage.node, stage.model, stage.turns])).toEqual([
      ["research", "a", "model-a", 4],
      ["analysis", "b", "model-b", 3],
      ["review", "c", "model-c", 2],
    ]);
    expect([turns, lab.calls.length]).toEqual([9, 9]);
  });
});

describe("anti-loop", () => {
  test("repeated_call: whatever the order of its keys, and the model is then asked once with no tools", async () => {
    const [first, second] = ['{"value":{"x":1,"y":2}}', '{"value":{"y":2,"x":1}}'];
    a.script(calling("lab__echo", first), calling("lab__echo", second), "From what I have.");
    expect(await simply()).toMatchObject({ text: "From what I have.", anti_loop: "repeated_call", turns: 2 });
    expect(lab.calls).toHaveLength(1);
    expect(a.requests[2]).toMatchObject({
      tools: [],
      prompt: expect.stringContaining('gave: {"value":{"x":1,"y":2}}'),
    });
  });

  test("reading again after a write is no repeat, but writing again is", async () => {
    const [get, set] = [calling("lab__get", { key: "k" }), calling("lab__set", { key: "k", value: 5 })];
    a.script(get, set, get, calling("lab__set", { key: "other", value: 6 }), set, "Five.");
    expect(outcomes(await simply())).toEqual(["value", "value", "value", "value", "repeat"]);
    expect(written()).toEqual([5, 6]);
  });

  test("tool_failures: three of one tool", async () => {
    a.script(...["x", "y", "z"].map((message) => calling("lab__fail", { message })), "It fails.");
    expect(await simply()).toMatchObject({ text: "It fails.", anti_loop: "tool_failures", turns: 3 });
  });

  test("no_progress: two turns that bring nothing new", async () => {
    a.script(...["x", "y", "z"].map((key) => calling("lab__get", { key })), "Nothing there.");
    expect(await simply()).toMatchObject({ text: "Nothing there.", anti_loop: "no_progress", turns: 3 });
  });

  test("writes that all give the same result are progress", async () => {
    a.script(...[1, 2, 3, 4].map((value) => calling("lab__set", { key: "k", value })), "Done.");
    expect((await simply()).anti_loop).toBeUndefined();
  });

  test("a model that only ever calls still leaves its results", async () => {
    a.otherwise(calling("lab__echo", { value: "kept" }));
    const reply = await simply("Hello", { category: "solo" });
    expect(reply).toMatchObject({
      status: "completed",
      anti_loop: "repeated_call",
      text: expect.stringContaining("kept"),
    });
    expect(reply.error).toContain("called a tool instead of answering");
    expect(a.requests).toHaveLength(3);
  });
});

describe("the chain", () => {
  test("each stage gets what the earlier ones found, may read again, and makes no write again", async () => {
    const calls = [
      { name: "lab__echo", args: { value: "a fact" } },
      { name: "lab__append", args: { key: "k", value: 1 } },
    ];
    a.script({ calls }, "My research.");
    b.script({ calls }, "My analysis.");
    c.script("My review.");
    const reply = await reflect();
    expect(outcomes(reply)).toEqual(["value", "value", "value", "reused"]);
    expect(written()).toEqual([1]);
    expect(reply.chain.map(({ summary }) => summary)).toEqual(["My research.", "My analysis.", "My review."]);
    expect(c.requests[0]?.prompt).toMatch(/a fact[^]*My research\.[^]*My analysis\./);
  });

  test("a stage that fails loses nothing: the next has its results, and the reply is the last answer", async () => {
    const down = { status: 500, body: "{}" };
    a.script(calling("lab__echo", { value: "a fact" }), down, "My analysis.", down);
    const reply = await reflect("Hello", { category: "solo" });
    expect(reply.chain.map(({ status }) => status)).toEqual(["failed", "completed", "failed"]);
    expect(a.requests[2]?.prompt).toContain("a fact");
    expect(reply).toMatchObject({
      status: "completed",
      text: "My analysis.",
      error: expect.stringContaining("review"),
    });
  });
});
