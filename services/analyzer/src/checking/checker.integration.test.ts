import { expect, onTestFinished, test, vi } from "vitest";
import { WorkerPool } from "../workers/worker-pool.ts";
import { Checker } from "./checker.ts";
import { analyzed, closed, NUMBER, SHOP } from "./fixtures/shop.ts";

const NOTHING = { diagnostics: [], isPartial: false };
const MISTAKE = "const r = await mcp.shop.stock();\nreturn r.x;";
const servers = [SHOP];
const down = () => Promise.reject(new Error("It is down."));

function start({ ask = down, latest = servers } = {}) {
  const catalogue = { current: async () => servers, latest: async () => latest };
  const checker = new Checker({ control: { catalogue }, messenger: { ask }, logger: { warn() {} } });
  const jobs = vi.spyOn(WorkerPool.prototype, "run");
  onTestFinished(() => (jobs.mockRestore(), checker.close()));
  return { checker, jobs };
}

test("no worker is used to refuse a program, or for one without typed results, or for a huge one", async () => {
  const { checker, jobs } = start();
  expect(await checker.refusalOf("acme", analyzed(MISTAKE))).toMatchObject({
    name: "CheckError",
    line: 2,
    column: 10,
  });
  expect(await checker.diagnose("acme", analyzed("return (await mcp.shop.untyped()).x;"))).toEqual(NOTHING);
  expect(await checker.diagnose("acme", analyzed(`/*${" ".repeat(70_000)}*/${MISTAKE}`))).toMatchObject({
    diagnostics: [{}],
  });
  expect(jobs).not.toHaveBeenCalled();
});

test("a worker adds hints from observed shapes, and repeats no error", async () => {
  const shapes = [{ tool: "shop:untyped", schema: closed({ total: NUMBER }) }];
  const { checker } = start({ ask: async () => ({ shapes }) });
  const program = analyzed(`console.log((await mcp.shop.untyped()).sum);\n${MISTAKE}`);
  // On a busy machine the worker may not be ready for the first asker.
  await expect
    .poll(async () => (await checker.diagnose("acme", program)).diagnostics, { timeout: 60_000 })
    .toMatchObject([
      { line: 1, severity: "hint" },
      { line: 3, severity: "error" },
    ]);
});

test("errors are still reported when the worker fails", async () => {
  const { checker, jobs } = start();
  jobs.mockImplementation(down);
  expect(await checker.diagnose("acme", analyzed(MISTAKE))).toMatchObject({
    diagnostics: [{ line: 2, severity: "error" }],
    isPartial: true,
  });
});

test("a schema that has just changed, or that of a denied tool, refuses nothing", async () => {
  const tools = SHOP.tools.map((tool) => ({ ...tool, outputSchema: closed({ x: NUMBER }) }));
  const { checker } = start({ latest: [{ ...SHOP, tools }] });
  expect(await checker.refusalOf("acme", analyzed(MISTAKE))).toBeUndefined();
  expect(await checker.diagnose("acme", analyzed("await mcp.shop.denied({});"))).toEqual(NOTHING);
});
