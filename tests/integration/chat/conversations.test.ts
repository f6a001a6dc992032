import { type Answer, type ChatReply, chatReply } from "@reprise/contracts";
import { expireRuns, Ledger, Signer } from "@reprise/journal";
import { calling, until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { sweepAfter } from "../../support/retention.ts";
import { OPERATOR_KEY, WAIT } from "../../support/system.ts";
import { newTenant, setQuotas } from "../../support/tenants.ts";
import { chatSystem, heldReply } from "./setup.ts";

// With one slot, a chat that held it while waiting would block every other.
const { client, context, a, final, written } = await chatSystem({
  config: () => ({ chat: { slots: 1, routing: { default: ["a"] } } }),
});

const GATED = calling("gated__append", { key: "k", value: 1 });
const say = (text: string, conversation?: string) => client.chat({ text, conversation });
const send = (text: string, conversation?: string) => client.chat({ text, conversation }, { waitMs: 0 });

function answer({ pending: [decision] }: ChatReply, action: Answer["action"], by = client) {
  return by.decide(decision?.run ?? "", decision?.id ?? "", { action });
}

function streamed(text: string, signal?: AbortSignal): Promise<Response> {
  const headers = { authorization: `Bearer ${OPERATOR_KEY}`, accept: "text/event-stream" };
  return fetch(`${client.url}/v1/chat`, { method: "POST", headers, body: JSON.stringify({ text }), signal });
}

describe("the gate", () => {
  test("suspends the chat, which holds no slot, and goes on by itself once a person approves", async () => {
    a.script(GATED, "Meanwhile.", "Appended.");
    const waiting = await say("Add one");
    expect(chatReply.parse(waiting)).toMatchObject({
      status: "needs_confirm",
      pending: [{ kind: "approval", calls: [{ tool: "gated:append" }] }],
    });
    expect((await client.conversations()).conversations[0]).toMatchObject({
      id: waiting.conversation,
      status: "needs_confirm",
    });
    expect((await say("Another chat")).text).toBe("Meanwhile.");
    await expect(answer(waiting, "approve", client.withRole("agent"))).rejects.toMatchObject({
      code: "forbidden",
    });
    expect(written()).toEqual([]);

    await answer(waiting, "approve");
    await until(() => a.requests.length === 3);
    expect(await final(waiting)).toMatchObject({ status: "completed", text: "Appended.", pending: [] });
    expect(written()).toEqual([1]);
  });

  test("a model cannot approve, nor ask twice for what was refused", async () => {
    a.script(
      GATED,
      calling("control", { action: "answer", answer: { action: "approve" } }),
      GATED,
      "You said no.",
    );
    const waiting = await say("Add one");
    await answer(waiting, "reject");
    expect(await client.chatReply(waiting, WAIT)).toMatchObject({
      text: "You said no.",
      anti_loop: "repeated_call",
    });
    expect(a.requests[2]?.prompt).toMatch(/PermissionError[^]*no such tool/);
    expect(written()).toEqual([]);
  });

  test("an edit is told to the model and shown, and the call is made neither as edited nor as asked again", async () => {
    const EDIT = "A person edited the call to gated:append before approving it: value is 50 instead of 500.";
    const append = (value: number) => ({ name: "gated__append", args: { key: "k", value } });
    const code = 'await mcp.gated.append({ key: "k", value: 500 }); throw new Error("Sent 500.");';
    const cases = [
      [append(500), "value", append(500)],
      [{ name: "execute", args: { code } }, "error", append(50)],
    ] as const;
    for (const [first, outcome, again] of cases) {
      a.script({ calls: [first] }, { calls: [again] }, "Done.");
      const waiting = await say("Add 500");
      const [{ run, id }] = waiting.pending;
      await client.decide(run, id, { action: "approve", args: [append(50).args] });
      expect((await final(waiting)).chain[0]?.calls).toMatchObject([
        { outcome, edits: [EDIT] },
        { outcome: "repeat" },
      ]);
      expect(a.requests.map(({ prompt }) => prompt.includes(EDIT))).toEqual([false, true, true]);
    }
    expect(written()).toEqual([50, 50]);
  });

  test("a stream tells of each decision of a run, and of the reply", async () => {
    const code = 'for (const value of [1, 2]) await mcp.gated.append({ key: "k", value });';
    a.script(calling("execute", { code }), "Both.");
    const statuses = [];
    for await (const item of client.followChat((await send("Add two")).conversation)) {
      if (item.type !== "reply" || item.reply.status === "running") continue;
      statuses.push(item.reply.status);
      if (item.reply.status === "needs_confirm") await answer(item.reply, "approve");
    }
    expect(statuses).toEqual(["needs_confirm", "needs_confirm", "completed"]);
    expect(written()).toEqual([1, 2]);
  });

  test("a message behind a decision is queued, and a conversation's queue is bounded", async () => {
    a.script(GATED).otherwise("Next.");
    const waiting = await say("Add one");
    const { conversation, pending } = waiting;
    let last = waiting;
    for (let count = 1; count < 8; count += 1) last = await say("Yes, go ahead", conversation);
    expect(last).toMatchObject({ status: "queued", pending });
    await expect(say("Well?", conversation)).rejects.toMatchObject({ code: "not_finished" });
    await expect(client.deleteConversation(conversation)).rejects.toMatchObject({ code: "not_finished" });
    await client.command(pending[0]?.run ?? "", { type: "abort" });
    expect((await final(last)).text).toBe("Next.");
    expect(written()).toEqual([]);
  });
});

describe("a conversation", () => {
  test("gives the model its earlier turns", async () => {
    a.script("Hello, Ana.", "Ana.");
    const { conversation } = await say("I am Ana");
    await say("Who am I?", conversation);
    expect(a.requests[1]?.messages.slice(1).map(({ content }) => content)).toEqual([
      "I am Ana",
      "Hello, Ana.",
      "Who am I?",
    ]);
    expect(await client.conversation(conversation)).toMatchObject({
      title: "I am Ana",
      messages: [{ text: "Hello, Ana." }, { text: "Ana." }],
    });
  });

  test("with an idempotency key, a message is answered once", async () => {
    a.script("Once.");
    const keyed = (text: string) => client.chat({ text }, { idempotencyKey: "clé" });
    const [first, second] = await Promise.all([keyed("Hi"), keyed("Hi")]);
    expect([second, await keyed("Hi")]).toEqual([first, first]);
    expect(a.requests).toHaveLength(1);
    await expect(keyed("Bye")).rejects.toMatchObject({ code: "idempotency_conflict" });
  });

  test("streams its progress, and ends with the reply", async () => {
    a.script(calling("lab__echo"), "Echoed.");
    const text = await (await streamed("Hi")).text();
    expect(text.match(/(?<=^event: ).*/gm)?.join(" ")).toBe(
      "message.received tools.found stage.started model.replied call.started call.ended model.replied stage.ended message.ended reply",
    );
    const { reply } = JSON.parse(text.split("data: ").at(-1) ?? "") as { reply: ChatReply };
    expect(reply.text).toBe("Echoed.");
    const rest = await Array.fromAsync(client.followChat(reply.conversation, { after: 7 }));
    expect(rest).toMatchObject([{ index: 8 }, { reply }]);
    expect(await Array.fromAsync(client.followChat(reply.conversation, { after: 8 }))).toEqual([]);
  });

  test("goes on when its caller leaves", async () => {
    const held = heldReply();
    a.script(held.line);
    const leaving = new AbortController();
    await streamed("Leaving", leaving.signal);
    await until(() => a.requests.length === 1);
    leaving.abort();
    held.give("Kept.");
    const [listed] = (await client.conversations()).conversations;
    const events = await Array.fromAsync(client.followChat(listed?.id ?? ""));
    expect(events.at(-1)).toMatchObject({ reply: { question: "Leaving", text: "Kept." } });
  });

  test("is taken in at once while every slot is busy, and answered when one is free", async () => {
    const held = heldReply();
    a.script(held.line, "Second.");
    await send("Slow");
    await until(() => a.requests.length === 1);
    const behind = await send("Behind");
    expect([behind.status, behind.chain, a.requests.length]).toEqual(["running", [], 1]);
    held.give("First.");
    expect((await final(behind)).text).toBe("Second.");
  });

  test("is its tenant's alone", async () => {
    a.otherwise("Private.");
    const reply = await say("Hi");
    const { client: other } = await newTenant(client);
    const { conversation } = reply;
    const attempts = [
      () => other.conversation(conversation),
      () => other.chatReply(reply),
      () => other.chat({ text: "Hi", conversation }),
      () => other.followChat(conversation).next(),
      () => other.deleteConversation(conversation),
      () => client.chat({ text: "Hi", conversation: "a.>" }),
      () => client.chatReply({ conversation, message: "none" }),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "not_found" });
    expect(await other.conversations()).toEqual({ conversations: [] });
    expect((await other.chat({ text: "Read the value stored under a key" })).text).toBe("Private.");
    expect(a.requests.at(-1)?.tools.join()).not.toContain("lab__");
  });

  test("is listed newest first, in pages, until it is deleted", async () => {
    a.otherwise("Yes.");
    const titles = async (cursor?: string) => {
      const { conversations, next } = await client.conversations({ limit: 2, cursor });
      return { titles: conversations.map(({ title }) => title), next };
    };
    const [, , third] = [await say("One"), await say("Two"), await say("Three"), await say("Four")];
    await client.deleteConversation(third.conversation);
    const first = await titles();
    expect([first.titles, (await titles(first.next)).titles[0]]).toEqual([["Four", "Two"], "One"]);
    await expect(client.conversation(third.conversation)).rejects.toMatchObject({ code: "not_found" });
  });

  test("is held to its tenant's quotas", async () => {
    await setQuotas(client, "default", { concurrentRuns: 1 });
    const blocking = await client.submit({ code: 'await mcp.gated.delete({ key: "k" });' }, WAIT);
    a.script(calling("lab__echo"), "Too busy.");
    await say("Echo");
    expect(a.requests[1]?.prompt).toContain("as many unfinished runs as its quota allows");
    await client.command(blocking.id, { type: "abort" });

    await setQuotas(client, "default", { concurrentRuns: "default", storedBytes: 1 });
    const refused = say("Hi").finally(() => setQuotas(client, "default", { storedBytes: "default" }));
    await expect(refused).rejects.toMatchObject({ code: "quota_exceeded" });
  });

  test("needs some text", async () => {
    await expect(say(" \n")).rejects.toMatchObject({ code: "invalid_request" });
  });
});

describe("a conversation goes", () => {
  test("when one of its runs is erased, once it has its replies", async () => {
    const held = heldReply();
    a.script(calling("lab__echo", { value: "private" }), held.line);
    const sent = await send("Echo");
    await until(() => a.requests.length === 2);
    const run = (await client.chatReply(sent)).chain[0]?.calls[0]?.run;
    const erase = () => client.request("DELETE", `/v1/runs/${run}`);
    await expect(erase()).rejects.toMatchObject({ code: "not_finished" });
    held.give("It is private.");
    await final(sent);
    await erase();
    await expect(client.conversation(sent.conversation)).rejects.toMatchObject({ code: "not_found" });
  });

  test("when a run that has expired is erased, and no other goes with it", async () => {
    const { id, client: own } = await newTenant(client);
    a.script(calling("execute", { code: 'return "private";' }), "It is private.", "Hello.");
    const { chain } = await own.chat({ text: "Tell me" });
    const other = await own.chat({ text: "Hello" });
    const ledger = new Ledger({ bus: context.bus, signer: new Signer(context.secretKey) });
    expect(await expireRuns({ streams: context.bus.streams, ledger }, id, Date.now() + 1)).toBe(1);
    await own.request("DELETE", `/v1/runs/${chain[0]?.calls[0]?.run}?expired=true`);
    expect((await own.conversations()).conversations).toMatchObject([{ id: other.conversation }]);
  });

  test("without a trace when it is deleted, is too old, or its tenant goes", async () => {
    const [tidy, brief, removed] = [
      await newTenant(client),
      await newTenant(client),
      await newTenant(client),
    ];
    await client.request("PATCH", `/v1/tenants/${brief.id}/quotas`, { body: { retentionDays: 1 } });
    const held = heldReply();
    a.script("One.", "Two.", held.line);
    await tidy.client.deleteConversation((await tidy.client.chat({ text: "Hello" })).conversation);
    await removed.client.chat({ text: "Hello" });
    const open = await brief.client.chat({ text: "Hello" }, { waitMs: 0 });
    const countsAfterSweep = async () => {
      await sweepAfter(context, 2);
      const pages = await Promise.all([brief, removed].map((tenant) => tenant.client.conversations()));
      return pages.map(({ conversations }) => conversations.length);
    };
    expect(await countsAfterSweep()).toEqual([1, 1]);
    held.give("Three.");
    await brief.client.chatReply(open, WAIT);
    expect(await countsAfterSweep()).toEqual([0, 1]);

    await client.request("DELETE", `/v1/tenants/${removed.id}`);
    for (const { id } of [tidy, brief, removed])
      expect(await context.bus.storage.bytes(id)).toEqual({ journals: 0, history: 0 });
  });
});
