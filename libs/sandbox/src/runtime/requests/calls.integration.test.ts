import { describe, expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";
import { programPlan, stepsPlan } from "../../fixtures/plans.ts";

const { start, turnOf, valueOf } = drive();

describe("tool calls", () => {
  test("a call is a request, and its answer goes on with the program", async () => {
    const { first, answer } = await start(`return (await mcp.db.query({ id: args.id })).rows;`, {
      args: { id: 3 },
    });
    expect(first.requests).toEqual([{ kind: "call", id: "1", path: ["db", "query"], args: { id: 3 } }]);
    expect(first.outcome).toBeUndefined();
    expect((await answer("1", { rows: [1] })).outcome).toEqual(value([1]));
  });

  test("every way to reach a tool gives its path", async () => {
    const { requests } = await turnOf(`
      const { lab } = await mcp, { get } = await lab;
      get(); lab["get-user"](); mcp["my server"].calendar.updateEvent(); lab.name(); lab.resources.apply({ a: 1 });
      get.call(null, { a: 2 }); get.apply(lab, [{ a: 3 }]); get.bind(lab)({ a: 4 });
      JSON.stringify([mcp, lab]); String(lab); console.log(lab);`);
    expect(requests.map((made) => made.kind === "call" && [made.path.join("/"), made.args])).toEqual([
      ["lab/get", {}],
      ["lab/get-user", {}],
      ["my server/calendar/updateEvent", {}],
      ["lab/name", {}],
      ["lab/resources/apply", { a: 1 }],
      ["lab/get", { a: 2 }],
      ["lab/get", { a: 3 }],
      ["lab/get", { a: 4 }],
    ]);
  });

  test("arguments are what they were at the moment of the call", async () => {
    const { requests } = await turnOf(
      `const a = { n: 1, at: new Date(0), no: undefined }; mcp.s.t(a); a.n = 2;`,
    );
    expect(requests).toMatchObject([{ args: { n: 1, at: "1970-01-01T00:00:00.000Z" } }]);
  });

  test.each([
    [`mcp.s.t("x")`, "The input of mcp.s.t must be an object, not a string."],
    [`mcp.s.t([])`, "The input of mcp.s.t must be an object, not an array."],
    [`mcp.s.t(null)`, "The input of mcp.s.t must be an object, not null."],
    [
      `mcp.s.t({ n: [].values() })`,
      "The input of mcp.s.t cannot be written as JSON: input.n is an iterator. Spread it into an array: [...items].",
    ],
    [`mcp.s()`, "Name a server and a tool: mcp.<server>.<tool>(input)."],
    [`capabilities()`, "Name the capability to run: capabilities.<name>(input)."],
    [`ask.human({})`, 'ask.human needs a question: ask.human({ question: "..." }).'],
    [
      `ask.agent({ question: "?", choices: [] })`,
      "The choices of ask.agent must be an array that is not empty.",
    ],
    [`ask.agent({ question: "?", schema: 1 })`, "The schema of ask.agent must be a JSON Schema object."],
  ])("%s is rejected, and nothing is asked", async (call, message) => {
    const turn = await turnOf(
      `return await ${call}.catch((error) => [error instanceof TypeError, error.message]);`,
    );
    expect([turn.outcome, turn.requests]).toEqual([value([true, message]), []]);
  });

  test("text and keys cross unchanged in both directions", async () => {
    const odd = JSON.parse(
      `{ "z": "a\\u0000\\n\\u2028\\ud83d é😀", "__proto__": { "a": 1 }, "b": "${"é".repeat(200_000)}" }`,
    );
    const { answer } = await start(`return await mcp.s.t();`);
    expect(JSON.stringify((await answer("1", odd)).outcome)).toBe(JSON.stringify(value(odd)));
  });

  test("a call left open at the return can still be settled", async () => {
    const { first, answer } = await start(`mcp.s.t().then((got) => console.log(got)); return 1;`);
    expect(first.outcome).toEqual(value(1));
    const later = await answer("1", "late");
    expect([later.logs, later.outcome]).toEqual([["late"], undefined]);
  });

  test("a rejection that is handled late breaks no turn", async () => {
    const { fail, answer } = await start(`
      const early = mcp.s.fails();
      await mcp.s.t();
      return await early.catch((error) => error.message);`);
    await fail("1");
    expect((await answer("2", null)).outcome).toEqual(value("no"));
  });
});

test("questions, undos, timers and calls share one counter", async () => {
  const { requests } = await turnOf(`
    ask.human({ question: "Go?", choices: ["y", "n"] });
    compensate({ tool: "db:delete", args: { id: 1 } });
    clearTimeout(setTimeout(() => {}, 5));
    ask.agent("Why?");
    mcp.cap.report({ n: 1 });`);
  expect(requests).toEqual([
    { kind: "question", id: "1", audience: "person", question: { question: "Go?", choices: ["y", "n"] } },
    { kind: "undo", id: "2", tool: "db:delete", args: { id: 1 } },
    { kind: "timer", id: "3", delayMs: 5 },
    { kind: "clear_timer", id: "3" },
    { kind: "question", id: "4", audience: "agent", question: { question: "Why?" } },
    { kind: "capability", id: "5", name: "report", args: { n: 1 } },
  ]);
});

test("the result is what JSON.stringify gives, or null", async () => {
  expect(await valueOf(``)).toBeNull();
  expect(await valueOf(`return () => {};`)).toBeNull();
  expect(await valueOf(`return [{ a: undefined }, NaN, { toJSON: () => 1 }];`)).toEqual([{}, null, 1]);
});

test("`state` shows the latest one given", async () => {
  const { give, answer } = await start(
    `const before = { ...state }; await mcp.s.t(); return [before, state];`,
  );
  await give({ kind: "state", state: { messages: ["hi"], context: { a: 1 } } });
  expect((await answer("1", null)).outcome).toEqual(
    value([
      { messages: [], context: {} },
      { messages: ["hi"], context: { a: 1 } },
    ]),
  );
});

describe("capabilities", () => {
  test("one runs in its caller's guest, and reports no task, node or count", async () => {
    const { give, answer } = await start(`return await capabilities.twice({ n: 2 });`, {
      holdAtLayers: true,
    });
    const body = `hooks.enter(0); hooks.counts[0]++; hooks.site(0); return [await mcp.s.t(args), new Date(0)];`;
    const loaded = await give({ kind: "load", id: "1", plan: programPlan(body, [["t"]]), args: { n: 4 } });
    expect(loaded.requests).toEqual([
      { kind: "call", id: "2", path: ["s", "t"], args: { n: 4 }, within: "1" },
    ]);
    expect([loaded.progress, loaded.counts, loaded.heldAt]).toEqual([[], {}, undefined]);
    expect((await answer("2", 8)).outcome).toEqual(value([8, "1970-01-01T00:00:00.000Z"]));
  });

  test("its error points at the line that called it", async () => {
    const { give } = await start(`\nawait capabilities.broken();`);
    const plan = programPlan(`\n\n\nthrow new RangeError("inner");`);
    expect((await give({ kind: "load", id: "1", plan, args: {} })).outcome).toMatchObject({
      error: { name: "RangeError", message: "inner", line: 2 },
    });
  });

  test("its steps get no more permission than the step that called it", async () => {
    const { give } = await start(
      stepsPlan([{ id: "a", run: `await capabilities.c();`, permissionSet: "readonly" }]),
    );
    const plan = stepsPlan([{ id: "inner", run: `await mcp.s.t();`, permissionSet: "standard" }]);
    const loaded = await give({ kind: "load", id: "1", plan, args: {} });
    expect(loaded.requests).toMatchObject([{ step: "a", within: "1", permissionSet: "readonly" }]);
    expect(loaded.progress).toEqual([]);
  });
});
