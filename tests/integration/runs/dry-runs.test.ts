// A dry run lists what a program would send, and the error that it would meet.
import { until } from "@reprise/testing";
import { describe, expect, test, vi } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { officialServer, Project } from "../../support/product.ts";
import { shared, sharedLab, sharedSystem } from "../../support/shared.ts";
import { newTenant, setQuotas } from "../../support/tenants.ts";

const files = shared(new Project()).path;
const lab = await sharedLab();
const { url } = lab;
const system = await sharedSystem({
  lab,
  config: {
    mcpServers: {
      lab: { url },
      gated: { url },
      session: { url, stateful: true },
      fs: officialServer("filesystem", files),
    },
    permissions: {
      lab: { approvalMode: "auto" },
      gated: { approvalMode: "writes", tools: { reject: { approvalMode: "deny" } } },
      session: { approvalMode: "auto" },
      fs: { approvalMode: "writes" },
    },
  },
});
const { client, run } = system;
const dryRun = (code, rest) => client.dryRun({ code, ...rest });
const values = (calls) => calls.map(({ args }) => args.value);
const set = (value, server = "gated") => `await mcp.${server}.set({ key: "k", value: ${value} });`;
const MAKE = `const made = await mcp.gated.append({ key: "list", value: "first" });\n`;

describe("a dry run", () => {
  const SLEEP = "await new Promise((done) => setTimeout(done, 3_600_000));";

  test("lists the writes and the bug behind them, waits for no timer, and leaves no run", async () => {
    const { runs } = await client.runs();
    const found = await dryRun(
      `${MAKE}${SLEEP} ${set("`n${made.length}`", "lab")}\n(await mcp.lab.get({ key: "other" })).value.x;`,
    );
    expect(found).toMatchObject({
      complete: false,
      error: { name: "TypeError", line: 3 },
      calls: [{ gated: true }, { gated: false }],
    });
    expect([lab.writes, (await client.runs()).runs]).toEqual([[], runs]);
  });

  test.each([
    ["bound", `await Promise.all(Array.from({ length: 1001 }, () => mcp.gated.set({})));`],
    ["bound", `for (;;) ${set(`"x".repeat(1e6)`)}`],
    ["question", `await ask.human("Go on?"); ${set(1)}`],
    ["timer", `for (;;) ${SLEEP}`],
    ["stateful_read", `await mcp.session.users({});`],
    ["unsent_write", `await mcp.gated.set({ id: 9 }); await mcp.gated.getUser({ id: 9 });`],
    ["unsent_write", `${set(`"text"`)} (await mcp.gated.get({ key: "k" })).value.length;`],
    ["unknown_value", `${MAKE}if (made.length > 1) ${set(1)}`],
    ["unknown_value", `${MAKE}if (made !== "ok") throw new Error("It failed.");`],
    ["unknown_value", `${MAKE}for (const item of made.items) ${set("item")}`],
    ["unknown_value", `${MAKE}JSON.parse(made);`],
    ["unknown_value", MAKE + set("made.length + 1")],
    ["unknown_value", `${MAKE}await mcp.gated.set(made.next);`],
    ["unknown_value", `${MAKE}/id: (.+)/.exec(made)[1];`],
    ["unknown_value", `${MAKE}new Date(made.at).toISOString();`],
    ["unknown_value", `${MAKE}({ 1: { name: "a" } })[made.length].name;`],
    ["unsent_write", `${set(1)} const { value } = await mcp.gated.get({ key: "k" }); ${set("[value]")}`],
  ])("is incomplete for the reason %s, with no error: %s", async (reason, code) => {
    const { complete, incomplete, error } = await dryRun(code);
    expect([complete, incomplete.reason, error]).toEqual([false, reason, undefined]);
    expect([lab.writes, system.callsTo("users")]).toEqual([[], 0]);
  });

  test.each([
    ["SyntaxError", "const = ;", {}],
    ["PermissionError", "await mcp.gated.reject({});", {}],
    ["PermissionError", set(1), { permissionSet: "readonly" }],
    ["LimitError", "for (;;);", { cpuMs: 50 }],
    ["Error", "await new Promise(() => {});", {}],
  ])("meets the %s that the run would: %s", async (name, code, options) => {
    expect(await dryRun(code, { options })).toMatchObject({ calls: [], error: { name } });
  });

  test.each([
    `${set(1)} const { value } = await mcp.gated.get({ key: "k" }); ${set(2)} return value;`,
    `${set(1)} ${set(`(await mcp.gated.get({ key: "other" })).value`)}`,
    MAKE + set(`"no. " + made.length`) + set("`${made.length}0`"),
  ])("is complete if no call depends on a guess: %s", async (code) => {
    expect((await dryRun(code)).incomplete).toBeUndefined();
  });

  test("reports a bug that follows a log line with a placeholder", async () => {
    const { error } = await dryRun(`${MAKE}console.log(made, "no. " + made.length, { made }); null.x;`);
    expect(error?.line).toBe(2);
  });

  test("stops at its time limit, with the calls that it has found", async () => {
    const limit = new AbortController();
    const { timeout } = AbortSignal;
    using _timeout = vi
      .spyOn(AbortSignal, "timeout")
      .mockImplementation((ms) => (ms === 20_000 ? limit.signal : timeout.call(AbortSignal, ms)));
    const release = lab.hold("echo");
    const found = dryRun(`${set(1)} await mcp.lab.echo({}); ${set(2)}`);
    await until(() => system.callsTo("echo") === 1);
    limit.abort();
    const { calls, incomplete } = await found;
    release();
    expect([values(calls), incomplete.message]).toEqual([[1], "The preview stopped at its limit of 20 s."]);
  });

  test("passes a guided run's checkpoints, and carries diagnostics", async () => {
    expect(await dryRun(set(1) + set(2), { options: { mode: "guided" } })).toMatchObject({
      complete: true,
      calls: [{}, {}],
    });
    const { diagnostics } = await dryRun(`return (await mcp.fs.list_allowed_directories()).nothing;`);
    expect(diagnostics[0].line).toBe(1);
  });

  test("of a run that continues another leaves out what is taken over", async () => {
    const failed = await run(`${set(1, "lab")} null.x;`);
    expect(values((await dryRun(set(1, "lab") + set(2, "lab"), { continues: failed.id })).calls)).toEqual([
      2,
    ]);
    expect((await run(set(1, "lab"), { continues: failed.id })).status).toBe("completed");
  });

  test("runs four at once for a tenant, lets 32 wait, and refuses the next", async () => {
    const release = lab.hold("echo");
    const tries = Array.from({ length: 37 }, () =>
      dryRun("await mcp.lab.echo({});").catch(({ code }) => code),
    );
    expect(await Promise.race(tries)).toBe("quota_exceeded");
    await until(() => system.callsTo("echo") === 4);
    release();
    expect((await Promise.all(tries)).filter(({ complete }) => complete)).toHaveLength(36);
  });

  test("counts against quotas, and gives its place back", async () => {
    const tenant = await newTenant(client);
    await setQuotas(client, tenant.id, { concurrentRuns: 1 });
    for (const code of ["1", "2"]) expect((await tenant.client.dryRun({ code })).complete).toBe(true);
    await tenant.run(`await ask.human("Go on?");`);
    await expect(tenant.client.dryRun({ code: "3" })).rejects.toMatchObject({ code: "quota_exceeded" });
  });

  test.each(CLIENTS.slice(0, 2))(
    "by MCP over $over fits the reply, and says what it leaves out",
    async (kind) => {
      const { call } = await connect(system, kind);
      const code = `for (let i = 0; i < 300; i++) ${set(`"x".repeat(999)`)}\nnull.x;`;
      const { isError, content, structuredContent: shown } = await call("execute", { code, dryRun: true });
      expect([isError, shown.error.line, shown.tools]).toEqual([true, 2, { "gated:set": 300 }]);
      expect([shown.calls.length + shown.callsNotShown, lab.writes]).toEqual([300, []]);
      expect(content[0].text.length).toBeLessThanOrEqual(20_000);
    },
  );
});
