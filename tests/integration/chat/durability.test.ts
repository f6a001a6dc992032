import { Conversations } from "@reprise/conversations";
import { isIdle } from "@reprise/server";
import { startAgent } from "@reprise/services/agent";
import { calling, Lab, replying, startNats, until } from "@reprise/testing";
import { afterEach, expect, test, vi } from "vitest";
import { recoverChats } from "../../../apps/cli/src/backup/recover-chats.ts";
import { shared } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";
import { CHAT_SERVICES, chatSystem, entryOf, heldReply } from "./setup.ts";

const nats = shared(await startNats());
afterEach(() => void vi.restoreAllMocks());
const { client, context, lab, a, b, c, final, written, restart } = await chatSystem({ natsUrl: nats.url });

const append = (value: number, server = "lab") => calling(`${server}__append`, { key: "k", value });
const send = (text: string, conversation?: string) => client.chat({ text, conversation }, { waitMs: 0 });

test("a restart in mid-chain repeats no tool call and no finished turn", async () => {
  a.script(append(1), "Researched.");
  b.script(append(2), heldReply().line, "Analyzed.");
  c.script("Reviewed.");
  const sent = await send("Why?");
  await until(() => b.requests.length === 2);
  await restart();
  expect(await final(sent)).toMatchObject({ text: "Reviewed.", turns: 5 });
  expect(written()).toEqual([1, 2]);
  expect([a, b, c].map(({ requests }) => requests.length)).toEqual([2, 3, 1]);
  expect(b.requests[2]?.messages).toEqual(b.requests[1]?.messages);
});

test("a run that was started but not recorded is found again", async () => {
  const { streams } = context.bus;
  const appendToLog = streams.append.bind(streams);
  let losses = 0;
  vi.spyOn(streams, "append").mockImplementation(async (subject, payload, options) => {
    if (subject.topic !== "history.chat" || !payload.includes("call.started") || losses > 0)
      return appendToLog(subject, payload, options);
    losses += 1;
    await until(() => lab.writes.length > 0);
    throw new Error("The log is away.");
  });
  a.script(append(1), "Once.");
  expect((await final(await send("Add one"))).text).toBe("Once.");
  expect([losses, written()]).toEqual([1, [1]]);
});

test("a decision outlives a restart, and so does the reasoning that led to it", async () => {
  const call = {
    id: "c1",
    type: "function",
    function: { name: "gated__append", arguments: '{"key":"k","value":1}' },
    extra_content: { google: { thought_signature: "c2ln" } },
  };
  const message = { content: null, reasoning_content: "One more.", tool_calls: [call] };
  a.script(replying(message), "Appended.");
  const waiting = await client.chat({ text: "Add one" });
  await restart();
  const [decision] = (await client.chatReply(waiting)).pending;
  await client.decide(decision?.run ?? "", decision?.id ?? "", { action: "approve" });
  expect((await final(waiting)).text).toBe("Appended.");
  expect(written()).toEqual([1]);
  expect(a.requests[1]?.messages[2]).toEqual({ role: "assistant", ...message });
});

test("messages sent at once, to two agents, are answered in turn and once each", async () => {
  const replica = await startAgent(context);
  const held = heldReply();
  a.script(held.line).otherwise(({ messages }) =>
    messages.at(-1)?.role === "tool" ? `After ${messages.length}.` : append(Number(messages.at(-1)?.content)),
  );
  const { conversation } = await send("Hi");
  const sent = await Promise.all(["1", "2", "3", "4"].map((text) => send(text, conversation)));
  expect(sent.map(({ status }) => status)).toEqual(["queued", "queued", "queued", "queued"]);
  held.give("Hello.");
  await Promise.all(sent.map(final));
  await replica.stop();
  const [, ...messages] = (await client.conversation(conversation)).messages;
  expect(messages.map(({ text }) => text)).toEqual(["After 6.", "After 8.", "After 10.", "After 12."]);
  expect(written()).toEqual(messages.map(({ question }) => Number(question)));
  expect(a.requests).toHaveLength(9);
});

test.each([
  [true, { status: "completed", text: "Back." }],
  [false, { status: "failed", error: expect.stringContaining("backup") }],
])("after a restore, an open chat goes on only if runs may (%s)", async (mayResume, reply) => {
  const conversations = new Conversations(context.bus);
  const ref = { tenant: "default", conversation: `restored-${mayResume}` };
  const asked = {
    at: 1,
    message: "m",
    text: "Hi",
    mode: "simple",
    reason: "",
    by: await client.me(),
    digest: "",
  } as const;
  await conversations.append(await conversations.load(ref), [{ type: "message.received", ...asked }], "gone");
  a.script("Back.");
  const gateway = { url: client.url, activeRequests: () => 0, stop: async () => {} };
  expect(await isIdle(context, gateway)).toBe(false);
  await recoverChats(context.bus, mayResume);
  expect((await Array.fromAsync(client.followChat(ref.conversation))).at(-1)).toMatchObject({ reply });
  expect(await isIdle(context, gateway)).toBe(true);
});

test("a decision that expires lets the chat go on, and after a write in doubt it may only read", async () => {
  const config = {
    mcpServers: { lab: { url: lab.url }, gated: { url: lab.url }, hasty: { url: lab.url, timeoutMs: 1000 } },
    permissions: { lab: { approvalMode: "auto" }, hasty: { approvalMode: "auto" } },
    models: { a: entryOf(a, "a") },
    chat: { learnerWaitMs: 0 },
    decisions: { expireAfterMs: 50 },
  };
  await using system = await startSystem({ services: CHAT_SERVICES, config, lab });
  const outcomes = async () => {
    const sent = await system.client.chat({ text: "Add one" });
    const { chain } = await system.client.chatReply(sent, { waitMs: 60_000, until: "ended" });
    return chain[0]?.calls.map(({ outcome }) => outcome);
  };
  a.script(append(1, "gated"), "Nobody answered.");
  expect([await outcomes(), written()]).toEqual([["error"], []]);

  const reworded = calling("execute", { code: 'await mcp.lab.append({ key: "k", value: 1 });' });
  a.script(append(1, "hasty"), reworded, calling("lab__get", { key: "k" }), "It is there.");
  const release = lab.hold("append");
  expect([await outcomes().finally(release), written()]).toEqual([["error", "error", "value"], [1]]);
  expect(a.requests[1]?.prompt).toContain("may or may not have happened");
});

test("a message that comes while the servers are starting is offered their tools", async () => {
  const release = lab.hold("tools/list");
  const config = {
    models: { a: entryOf(a, "a") },
    chat: { learnerWaitMs: 0 },
    catalogue: WAIT,
  };
  await using system = await startSystem({ services: ["gateway", "executor", "agent"], config, lab });
  a.script("Hello.");
  const sent = await system.client.chat({ text: "List all employees" }, { waitMs: 200 }).finally(release);
  await system.client.chatReply(sent, WAIT);
  expect(a.requests[0]?.tools).toContain("lab__users");
});

test("a call is checked against the tool's real schema, not the one that was offered", async () => {
  const properties = { id: { type: "integer" }, names: { type: "array" } };
  const inputSchema = { type: "object", properties, oneOf: [{ required: ["id"] }, { required: ["names"] }] };
  await using picky = await new Lab([
    { name: "find", description: "Finds a customer", inputSchema },
  ]).listen();
  const config = { models: { a: entryOf(a, "a") }, chat: { learnerWaitMs: 0 } };
  await using system = await startSystem({ services: CHAT_SERVICES, config, lab: picky });
  a.script(calling("lab__find", { id: 1, names: [] }), calling("lab__find", { id: 1 }), "Found.");
  await system.client.chat({ text: "Find a customer", mode: "simple" });
  expect(a.requests[0]?.schemas["lab__find"]).toEqual({
    type: "object",
    description: "Give one of these sets of arguments: (id) or (names).",
    properties: { ...properties, names: { type: "array", items: {} } },
  });
  expect(picky.calls.map(({ args }) => args)).toEqual([{ id: 1 }]);
});

test("with no model, the route says how to add one", async () => {
  await using system = await startSystem({ services: ["gateway", "agent"], lab });
  await expect(system.client.chat({ text: "Hi" })).rejects.toThrow(
    /No model is configured.*models: \{ local/,
  );
});
