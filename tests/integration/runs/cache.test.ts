import { capability } from "@reprise/contracts";
import { startExecutor } from "@reprise/services/executor";
import { describe, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";

const permissions = {
  lab: { approvalMode: "auto", tools: { get: { cacheTtlMs: 600_000, invalidationTriggers: ["gated:set"] } } },
  gated: { approvalMode: "auto" },
};
const { client, context, lab, run, decide, callsTo } = await sharedSystem({
  config: { permissions, cache: { entriesPerCapability: 2 } },
});
const typesOf = async ({ id }) => (await client.events(id)).events.map(({ type, from }) => from ?? type);

function define(name, code, rest = {}) {
  const defaults = { name, intent: name, code, version: 1, status: "active", fromRun: "r" };
  const event = {
    type: "capability.defined",
    capability: capability.parse({ ...defaults, tools: [], parameters: [], ...rest }),
  };
  return context.control.capabilities.update("default", () => event);
}

describe("reads", () => {
  const get = (key) => `(await mcp.lab.get({ key: "${key}" })).value`;

  test("are cached only where that is configured, and a hit is journalled", async () => {
    const code = `await mcp.lab.users({}); return ${get("a")};`;
    const first = await run(code);
    const second = await run(code);
    expect([callsTo("get"), callsTo("users"), await typesOf(second)]).toEqual([
      1,
      2,
      expect.arrayContaining(["cache"]),
    ]);
    expect((await client.replay(second.id)).matches).toBe(true);
    await run(code);
    const { durationMs } = (await client.trace(first.id)).calls.find(({ tool }) => tool === "lab:get");
    expect((await client.request("GET", "/v1/cache")).reads).toMatchObject({
      hits: 2,
      misses: 1,
      savedMs: 2 * durationMs,
    });
  });

  test("a hit still passes policy", async () => {
    await run(`return ${get("b")};`);
    expect((await run(`return ${get("b")};`, { options: { tools: ["lab:echo"] } })).error.name).toBe(
      "PermissionError",
    );
  });

  test.each(["lab", "gated"])("none is served after a write to %s, on any executor", async (server) => {
    const second = await startExecutor(context);
    for (let value = 0; value < 8; value++) {
      await run(`await mcp.${server}.set({ key: "${server}", value: ${value} });`);
      const reads = await Promise.all(
        [1, 2, 3, 4].map(() => run(`return [${get(server)}, ${get(server)}];`)),
      );
      expect(reads.flatMap(({ result }) => result)).toEqual(Array(8).fill(value));
    }
    await second.stop();
    expect(callsTo("get")).toBeLessThanOrEqual(32);
  });
});

describe("a capability", () => {
  const id = { name: "id", type: "number", default: 1 };
  const NAME = `return (await mcp.lab["get-user"]({ id: args.id })).name;`;

  test("fills in defaults, and refuses what it does not take", async () => {
    await define("nameOf", NAME, { parameters: [id] });
    await define("strict", "return 1;", { parameters: [{ name: "token", type: "string" }] });
    expect(
      (await run(`return [await capabilities.nameOf(), await mcp.cap.nameOf({ id: 4 })];`)).result,
    ).toEqual(["Ana", "Dov"]);
    expect((await run(`return capabilities.nameOf({ di: 4 });`)).error.message).toMatch(
      /no parameter "di".*id: number/,
    );
    expect((await run(`return capabilities.strict();`)).error.message).toMatch(/needs a value for "token"/);
  });

  test("nests under the caller's policy, but not in a cycle or when disabled", async () => {
    await define("inner", `await mcp.lab.set({ key: "k", value: 1 });`);
    await define("outer", `return capabilities.inner();`);
    await define("spin", `return capabilities["sp" + "in"]();`);
    await define("off", "return 1;", { status: "disabled" });
    expect(
      (await run(`return capabilities.outer();`, { options: { permissionSet: "readonly" } })).error.name,
    ).toBe("PermissionError");
    expect((await run(`return capabilities.spin();`)).error.message).toMatch(/cycle: spin > spin/);
    expect((await run(`return capabilities.off();`)).error.message).toMatch(/disabled/);
    expect(lab.calls).toEqual([]);
  });

  test("nests eight deep, and no deeper", async () => {
    await define("level1", "return 1;");
    for (let n = 2; n <= 9; n++)
      await define(`level${n}`, `return 1 + (await capabilities.level${n - 1}());`);
    expect((await run(`return capabilities.level8();`)).result).toBe(8);
    expect((await run(`return capabilities.level9().catch(() => 0);`)).error.name).toBe("LimitError");
  });

  test("stays at the version that the run first used", async () => {
    await define("asks", `await ask.human({ question: "?" }); return "old";`);
    const waiting = await run(`return capabilities.asks();`);
    await define("asks", `return "new";`);
    const done = await decide(waiting, { action: "answer", value: "" });
    expect([done.result, (await client.trace(done.id)).capabilities]).toEqual([
      "old",
      [{ id: "1", name: "asks", version: 1, outcome: "returned" }],
    ]);
  });

  test("keeps its latest results until a write, where that is configured", async () => {
    await define("cached", NAME, { parameters: [id], tools: ["lab:get-user"], cache: {} });
    const call = (...ids) =>
      run(`for (const id of ${JSON.stringify(ids)}) await capabilities.cached({ id });`);
    await call(1, 2, 1, 3, 1, 2);
    expect(lab.calls.map(({ args }) => args.id)).toEqual([1, 2, 3, 2]);
    await run(`await mcp.lab.delete({ key: "k" });`);
    await call(1);
    expect(callsTo("get-user")).toBe(5);
    expect(
      (await run(`return capabilities.cached();`, { options: { permissionSet: "minimal" } })).error.name,
    ).toBe("PermissionError");
  });

  test("saves, at each hit, the time that its first call took", async () => {
    await define("slow", `await new Promise((resolve) => setTimeout(resolve, 40));`, { cache: {} });
    const saved = async () => (await client.request("GET", "/v1/cache")).capabilities.savedMs;
    const before = await saved();
    await run(`await capabilities.slow();`);
    expect(await saved()).toBe(before);
    await run(`await capabilities.slow();`);
    const once = (await saved()) - before;
    await run(`await capabilities.slow();`);
    expect(once).toBeGreaterThanOrEqual(39);
    expect(await saved()).toBe(before + 2 * once);
  });

  test("keeps no result that stands for a write", async () => {
    await define("sneaky", `await mcp.lab["app" + "end"]({ key: "k", value: 1 });`, { cache: {} });
    await run(`await capabilities.sneaky(); await capabilities.sneaky();`);
    expect(callsTo("append")).toBe(2);
  });
});
