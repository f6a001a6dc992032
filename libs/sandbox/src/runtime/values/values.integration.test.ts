import { parseJson } from "@reprise/util/json";
import { describe, expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";
import { programPlan, stepsPlan } from "../../fixtures/plans.ts";

const { start, turnOf, valueOf } = drive();

describe("what leaves a program", () => {
  test.each([
    [
      `new Map([["a", new Set([new Map([[1, null]])])], [null, 2], [3n, 4]])`,
      { a: [{ 1: null }], null: 2, 3: 4 },
    ],
    [`new Map([["__proto__", 1]])`, JSON.parse(`{"__proto__":1}`)],
    [`({ toJSON: () => new Set([new Date(0)]) })`, ["1970-01-01T00:00:00.000Z"]],
    [`new (class extends Map { toJSON() { return "own"; } })()`, "own"],
    [`((set) => [set, set])(new Set([1]))`, [[1], [1]]],
    [`Object.assign(new RangeError("far"), { code: 7 })`, { name: "RangeError", message: "far", code: 7 }],
    [
      `[/a+/g, new URLSearchParams({ a: "b c" }), new URL("https://a.example")]`,
      ["/a+/g", "a=b+c", "https://a.example/"],
    ],
    [`[new (class {})(), new Uint8Array([7]), Object(1), Object(2n), 5n]`, [{}, { 0: 7 }, 1, 2, 5]],
  ])("%s keeps what it holds", async (expression, expected) => {
    const { requests, outcome } = await turnOf(`const v = ${expression};
      mcp.s.t({ v }); capabilities.c(v); compensate({ tool: "s:t", args: { v } }); ask.human({ question: "?", choices: [v] });
      return v;`);
    const carried = [{ args: { v: expected } }, { args: expected }, { args: { v: expected } }];
    expect(requests).toMatchObject([...carried, { question: { choices: [expected] } }]);
    expect(outcome).toEqual(value(expected));
  });

  test.each([
    [`{ rows: [1, mcp.s.t()] }`, /^result\.rows\[1\] is a promise\. Use await/],
    [
      `{ a: {}, "b c": new Map([["k", new Set([Promise.resolve()])]]) }`,
      /^result\["b c"\]\.k\[0\] is a promise/,
    ],
    [`new Map().keys()`, /^result is an iterator/],
    [`[(function* () {})()]`, /^result\[0\] is an iterator/],
    [`[(async function* () {})()]`, /is an async generator/],
    [`new Map([[{}, 1]])`, /Map with an object as a key/],
    [`new Map([[1, 1], ["1", 2]])`, /two keys that are both written "1"/],
    [`new WeakMap()`, /type WeakMap/],
    [`new ArrayBuffer(1)`, /type ArrayBuffer/],
    [`new DataView(new ArrayBuffer(1))`, /type DataView/],
    [`new Proxy(new Set([1]), {})`, /type Set/],
    [`new Intl.NumberFormat()`, /type Intl.NumberFormat/],
    [`((map) => map.set("self", map))(new Map())`, /circular/],
  ])("%s is refused", async (expression, message) => {
    const { outcome } = await turnOf(`return ${expression};`);
    expect(outcome).toMatchObject({ error: { name: "TypeError", message: expect.stringMatching(message) } });
  });

  test("a call whose input holds a promise is not made", async () => {
    const { requests, outcome } = await turnOf(`await mcp.s.write({ rows: [Promise.resolve()] });`);
    expect(requests).toEqual([]);
    expect(outcome).toMatchObject({
      error: {
        line: 1,
        message: expect.stringMatching(/mcp\.s\.write .* input\.rows\[0\] is a promise.*await/),
      },
    });
  });
});

describe("a 64-bit integer", () => {
  const ID = "1152921504606847123";
  const row = parseJson(`{"id":${ID},"low":-${ID},"safe":9007199254740991,"real":1.1529215046068471e30}`);

  test("is a BigInt wherever it comes from, and leaves with its digits", async () => {
    const { answer, give } = await start(
      `const got = await mcp.s.t(), back = await capabilities.c(got);
      hooks.readAhead(["s", "t"], { id: got.id });
      mcp.s.t({ id: got.id });
      return [[args, got, back, state.context].map((one) => Object.values(one).map((n) => typeof n).join()), got];`,
      { args: row },
    );
    await give({ kind: "state", state: { messages: [], context: row } });
    const [{ args }] = (await answer("1", row)).requests;
    const { requests, outcome } = await give({
      kind: "load",
      id: "2",
      plan: programPlan("return args;"),
      args,
    });
    expect(requests.map((request) => JSON.stringify(request.args))).toEqual([`{"id":${ID}}`, `{"id":${ID}}`]);
    const types = Array(4).fill("bigint,bigint,number,number");
    expect(JSON.stringify(outcome)).toBe(JSON.stringify(value([types, row])));
  });

  test("passes from task to task", async () => {
    const plan = stepsPlan([
      { id: "a", run: "return args.id;" },
      { id: "b", run: "return deps.a + 1n;", dependsOn: ["a"] },
    ]);
    expect(JSON.stringify(await valueOf(plan, { args: row }))).toBe(`{"a":${ID},"b":1152921504606847124}`);
  });

  test("keeps its digits in the program's own JSON, which is otherwise unchanged", async () => {
    const code = `const { id } = args, attempt = (f) => { try { return f(); } catch (error) { return error.name; } };
      return [
        JSON.stringify({ id }),
        JSON.stringify({ id, b: 1 }, ["id"], 1),
        JSON.stringify([id], (_, v) => (typeof v === "bigint" ? "big" : v)),
        JSON.parse(JSON.stringify({ id })).id === id,
        JSON.parse("[${ID}, 1]", (_, v) => (Array.isArray(v) ? v : typeof v)),
        typeof JSON.parse("1152921504606847999"),
        attempt(() => JSON.stringify(1n)),
        "toJSON" in BigInt.prototype,
      ];`;
    expect(await valueOf(code, { args: row })).toEqual([
      `{"id":${ID}}`,
      `{\n "id": ${ID}\n}`,
      '["big"]',
      true,
      ["bigint", "number"],
      "number",
      "TypeError",
      false,
    ]);
  });
});

describe("a call's options", () => {
  test("only raw: true marks a request, and what a callback is given is no option", async () => {
    const { requests } = await turnOf(`const { t } = mcp.s;
      t({}, { raw: true }); t.call(null, {}, { raw: true }); t({}, { raw: false }); t({}, {}); t({}, undefined);
      [{}].map(t); Array.from([{}], t); new Set([{ a: 1 }]).forEach(t);`);
    expect(requests.map(({ raw }) => raw)).toEqual([true, true, ...Array(6).fill(undefined)]);
  });

  test.each([
    [`mcp.s.t({}, { timeout: 1 })`, /no option "timeout"/],
    [`mcp.s.t({}, { raw: "yes" })`, /true or false/],
    [`mcp.s.t({}, "text")`, /one input, and then options/],
    [`capabilities.c({}, { raw: true })`, /no options/],
  ])("%s is refused", async (call, message) => {
    const { requests, outcome } = await turnOf(`await ${call};`);
    expect(requests).toEqual([]);
    expect(outcome).toMatchObject({ error: { name: "TypeError", message: expect.stringMatching(message) } });
  });
});

describe("an unhandled rejection", () => {
  test("takes the place of the value once the last call is settled", async () => {
    const { first, fail, answer } = await start(`mcp.s.t();\nmcp.s.t();\nask.human("?"); return 1;`);
    expect(first.outcome).toEqual(value(1));
    expect((await fail("2")).outcome).toBeUndefined();
    expect((await answer("1", null)).outcome).toMatchObject({ error: { message: "no", line: 2 } });
  });

  test("in a capability fails the run, after the capability's own timers", async () => {
    const { give } = await start(`capabilities.c(); return 1;`);
    const plan = programPlan(`Promise.reject("lost"); await new Promise((r) => setTimeout(r, 5));`);
    expect((await give({ kind: "load", id: "1", plan, args: {} })).outcome).toBeUndefined();
    expect((await give({ kind: "fire", id: "2" })).outcome).toMatchObject({ error: { message: "lost" } });
  });

  test("in a code task names the task", async () => {
    const { fail } = await start(stepsPlan([{ id: "a", run: "mcp.s.t(); return 1;" }]));
    expect((await fail("1")).outcome).toMatchObject({ error: { message: "no", task: "a" } });
  });
});

test("runs in several time zones go on side by side", async () => {
  const code = `await mcp.s.t(); const at = new Date("2027-01-15T09:00:00"), epoch = new Date(0);
    console.log(String(epoch).slice(16, 33));
    return [at.toISOString(), epoch.getHours(), epoch.toLocaleTimeString("en-GB"), new Intl.DateTimeFormat().format(epoch)];`;
  const runs = await Promise.all(
    ["asia/kolkata", "America/New_York"].map((timeZone) => start(code, { timeZone })),
  );
  expect(await Promise.all(runs.map(({ answer }) => answer("1", null)))).toMatchObject([
    { logs: ["05:30:00 GMT+0530"], outcome: value(["2027-01-15T03:30:00.000Z", 5, "05:30:00", "1/1/1970"]) },
    {
      logs: ["19:00:00 GMT-0500"],
      outcome: value(["2027-01-15T14:00:00.000Z", 19, "19:00:00", "12/31/1969"]),
    },
  ]);
});
