import { GatewayClient } from "@reprise/client";
import { Conversations } from "@reprise/conversations";
import { calling } from "@reprise/testing";
import { afterAll, describe, expect, test } from "vitest";
import { runIdFor } from "../../../services/gateway/src/runs/submission.ts";
import { issueKey } from "../../support/tenants.ts";
import { AUDIENCE, MockIssuer } from "../tenancy/mock-issuer.ts";
import { chatSystem } from "./setup.ts";

const issuer = await new MockIssuer().listen();
afterAll(() => issuer.close());
const oidc = { issuer: issuer.url, audience: AUDIENCE, tenantClaim: "org", roleClaim: "access.roles" };
const { client, context, a, final } = await chatSystem({
  config: () => ({ oidc, chat: { routing: { default: ["a"] } } }),
});

const GATED = calling("gated__append", { key: "k", value: 1 });

const newKey = async (role: string) => (await issueKey(client, role)).client;

describe("a conversation", () => {
  test("does not exist for another agent's key, even one with the same idempotency key", async () => {
    a.otherwise("Private.");
    const [own, other] = [await newKey("agent"), await newKey("agent")];
    const reply = await own.chat({ text: "Hi" }, { idempotencyKey: "shared" });
    const { conversation } = reply;
    for (const stranger of [other, client.withRole("agent")]) {
      const attempts = [
        () => stranger.conversation(conversation),
        () => stranger.chatReply(reply),
        () => stranger.chat({ text: "Hi", conversation }, { idempotencyKey: "shared" }),
        () => stranger.followChat(conversation).next(),
        () => stranger.deleteConversation(conversation),
      ];
      for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "not_found" });
    }
    const others = await other.chat({ text: "Bye" }, { idempotencyKey: "shared" });
    const pages = await Promise.all([own, other].map((holder) => holder.conversations({ limit: 1 })));
    expect(pages).toEqual(
      [conversation, others.conversation].map((id) => ({ conversations: [expect.objectContaining({ id })] })),
    );
    await own.deleteConversation(conversation);
  });

  test("is open to a dashboard session of its own key, and of no other", async () => {
    a.otherwise("Private.");
    const keys = [await issueKey(client, "agent"), await issueKey(client, "agent")];
    const { conversation } = await keys[0].client.chat({ text: "Hi" });
    const statuses = keys.map(async ({ key }) => {
      const session = await fetch(`${client.url}/v1/session`, {
        method: "POST",
        headers: { authorization: `Bearer ${key}` },
      });
      const [cookie] = session.headers.getSetCookie()[0].split(";");
      const headers = { cookie, "reprise-session": (await session.json()).proof };
      return (await fetch(`${client.url}/v1/chat/${conversation}`, { headers })).status;
    });
    expect(await Promise.all(statuses)).toEqual([200, 404]);
  });

  test("cannot be stopped through its run by another agent's key", async () => {
    a.script(GATED, "Stopped.");
    const [own, other] = [await newKey("agent"), await newKey("agent")];
    const waiting = await own.chat({ text: "Add one" });
    const [{ run, id }] = waiting.pending;
    const attempts = [
      () => other.command(run, { type: "abort" }),
      () => other.decide(run, id, { action: "reject" }),
      () => other.request("POST", `/v1/runs/${run}/fork`, { body: { decision: id, action: "reject" } }),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "not_found" });
    await own.command(run, { type: "abort" });
    expect((await final(waiting)).text).toBe("Stopped.");
  });

  test("is read and decided by an approver, and deleted by an admin", async () => {
    a.script(GATED, "Appended.");
    const [own, approver, admin] = [await newKey("agent"), await newKey("approver"), await newKey("admin")];
    const waiting = await own.chat({ text: "Add one" });
    const { conversation } = waiting;
    expect((await approver.conversations()).conversations[0]).toMatchObject({
      id: conversation,
      owner: (await own.me()).id,
    });
    const [{ run, id }] = (await approver.chatReply(waiting)).pending;
    await approver.decide(run, id, { action: "approve" });
    await final(waiting);
    await expect(approver.chat({ text: "Hi", conversation })).rejects.toMatchObject({ code: "forbidden" });
    await expect(approver.deleteConversation(conversation)).rejects.toMatchObject({ code: "forbidden" });
    await admin.deleteConversation(conversation);
  });

  test("whose id came from an idempotency key alone is found again by its owner only", async () => {
    a.otherwise("Once.");
    const [own, other] = [await newKey("agent"), await newKey("agent")];
    const keyed = (holder: GatewayClient) => holder.chat({ text: "Hi" }, { idempotencyKey: "old" });
    const conversations = new Conversations(context.bus);
    const load = (conversation: string) => conversations.load({ tenant: "default", conversation });
    const { ref, events } = await load((await keyed(own)).conversation);
    const stored = runIdFor("default", "conversation:old");
    await conversations.append(await load(stored), events, "");
    await conversations.remove(ref);
    expect([(await keyed(own)).conversation, a.requests.length]).toEqual([stored, 1]);
    expect((await keyed(other)).conversation).not.toBe(stored);
  });

  test("follows a token's subject from one token to the next", async () => {
    a.otherwise("Private.");
    const holder = async (sub: string, jti: string) =>
      new GatewayClient({ url: client.url, key: await issuer.token({ org: "default", sub, jti }) });
    const { conversation } = await (await holder("ana", "1")).chat({ text: "Hi" });
    expect(await (await holder("ana", "2")).conversation(conversation)).toMatchObject({ owner: "oidc:ana" });
    await expect((await holder("dov", "3")).conversation(conversation)).rejects.toMatchObject({
      code: "not_found",
    });
  });
});
