// A capability must do what the runs that it came from did.
import { predictionQueries } from "@reprise/contracts";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestLearner } from "../fixtures/test-learner.ts";

const engine = process.env.LONG ? "PGlite" : "PostgreSQL";
let learner;
beforeAll(async () => void (learner = await startTestLearner({ engine })));
afterAll(() => learner.close());

const tenantWith = (...runs) => learner.tenantWith(...runs);
const times = (count, run) => Array.from({ length: count }, () => run);
const payroll = (keyword, rest) => ({
  intent: "total of the salaries",
  code: `${keyword} sum = 0; for (const user of await mcp.hr.users()) sum += user.salary; return sum;`,
  calls: ["hr:users"],
  ...rest,
});

test.concurrent("its code is that of a run that worked", async () => {
  const { first } = await tenantWith(payroll("const", { status: "failed" }), ...times(4, payroll("let")));
  expect(first).toMatchObject([{ code: payroll("let").code }]);
});

test.concurrent("a fork does not count its original's calls again", async () => {
  const { ask, first } = await tenantWith(payroll("let"), ...times(2, payroll("let", { forkOf: "run-1" })));
  expect(first).toEqual([]);
  expect((await ask("graph")).nodes).toMatchObject([{ id: "hr:users", uses: 1 }]);
});

test.concurrent("a run that was steered says nothing of its program, though its calls count", async () => {
  const { ask, first } = await tenantWith(...times(3, payroll("let", { wasSteered: true })));
  expect(first).toEqual([]);
  expect((await ask("graph")).nodes).toMatchObject([{ id: "hr:users", uses: 3 }]);
});

test.concurrent("it is judged by its own outcome, and not by its caller's", async () => {
  const { after } = await tenantWith(...times(3, payroll("let")));
  const caller = (status, outcome) => ({
    status,
    calls: ["hr:users"],
    capabilities: [{ name: "total_of_salaries", version: 1, outcome }],
  });
  expect(await after(...times(3, caller("failed", "returned")))).toMatchObject([
    { status: "active", statistics: { runs: 6, successRate: 1 } },
  ]);
  expect(await after(...times(3, caller("completed", "threw")))).toMatchObject([{ status: "degraded" }]);
});

test.concurrent.each([
  ["joined yesterday", `(await mcp.hr.users()).filter((user) => user.joined === "2026-01-05")`, "unmatched"],
  ["joined this month", `await mcp.hr.users({ month: 12 })`, "unmatched"],
  ["joined today", `await mcp.hr.users({ day: new Date().toISOString().slice(0, 10) })`, "matched"],
])("on its intent alone, who %s is not answered for a day gone by", async (when, expression, kind) => {
  const intent = `who ${when}`;
  const { ask } = await tenantWith(
    ...times(3, { intent, code: `return ${expression};`, calls: ["hr:users"] }),
  );
  expect((await ask("match", { intent })).kind).toBe(kind);
});

test.concurrent("a rebuild does not fill a deleted one's place with other code for its job", async () => {
  const other = payroll("let", {
    code: "return (await mcp.hr.users()).reduce((sum, u) => sum + u.salary, 0);",
  });
  const { after, ask, train, first } = await tenantWith(...times(3, payroll("let")));
  expect(await after(...times(3, other))).toHaveLength(1);
  await ask("removeCapability", { name: first[0].name });
  await ask("rebuild", { everyTenant: false });
  await train();
  expect(await after()).toEqual([]);
});

const tally = (i, result, value = 1) => ({
  intent: "tally the teams",
  code: `const version = ${i}; return await mcp.mail.send(await mcp.hr.users());`,
  calls: ["hr:users", { tool: "mail:send", effect: "write", args: { value } }],
  result,
});

test.concurrent.each([
  ["differ in their results", [tally(1, { web: 2 }), tally(2, { web: 2 }), tally(3, [])]],
  ["differ in their writes", [tally(1, "done"), tally(2, "done"), tally(3, "done", 2)]],
  ["have results too large to compare", [tally(1), tally(2), tally(3)]],
  ...[null, [], { rows: [], total: 0 }].map((nothing) => [
    `agree on ${JSON.stringify(nothing)}`,
    [1, 2, 3].map((i) => tally(i, nothing)),
  ]),
])("three programs that %s promote none", async (_, runs) => {
  expect((await tenantWith(...runs)).first).toEqual([]);
});

test.concurrent("of four programs, one of the three that agree is promoted", async () => {
  const right = (i) => tally(i, { core: 1, web: 2 });
  const { first } = await tenantWith(right(1), right(2), tally(3, { web: 2, core: 1 }), tally(4, ["other"]));
  expect(first).toMatchObject([{ code: right(3).code, statistics: { runs: 1 } }]);
});

/** Each is another program for another job, with the same two tools. */
const job = (i, result) => ({ ...tally(i, result), intent: `job ${"abcdefgh"[i]}` });

test.concurrent(
  "a cluster that runs keep using becomes a program whose own result has come twice",
  async () => {
    const { ask, after } = await tenantWith(
      job(0, "twice"),
      job(0, "twice"),
      ...[1, 2, 3].map((i) => job(i, i)),
    );
    expect(await ask("graph")).toMatchObject({ candidates: [{ runs: 5, runsNeeded: 6 }], covered: [] });
    expect(await after({ ...job(4), status: "failed" })).toEqual([]);
    expect(await after(job(5, 5))).toMatchObject([
      { name: "job", code: job(0).code, statistics: { runs: 2 } },
    ]);
    expect(await ask("graph")).toMatchObject({ candidates: [], covered: [{ capability: "job" }] });

    await ask("removeCapability", { name: "job" });
    expect(await after(...times(2, job(6, 6)))).toEqual([]);
    expect((await ask("graph")).candidates).toMatchObject([{ runs: 2 }]);
  },
);

test.concurrent("a cluster's record promotes no program that ran once, or that found nothing", async () => {
  const { ask, first } = await tenantWith(...[1, 2, 3, 4, 5].map((i) => job(i, i)), ...times(2, job(6, [])));
  expect(first).toEqual([]);
  expect((await ask("graph")).candidates).toMatchObject([{ runs: 7, runsNeeded: 6 }]);
});

test.concurrent("agreement does not make up for a program's own failures", async () => {
  const mixed = (i) => [{ ...tally(i), status: "failed" }, tally(i, 7)];
  expect((await tenantWith(...[1, 2, 3].flatMap(mixed))).first).toEqual([]);
});

test.concurrent("a degraded capability's successor needs a record of its own", async () => {
  const { after } = await tenantWith(...times(3, tally(1, 7)));
  expect(await after(...times(3, { ...tally(1), status: "failed" }))).toMatchObject([{ status: "degraded" }]);
  expect(await after(tally(2, 7), tally(3, null))).toMatchObject([{ code: tally(1).code }]);
  expect(await after(...times(2, tally(2, 7)))).toMatchObject([
    { version: 2, status: "active", code: tally(2).code, statistics: { runs: 3, successRate: 1 } },
  ]);
});

test.concurrent("a parameter takes every type that it has worked with", async () => {
  const read = (id) => ({
    intent: "read",
    code: `return mcp.files.read({ id: ${id} });`,
    calls: ["files:read"],
  });
  const { first } = await tenantWith(read(1), read(`"a"`), read(2));
  expect(first[0].parameters).toEqual([{ name: "id", type: "number | string", default: 2 }]);
});

test.concurrent("a 64-bit id keeps its digits in a default, the data flow and a prediction", async () => {
  const idOf = (n) => JSON.rawJSON(`123456789012345678${n}`);
  const listed = (n) => ({ tool: "hr:users", args: {}, result: [{ id: idOf(n) }] });
  const run = (n) => ({
    intent: "newest employee",
    code: `await mcp.hr.users(); return await mcp.hr["get-user"]({ id: args.id });`,
    args: { id: idOf(n) },
    calls: [listed(n), { tool: "hr:get-user", args: { id: idOf(n) } }],
  });
  const { first, after, ask, tenant } = await tenantWith(...[1, 2, 3].map(run));
  expect(JSON.stringify(first[0].parameters)).toBe(
    `[{"name":"id","type":"number","default":1234567890123456783}]`,
  );
  expect((await ask("graph")).edges).toContainEqual(
    expect.objectContaining({ from: "hr:users", kind: "data" }),
  );
  await after(...[4, 5, 6].map(run));
  const { predictions } = await learner.context.messenger.ask(predictionQueries.predict, {
    tenant,
    calls: [listed(9)],
  });
  expect(JSON.stringify(predictions[0].args)).toBe(`{"id":1234567890123456789}`);
});
