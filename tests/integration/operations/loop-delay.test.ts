// No input may hold the event loop that all tenants share. Time is the main thread's CPU time, which load on the
// machine does not stretch, and the bound is a multiple of one pass over the largest value, measured here.
import { Journals } from "@reprise/journal";
import { traceOf } from "@reprise/run";
import { threadCpuMs } from "@reprise/util/cpu-time";
import { expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { CORE_SERVICES, OPERATOR_KEY, WAIT } from "../../support/system.ts";

const KB = 1024;
const limits = { sourceBytes: 256 * KB, valueBytes: 8 * KB * KB, calls: 500, logBytes: 256 * KB };
const ROWS = 180_000;
const ROWS_CODE = `Array.from({ length: ${ROWS} }, (_, id) => ({ id, name: "row " + id, ok: true }))`;
const PASSES_MAX = 4;
/** Many small objects are also walked in JavaScript, which coverage slows. That has taken a little over four. */
const PASSES_OVER_ROWS_MAX = 8;
const TRIES_MAX = 3;

const system = await sharedSystem({ config: { limits }, services: [...CORE_SERVICES, "learner"] });
const { client, context } = system;

const times = <Item>(length: number, item: (index: number) => Item) =>
  Array.from({ length }, (_, index) => item(index));
const rows = times(ROWS, (id) => ({ id, name: `row ${id}`, ok: true }));

function passMs(): number {
  const before = threadCpuMs();
  JSON.parse(JSON.stringify(rows));
  return threadCpuMs() - before;
}

const onePassMs = Math.max(...times(3, passMs));

async function longestTurnMs(work: () => Promise<unknown>): Promise<number> {
  let [longest, last] = [0, threadCpuMs()];
  const look = () => ([longest, last] = [Math.max(longest, threadCpuMs() - last), threadCpuMs()]);
  const timer = setInterval(look, 1);
  await work().finally(() => clearInterval(timer));
  return look()[0];
}

/** Collecting other tests' garbage can stretch one try, but work that holds the loop does so in every try. */
async function expectShortTurns(
  passesMax: number,
  work: (attempt: number) => Promise<unknown>,
): Promise<void> {
  let passes = Infinity;
  for (let attempt = 0; attempt < TRIES_MAX && passes >= passesMax; attempt++)
    passes = (await longestTurnMs(() => work(attempt))) / onePassMs;
  expect(passes).toBeLessThan(passesMax);
}

/** The reply is not parsed, since the test shares the thread that it measures. */
async function submit(body: string): Promise<string> {
  const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
  const reply = await fetch(`${client.url}/v1/runs?wait=${WAIT.waitMs}`, { method: "POST", headers, body });
  return /"status":"(\w+)"/.exec(Buffer.from(await reply.arrayBuffer()).toString("utf8", 0, KB))?.[1] ?? "";
}

const sum = (lines: number) =>
  `let s = 0;\n${times(lines, (i) => `const v${i}=${i}+s; s=v${i}%7;`).join("\n")}\nreturn s;`;

/** A program that is sent again is not planned again, so each try sends another text. */
const bodyOf = (request: object, attempt: number) =>
  JSON.stringify(request, (key, value) => (key === "code" ? `${value}\n// ${attempt}` : value));

// What is loaded on first use is not measured.
await system.run(`await mcp.lab.echo({ value: "x".repeat(1e6) });\n${sum(1500)}`);
await client.request("POST", "/v1/discover", { body: { intent: "echo" } });

test.each([
  ["a program", { code: sum(7500) }],
  ["a task list", { tasks: times(250, (i) => ({ id: `t${i}`, code: sum(24) })) }],
  [
    "arguments",
    { code: "return args.rows.length;", args: { rows: rows.slice(0, ROWS / 2) } },
    PASSES_OVER_ROWS_MAX,
  ],
  ["a result", { code: `return ${ROWS_CODE};` }, PASSES_OVER_ROWS_MAX],
  ["a tool's result", { code: "return (await mcp.lab.big({ bytes: 8e6 })).length;" }],
  [
    "calls",
    {
      code: `await Promise.all(Array.from({ length: ${limits.calls} }, (_, value) => mcp.lab.echo({ value })));`,
    },
  ],
  ["logs", { code: "for (let i = 0; i < 30000; i++) console.log(i);" }],
])(
  "%s near the limit holds the loop for no more than a few passes",
  { timeout: 120_000 },
  async (_name, request, passesMax = PASSES_MAX) => {
    const bodies = times(TRIES_MAX, (attempt) => bodyOf(request, attempt));
    await expectShortTurns(passesMax, async (attempt) => {
      expect(await submit(bodies[attempt])).toBe("completed");
      await client.request("GET", "/v1/runs");
    });
  },
);

test(
  "an import of 1,000 traces holds the loop for no more than a few passes",
  { timeout: 120_000 },
  async () => {
    const calls = (trace) =>
      times(30, (call) => ({ tool: "lab:get", args: { key: `${trace}.${call}` }, result: { value: call } }));
    const body = {
      traces: times(1000, (trace) => ({ intent: `read ${trace}`, success: true, calls: calls(trace) })),
    };
    await expectShortTurns(PASSES_MAX, async () => {
      expect(await client.request("POST", "/v1/traces", { body })).toEqual({ accepted: 1000 });
      await client.request("POST", "/v1/discover", { body: { intent: "read" } });
    });
  },
);

test("a large program is one region, which still shows its calls and names the line that fails", async () => {
  const code = `await mcp.lab.echo({ value: 1 });\n${sum(1500).replace("return s;", "await mcp.lab.fail({ message: `${s}` });")}`;
  const { id, error } = await system.run(code);
  expect(error).toMatchObject({ name: "ToolError", line: 1503 });
  const { plans } = (await new Journals(context.bus).load({ tenant: "default", run: id })).state;
  expect(plans[0].logical.nodes.map(({ tool }) => tool)).toEqual(["lab:echo", "lab:fail"]);
  expect(plans[0].physical.tasks).toHaveLength(1);
});

test("neither a run's last batch nor its trace holds its bulk data", async () => {
  const { id } = await system.run(
    'const value = "x".repeat(1e6); await mcp.lab.echo({ value }); return value;',
  );
  const journals = new Journals(context.bus);
  const ref = { tenant: "default", run: id };
  expect((await journals.batches(ref)).at(-1).length).toBeLessThan(10 * KB);
  expect(JSON.stringify(traceOf((await journals.load(ref)).state)).length).toBeLessThan(20 * KB);
});
