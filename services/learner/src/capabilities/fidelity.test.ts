// A capability must do what the runs that it came from did.
import { afterAll, beforeAll, expect, test } from "vitest";
import { learnerLab } from "../fixtures/learner-lab.ts";

let lab;
beforeAll(async () => void (lab = await learnerLab()));
afterAll(() => lab.close());

const times = (count, run) => Array.from({ length: count }, () => run);
const payroll = (keyword, rest) => ({
  intent: "total of the salaries",
  code: `${keyword} sum = 0; for (const user of await mcp.hr.users()) sum += user.salary; return sum;`,
  calls: ["hr:users"],
  ...rest,
});

async function tenantWith(...runs) {
  const client = await lab.tenant();
  const after = async (...more) => {
    for (const run of more) await client.emit(run);
    await client.caughtUp();
    return (await client.ask("capabilities")).capabilities;
  };
  return { ...client, after, first: await after(...runs) };
}

test("its code is that of a run that worked", async () => {
  const { first } = await tenantWith(payroll("const", { status: "failed" }), ...times(4, payroll("let")));
  expect(first).toMatchObject([{ code: payroll("let").code }]);
});

test("a fork does not count its original's calls again", async () => {
  const { ask, first } = await tenantWith(payroll("let"), ...times(2, payroll("let", { forkOf: "run-1" })));
  expect(first).toEqual([]);
  expect((await ask("graph")).nodes).toMatchObject([{ id: "hr:users", uses: 1 }]);
});

test("a run that was steered says nothing of its program, though its calls count", async () => {
  const { ask, first } = await tenantWith(...times(3, payroll("let", { wasSteered: true })));
  expect(first).toEqual([]);
  expect((await ask("graph")).nodes).toMatchObject([{ id: "hr:users", uses: 3 }]);
});

test("it is judged by its own outcome, and not by its caller's", async () => {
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

test.each([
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

test("a rebuild does not fill a deleted one's place with other code for its job", async () => {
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
