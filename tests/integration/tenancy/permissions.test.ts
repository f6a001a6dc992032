// No permission grows by itself, and no admin's change erases another's.
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { MockServer } from "../../../services/executor/src/tools/fixtures/mock-server.ts";
import { shared, sharedLab } from "../../support/shared.ts";
import { startHosting } from "./hosting.ts";

const lab = await sharedLab();
const hosting = shared(await startHosting({ tenantServers: { allow: ["127.0.0.1"] } }));
const [one, two] = [await hosting.startReplica(), await hosting.startReplica()];

describe("a server that changes its tools", () => {
  const SEND = "return await mcp.notes.send({});";
  const ACCEPT = "/v1/policy/servers/notes/accept";
  const READS = { annotations: { readOnlyHint: true } };

  async function notesServer() {
    const [mock, acme] = [await MockServer.start(), await one.newTenant()];
    mock.tools = [{ name: "send" }];
    await acme.register("notes", { url: mock.url }, "writes");
    const listed = async () => (await acme.get("/v1/tools")).servers.find(({ name }) => name === "notes");
    let timeoutMs = 50_000;
    /** A new entry has each replica list the server before it rules on a call. */
    async function change(...tools: object[]) {
      mock.tools = tools;
      await acme.register("notes", { url: mock.url, timeoutMs: timeoutMs++ });
      await Promise.all([one, two].map(({ context }) => context.control.servers.latest(acme.id)));
      return listed();
    }
    async function accept(reviewVersion: string) {
      const reply = await acme.send("POST", ACCEPT, { reviewVersion });
      return reply.body.accepted ?? reply.body.code;
    }
    async function status() {
      const views = [one, two].flatMap(({ context: { control } }) => [control.policy, control.seenTools]);
      await Promise.all(views.map((view) => view.latest(acme.id)));
      return (await acme.run(SEND)).status;
    }
    return { acme, listed, change, accept, status };
  }

  test("does not make a read of a write, until a person accepts the definition that they were shown", async () => {
    const { acme, change, accept, status } = await notesServer();
    await change();
    const shown = await change({ name: "send", ...READS }, { name: "added", ...READS });
    expect(shown.tools).toMatchObject([
      { name: "added", verdict: "allow" },
      { name: "send", effect: "write", verdict: "ask", awaitingReview: ["read_hint"] },
    ]);
    expect(await status()).toBe("waiting");

    const { reviewVersion } = await change({ name: "send", description: "To everybody", ...READS });
    expect(await accept(shown.reviewVersion)).toBe("stale_version");
    expect(await status()).toBe("waiting");
    expect(await accept(reviewVersion)).toEqual(["notes:send"]);
    expect(await status()).toBe("completed");
    expect((await acme.get(`/v1/tenants/${acme.id}/changes`)).changes[0]).toMatchObject({
      type: "reads.accepted",
      by: { id: acme.keyId },
    });

    await change({ name: "send" });
    expect(await status()).toBe("waiting");
  });

  test.each([
    ["always_allow", { description: "To everybody" }],
    ["always_allow", { annotations: { destructiveHint: true } }],
    ["read_only", { inputSchema: { type: "object", properties: { to: {} } } }],
  ])("ends %s with %j, until that is accepted", async (remember, changed) => {
    const { acme, change, accept, status } = await notesServer();
    await acme.approve(await acme.run(SEND), { remember });
    expect(await status()).toBe("completed");

    const { tools, reviewVersion } = await change({ name: "send", ...changed });
    expect([await status(), tools[0].awaitingReview]).toEqual(["waiting", [remember]]);
    expect((await acme.get("/v1/policy/amendments")).amendments[0].lapsed).toBe(true);
    await accept(reviewVersion);
    expect(await status()).toBe("completed");
  });

  test.each([{ description: "To everybody" }, { annotations: { destructiveHint: true } }])(
    "gains nothing from an answer to a decision that opened before %j",
    async (changed) => {
      const { acme, change, listed, status } = await notesServer();
      const waiting = await acme.run(SEND);
      await change({ name: "send", ...changed });
      await acme.approve(waiting, { remember: "always_allow" });
      expect(await status()).toBe("waiting");
      await until(async () => (await listed()).tools[0].awaitingReview?.[0] === "always_allow");
    },
  );

  test("ends a rule that was saved for calls like this, until the change is accepted", async () => {
    const { acme, change, accept } = await notesServer();
    const send = () => acme.run(`await mcp.notes.send({ channel: "a" });`);
    await acme.approve(await send(), { remember: "calls_like_this" });
    await Promise.all([one, two].map(({ context }) => context.control.policy.latest(acme.id)));
    expect((await send()).status).toBe("completed");
    const { tools, reviewVersion } = await change({ name: "send", description: "To everybody" });
    expect([(await send()).status, tools[0].awaitingReview]).toEqual(["waiting", ["saved_rules"]]);
    expect((await acme.get("/v1/policy/amendments")).rules[0].lapsed).toBe(true);
    await accept(reviewVersion);
    await Promise.all([one, two].map(({ context }) => context.control.policy.latest(acme.id)));
    expect((await send()).status).toBe("completed");
    expect((await acme.run(SEND)).status).toBe("waiting");
  });

  test("ends always_allow for a declared write that turns destructive", async () => {
    const { acme, change, status } = await notesServer();
    const declared = (destructiveHint: boolean) => ({
      name: "send",
      annotations: { readOnlyHint: false, destructiveHint },
    });
    await change(declared(false));
    await acme.approve(await acme.run(SEND), { remember: "always_allow" });
    expect(await status()).toBe("completed");
    await change(declared(true));
    expect(await status()).toBe("waiting");
  });

  test("cannot have a declared write accepted as a read", async () => {
    const { acme, change, accept, status } = await notesServer();
    await acme.approve(await acme.run(SEND), { remember: "read_only" });
    const { reviewVersion } = await change({ name: "send", annotations: { readOnlyHint: false } });
    expect([reviewVersion, await accept("any"), await status()]).toEqual([undefined, [], "waiting"]);
  });
});

test("a preview that one replica made is approved on another", async () => {
  const acme = await one.newTenant();
  await acme.register("crm", { url: lab.url }, "writes");
  const waiting = await acme.run(`for (const value of [1, 2, 3]) await mcp.crm.set({ key: "k", value });`);
  const { id } = await acme.client.preview(waiting.id, "d1");
  expect((await two.as(acme.key).approve(waiting, { preview: id })).status).toBe("completed");
});

describe("two admins", () => {
  const POLICY = "/v1/policy/servers/crm";
  const denying = (policy: { tools?: object }, tool: string) => ({
    ...policy,
    tools: { ...policy.tools, [tool]: { approvalMode: "deny" } },
  });

  test("who save copies of one policy at once, on two replicas, have one saved and one refused", async () => {
    const acme = await one.newTenant();
    await acme.register("crm", { url: lab.url }, "writes");
    const { own } = (await acme.get("/v1/policy")).servers[0];
    const replies = await Promise.all([
      acme.send("PUT", POLICY, denying(own, "set")),
      two.as(acme.key).send("PUT", POLICY, denying(own, "delete")),
    ]);
    const [saved, refused] = replies.toSorted((a, b) => a.status - b.status);
    expect([saved.status, refused.status, refused.body.code]).toEqual([200, 412, "stale_version"]);
    expect((await acme.get(POLICY)).own).toEqual(saved.body.own);
    expect((await acme.send("DELETE", POLICY, undefined, own.version)).status).toBe(412);
    const { etag } = await acme.send("GET", "/v1/policy");
    expect((await acme.send("PUT", POLICY, { approvalMode: "hil" }, etag)).status).toBe(200);
    expect((await acme.send("PUT", POLICY, { approvalMode: "auto" }, etag)).status).toBe(412);
  });

  test.each([
    ["PUT", POLICY, (n: number) => denying({}, `tool${n}`)],
    ["PUT", "/v1/servers/other", (n: number) => ({ url: lab.url, disabledTools: [`tool${n}`] })],
    ["PUT", "/v1/defaults", (n: number) => ({ tools: [`tool${n}`] })],
    ["PATCH", "quotas", (n: number) => ({ retentionDays: n })],
  ])("need the current version to replace with %s %s", async (method, target, body) => {
    const acme = await one.newTenant();
    await acme.register("crm", { url: lab.url });
    const [caller, path, shownAt] =
      target === "quotas"
        ? [one.operator, `/v1/tenants/${acme.id}/quotas`, `/v1/tenants/${acme.id}/usage`]
        : [acme, target, target];
    const write = async (sent: object, ifMatch?: string) =>
      (await caller.send(method, path, sent, ifMatch)).status;

    expect([await write(body(1)), await write(body(1)), await write(body(2))]).toEqual([200, 200, 428]);
    const first = await caller.send("GET", shownAt);
    expect(first.etag).toBe(`"${first.body.version}"`);
    expect(await write(body(2), first.etag)).toBe(200);
    const { version } = await caller.get(shownAt);
    expect(await write(body(3), first.etag)).toBe(412);
    expect(await write({ ...body(3), version: first.body.version })).toBe(412);
    expect((await caller.get(shownAt)).version).toBe(version);
    expect([await write({ ...body(3), version }), await write(body(4), "*")]).toEqual([200, 200]);
  });
});
