// The analyzer and the optimizer on a real log, with this test standing in for the services around them.
import { randomUUID } from "node:crypto";
import {
  compilerQueries,
  DEFAULT_LIMITS,
  executorQueries,
  handOffs,
  learnerQueries,
  runOptions,
} from "@reprise/contracts";
import { COMPILE_ATTEMPTS_MAX, compileHandOff, Compiler, TenantCache } from "@reprise/platform/compiling";
import { startAnalyzer } from "@reprise/services/analyzer";
import { startOptimizer } from "@reprise/services/optimizer";
import { aSubmission, testContext, until } from "@reprise/testing";
import { afterAll, expect, test } from "vitest";
import { SERVERS } from "./support/memory-lab.ts";

const tenant = "default";
const context = await testContext();
const { bus, control, messenger } = context;
const list = (server) => control.catalogue.update(tenant, () => ({ type: "server.listed", server }));
const answer = (query, reply) =>
  bus.signals.respond(query.name, async () => JSON.stringify({ kind: "reply", reply: await reply() }));

const handedOn = new Map();
const record = async ({ payload }) => {
  const { message } = JSON.parse(payload);
  handedOn.set(message.submission.run, message);
};
let whenAskedIfReady = async () => {};
let match;
const stops = await Promise.all([
  bus.queues.consume(handOffs.dagOptimized.topic, { concurrency: 1 }, record),
  bus.queues.consume(handOffs.codeRefused.topic, { concurrency: 1 }, record),
  answer(executorQueries.catalogue, async () => (await whenAskedIfReady(), {})),
  answer(learnerQueries.match, () => match),
  ...[startAnalyzer, startOptimizer].map(async (start) => {
    const service = await start(context);
    return () => service.stop();
  }),
]);
await list(SERVERS[0]);
const capability = {
  name: "name_of",
  version: 1,
  intent: "",
  code: "",
  tools: [],
  parameters: [],
  status: "active",
  fromRun: "r",
};
await control.capabilities.update(tenant, () => ({ type: "capability.defined", capability }));

afterAll(async () => {
  await Promise.all(stops.map((stop) => stop()));
  await context.close();
});

const submissionOf = (source) => aSubmission({ run: randomUUID(), source });

async function submit(source) {
  const submission = submissionOf(source);
  await messenger.handOff(handOffs.codeSubmitted, { tenant, submission });
  return until(() => handedOn.get(submission.run));
}

const analyze = (program, asker = tenant) =>
  messenger.ask(compilerQueries.analyze, { tenant: asker, program, limits: DEFAULT_LIMITS });
const toolsOf = ({ plan }) => plan.logical.nodes.map(({ tool }) => tool);

test("a tool is unknown only once the executor has listed its servers", async () => {
  const compile = (code) => new Compiler(context).compile(submissionOf(), { kind: "code", code });
  whenAskedIfReady = () => list({ ...SERVERS[0], name: "late" });
  expect((await compile("return mcp.late.users();")).error).toBeUndefined();
  whenAskedIfReady = async () => {};
  expect((await compile("return mcp.late.usres();")).error.message).toMatch(/Nearest: .*users/);
});

test("the tools of a server that is still starting are left to the executor", async () => {
  await list({ name: "slow", status: "down", starting: true, parallel: true, tools: [] });
  expect(toolsOf(await submit({ kind: "code", code: "return mcp.slow.any();" }))).toEqual(["slow:*"]);
  expect(toolsOf(await submit({ kind: "tasks", tasks: [{ id: "a", tool: "slow:any" }] }))).toEqual([
    "slow:any",
  ]);
});

test("aliases reach a tool's real name; an exact name wins, and an ambiguous alias is refused", async () => {
  const tools = ["list-events", "get-user", "get_user", "calendar.updateEvent"].map((name) => ({
    ...SERVERS[0].tools[0],
    id: `my-cal:${name}`,
    name,
  }));
  await list({ ...SERVERS[0], name: "my-cal", tools });
  const code = `mcp.my_cal.listEvents(); mcp.myCal.get_user(); mcp["my-cal"]["get-user"]();
    mcp.my_cal.calendar.updateEvent(); mcp.my_cal["calendar.updateEvent"]();`;
  expect(toolsOf(await submit({ kind: "code", code }))).toEqual(
    [0, 2, 1, 3, 3].map((index) => tools[index].id),
  );
  expect((await submit({ kind: "code", code: "mcp.my_cal.getUser();" })).error.message).toMatch(/could be/);
});

test("a capability or an intent becomes a call", async () => {
  expect(toolsOf(await submit({ kind: "capability", name: "name_of" }))).toEqual(["cap:name_of"]);
  expect((await submit({ kind: "capability", name: "nmae_of" })).error.message).toMatch(/Nearest: name_of/);
  match = { kind: "matched", name: "name_of", args: { id: 4 } };
  expect((await submit({ kind: "intent" })).plan.program.code).toContain(`{ ...{"id":4}, ...args }`);
  match = { kind: "unmatched", reason: "Nothing is close.", suggestions: ["name_of"] };
  expect((await submit({ kind: "intent" })).error).toMatchObject({
    message: match.reason,
    details: { suggestions: ["name_of"] },
  });
});

test("a cached analysis follows the catalogue, and belongs to its tenant", async () => {
  const program = { kind: "code", code: "return mcp.moving.users();" };
  for (const verdict of ["allow", "ask"]) {
    await list({
      ...SERVERS[0],
      name: "moving",
      tools: SERVERS[0].tools.map((tool) => ({ ...tool, verdict })),
    });
    expect((await analyze(program)).analysis.logical.nodes[0].verdict).toBe(verdict);
  }
  expect((await analyze(program, "other")).kind).toBe("refused");
});

test("a task list keeps its ids when it is changed", async () => {
  const idsOf = async (tasks) => {
    const { analysis } = await analyze({ kind: "tasks", tasks });
    const plan = await messenger.ask(compilerQueries.optimize, {
      tenant,
      analysis,
      options: runOptions.parse({}),
    });
    return [
      plan.executable.steps.map(({ id, task }) => `${id} in ${task}`),
      plan.logical.nodes.map(({ id }) => id),
    ];
  };
  const [a, b] = [
    { id: "constructor", tool: "lab:users" },
    { id: "__proto__", code: "deps.constructor.length + 1" },
  ];
  const [steps, nodes] = await idsOf([a, b]);
  const changed = await idsOf([{ id: "new", tool: "lab:users" }, { ...a, when: "false" }, b]);
  expect(nodes).toEqual(["constructor", "__proto__", "__proto__#1"]);
  expect(changed).toEqual([
    ["new in new", ...steps],
    ["new", ...nodes],
  ]);
});

test("a stage that keeps failing ends in a refusal with the reason", async () => {
  const submission = submissionOf({ kind: "intent" });
  const attempt = (number) =>
    compileHandOff(context, submission, { attempt: number, stopping: new AbortController().signal }, () =>
      Promise.reject(new Error("broken")),
    );
  await expect(attempt(COMPILE_ATTEMPTS_MAX - 1)).rejects.toThrow("broken");
  await attempt(COMPILE_ATTEMPTS_MAX);
  expect((await until(() => handedOn.get(submission.run))).error.message).toMatch(/broken/);
});

test("one tenant's entries never push out another's", () => {
  const cache = new TenantCache({ tenants: 2, charsPerTenant: 10 });
  cache.set("quiet", "key", [1]);
  for (let key = 0; key < 10; key++) cache.set("busy", key, [key]);
  expect([
    cache.get("quiet", "key"),
    cache.get("busy", "key"),
    cache.get("busy", 0),
    cache.get("busy", 9),
  ]).toEqual([[1], undefined, undefined, [9]]);
});
