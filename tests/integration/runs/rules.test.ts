// Rules on arguments, from a policy and from approvers.
import { GatewayClient } from "@reprise/client";
import { type AmendmentListing, capability, type RunView } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { issueKey } from "../../support/tenants.ts";

const rules = [
  { when: `within(args.key, "/secrets")`, approvalMode: "deny" },
  { when: `within(args.key, "/review")`, approvalMode: "hil" },
  { when: `within(args.key, "/drafts")`, approvalMode: "auto" },
];
const permissions = {
  lab: {
    approvalMode: "auto",
    tools: {
      set: { rules },
      get: { rules, cacheTtlMs: 60_000 },
      echo: { rules },
      delete: { approvalMode: "deny", rules },
    },
  },
  gated: { approvalMode: "writes", tools: { set: { rules } } },
};
const system = await sharedSystem({ config: { permissions } });
const { client, lab, run, decide, steer, ended, callsTo } = system;

const AMENDMENTS = "/v1/policy/amendments";
const call = (tool: string, key: string) => `mcp.${tool}({ key: ${JSON.stringify(key)}, value: 1 })`;
const calling = (tool: string, ...keys: string[]) =>
  run(keys.map((key) => `await ${call(tool, key)};`).join("\n"));
const keysWritten = () => lab.writes.map(({ args }) => args.key);
const remembered = () => client.request<AmendmentListing>("GET", AMENDMENTS);
const requestsOf = async ({ id }: RunView) =>
  (await client.events(id)).events.filter(({ type }) => type === "call.requested");

afterEach(async () => {
  vi.useRealTimers();
  const listing = await remembered();
  for (const tool of new Set([...listing.amendments, ...listing.rules].map((one) => one.tool)))
    await client.request("DELETE", `${AMENDMENTS}/${tool}`);
  await client.request("DELETE", "/v1/policy/servers/lab");
});

describe("a policy's rules", () => {
  test("decide, and the journal and a denial say which did", async () => {
    const failed = await calling("gated.set", "/drafts/a", "/drafts/../secrets/a");
    expect(failed.error?.message).toContain(
      'rule 1 in the configuration file (`within(args.key, "/secrets")`)',
    );
    expect(await requestsOf(failed)).toMatchObject([
      { verdict: "allow", rule: { source: "file", number: 3 } },
      { verdict: "deny", rule: { number: 1 } },
    ]);
    expect(keysWritten()).toEqual(["/drafts/a"]);
  });

  test("ask if they err, under auto too, and no grant or remembered answer covers that", async () => {
    const first = await calling("lab.set", "~/a", "/SECRETS/a", "/review/a");
    expect(first.pending[0]?.reason).toMatch(/rule 1 .* could not be judged/);
    expect(first.pending[0]?.likeThis).toBeUndefined();
    const second = await decide(first, { action: "approve", grant: 5 });
    const third = await decide(second, { action: "approve", remember: "always_allow" });
    expect([third.pending[0]?.reason, keysWritten()]).toEqual([
      expect.stringContaining("rule 2"),
      ["~/a", "/SECRETS/a"],
    ]);
  });

  test("hold on an approver's edit, a modified call, an injected call and an undo", async () => {
    const args = { key: "/secrets/a", value: 1 };
    const edited = await decide(await calling("gated.set", "/a"), { action: "approve", args: [args] });
    expect(edited.error?.message).toContain("rule 1");

    const waiting = await calling("gated.set", "/b");
    await steer(waiting, { type: "inject_task", task: { id: "extra", tool: "lab:set", args } });
    const modified = await steer(waiting, {
      type: "modify_args",
      task: waiting.pending[0]!.calls![0]!.id,
      args,
    });
    expect((await decide(modified, { action: "approve" })).error?.message).toContain("rule 1");

    const undone = await run(
      `compensate({ tool: "lab:set", args: ${JSON.stringify(args)} }); throw new Error("no");`,
    );
    expect(await requestsOf(undone)).toMatchObject([{ origin: "undo", verdict: "deny" }]);
    expect(lab.writes).toEqual([]);
  });

  test.each(["/secrets/a", "/review/a"])("keep a read of %s from being sent early", async (key) => {
    await run(`await mcp.lab.users(); await mcp.lab.echo({ key: "${key}" });`);
    expect([callsTo("users"), callsTo("echo")]).toEqual([1, 0]);
  });

  test("hold inside a capability, and in its preview", async () => {
    const named = { name: "store", intent: "store", version: 1, status: "active", fromRun: "r" };
    const body = {
      code: "await mcp.lab.set({ key: args.key });",
      tools: ["lab:set"],
      parameters: [{ name: "key", type: "string" }],
    };
    await system.context.control.capabilities.update("default", () => ({
      type: "capability.defined",
      capability: capability.parse({ ...named, ...body }),
    }));
    const code = `for (const key of ["/review/a", "/review/b", "/secrets/a"]) await capabilities.store({ key });`;
    const waiting = await run(code);
    const { id, calls, error } = await client.preview(waiting.id, "d1");
    expect([calls.map(({ args }) => args.key), error?.name]).toEqual([["/review/b"], "PermissionError"]);
    const failed = await decide(waiting, { action: "approve", preview: id });
    expect([failed.error?.name, keysWritten()]).toEqual(["PermissionError", ["/review/a", "/review/b"]]);
  });

  test("hold on a cache hit", async () => {
    await calling("lab.get", "/mine", "/mine");
    expect(callsTo("get")).toBe(1);
    const tools = { get: { rules: [{ when: `args.key == "/mine"`, approvalMode: "deny" }] } };
    await client.request("PUT", "/v1/policy/servers/lab", { body: { approvalMode: "auto", tools } });
    expect((await calling("lab.get", "/mine")).error?.name).toBe("PermissionError");
  });

  test("override no deny, and a tenant's only tighten the file's", async () => {
    const allowing = {
      rules: [
        { when: `args.key == "/mine"`, approvalMode: "deny" },
        { when: "true", approvalMode: "auto" },
      ],
    };
    const body = { approvalMode: "auto", tools: { set: allowing, delete: allowing } };
    await client.request("PUT", "/v1/policy/servers/lab", { body });
    expect((await calling("lab.delete", "/drafts/a")).error?.message).toContain("the policy denies it");
    expect((await calling("lab.set", "/secrets/a")).error?.message).toContain(
      "rule 1 in the configuration file",
    );
    expect((await calling("lab.set", "/mine")).error?.message).toContain("rule 1 in the tenant's policy");
  });

  test("are refused on saving if they do not parse, with their place", async () => {
    const body = { tools: { set: { rules: [rules[0], { when: "args.n <", approvalMode: "auto" }] } } };
    await expect(client.request("PUT", "/v1/policy/servers/lab", { body })).rejects.toThrow(
      /set.rules.1.*when/s,
    );
  });

  test("make a plan say only that the call may ask", async () => {
    const body = { code: `await ${call("lab.set", "/a")};` };
    expect(await client.request("POST", "/v1/plans", { body })).toMatchObject({
      logical: { nodes: [{ tool: "lab:set", verdict: "ask", conditional: true }] },
    });
  });
});

describe("allowing calls like this", () => {
  const LIKE_THIS = { action: "approve", remember: "calls_like_this" } as const;

  test("saves the rule that was shown, for the rest of the run and later runs, until it is forgotten", async () => {
    const waiting = await calling("gated.append", "/notes/a", "/notes/b", "/other/a");
    const [shown] = waiting.pending[0]?.likeThis ?? [];
    expect(shown?.when).toContain(`within(args.key, "/notes")`);
    expect([(await decide(waiting, LIKE_THIS)).status, keysWritten()]).toEqual([
      "waiting",
      ["/notes/a", "/notes/b"],
    ]);
    expect(await requestsOf(await calling("gated.append", "/notes/c"))).toMatchObject([
      { verdict: "allow", rule: { source: "approver", when: shown?.when } },
    ]);

    const { rules: saved } = await remembered();
    expect(saved).toEqual([{ ...shown, id: expect.any(String) }]);
    await client.request("DELETE", `${AMENDMENTS}/gated:append?rule=${saved[0]?.id}`);
    expect((await calling("gated.append", "/notes/d")).status).toBe("waiting");
  });

  test("outlasts forgetting that the tool was always allowed", async () => {
    const waiting = await decide(await calling("gated.append", "/notes/a", "/other/a"), LIKE_THIS);
    await decide(waiting, { action: "approve", remember: "always_allow" });
    await client.request("DELETE", `${AMENDMENTS}/gated:append?keepRules=true`);
    const { pending } = await calling("gated.append", "/notes/b", "/other/b");
    expect(pending[0]?.calls?.[0]?.args.key).toBe("/other/b");
  });

  test("for an hour ends after an hour", async () => {
    await decide(await calling("gated.append", "/notes/a"), {
      action: "approve",
      remember: "calls_like_this_for_an_hour",
    });
    expect((await calling("gated.append", "/notes/b")).status).toBe("completed");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_001, shouldAdvanceTime: true });
    expect((await remembered()).rules).toEqual([]);
    expect((await calling("gated.append", "/notes/c")).status).toBe("waiting");
  });

  test("settles the run's other waiting calls that it covers, and asks again about the rest", async () => {
    const { id } = await run(`
      const later = mcp.lab.users().then(() => Promise.all([${call("gated.append", "/notes/b")}, ${call("gated.append", "/other/a")}]));
      await Promise.all([${call("gated.append", "/notes/a")}, later]);`);
    await until(async () => (await client.run(id)).pending.length === 2);
    await decide(await client.run(id), LIKE_THIS);
    await until(() => lab.writes.length === 2);
    const rest = await client.run(id);
    expect(rest.pending).toMatchObject([{ calls: [{ args: { key: "/other/a" } }] }]);
    await decide(rest, { action: "approve" });
    expect((await ended(id)).status).toBe("completed");
    expect(await client.request("POST", `/v1/runs/${id}/replay`)).toMatchObject({ matches: true });
  });

  test.each([
    ["a grant", { grant: 1 }, ["/b", "/c"], ["/c"]],
    ["a grant", { grant: 5 }, ["/review/b", "/c"], ["/review/b"]],
    ["always allow", { remember: "always_allow" }, ["/review/b", "/c"], ["/review/b"]],
  ] as const)("so does %s, as far as %o reaches", async (_what, reach, keys, left) => {
    const { id } = await run(`
      const later = mcp.lab.users().then(() => Promise.all([${keys.map((key) => call("gated.set", key))}]));
      await Promise.all([${call("gated.set", "/a")}, later]);`);
    await until(async () => (await client.run(id)).pending.length === 2);
    await decide(await client.run(id), { action: "approve", ...reach });
    await until(() => lab.writes.length === 2);
    const rest = await client.run(id);
    expect(rest.pending.flatMap(({ calls = [] }) => calls.map(({ args }) => args.key))).toEqual(left);
    await decide(rest, { action: "approve" });
    expect((await ended(id)).status).toBe("completed");
    expect(await client.request("POST", `/v1/runs/${id}/replay`)).toMatchObject({ matches: true });
  });

  test("is refused to an agent, and together with an edit", async () => {
    const waiting = await calling("gated.append", "/notes/a");
    const agent = new GatewayClient({ url: client.url, key: (await issueKey(client, "agent")).key });
    await expect(agent.decide(waiting.id, "d1", LIKE_THIS)).rejects.toMatchObject({ code: "forbidden" });
    await expect(decide(waiting, { ...LIKE_THIS, args: [{ key: "/b" }] })).rejects.toMatchObject({
      code: "invalid_answer",
    });
    expect((await remembered()).rules).toEqual([]);
  });
});
