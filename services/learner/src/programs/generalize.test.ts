import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { generalize } from "./generalize.ts";
import { redactSecrets } from "./secrets.ts";
import { codeOfTasks } from "./task-code.ts";

const AsyncFunction = (async () => {}).constructor;
const KEY = ["sk", "live", "4eC39HqLyjWDarjtT1zdp7dc"].join("_");

const parametersOf = (code, args = {}) => generalize(code, args).parameters;
const fingerprintOf = (code) => generalize(code, {}).fingerprint;

/** Runs code against a server `s` whose tools give back their arguments. */
async function run(code, args) {
  const calls = [];
  const s = new Proxy({}, { get: (_, tool) => async (input) => (calls.push([tool, input]), input) });
  const result = await new AsyncFunction("mcp", "args", code)({ s }, args);
  return JSON.stringify({ calls, result });
}

async function runWithDefaults(code, args = {}, overrides = {}) {
  const general = generalize(code, args);
  const defaults = general.parameters
    .filter((each) => "default" in each)
    .map((each) => [each.name, each.default]);
  return run(general.code, { ...Object.fromEntries(defaults), ...overrides });
}

describe("the fingerprint", () => {
  const plain = `const u = await mcp.s.get({ id: 1 }); return { name: u.name, u };`;

  test.each([
    [
      "comments and layout",
      `// Ana\nconst u =\n  await mcp.s.get({id:1,}) /* ! */\nreturn {name: u.name, u};;`,
    ],
    ["local names", `let row = await mcp.s.get({ id: 1 }); return { name: row.name, u: row };`],
    ["parameters' values", plain.replace("1", "-27")],
    ["quoting", `const u = await mcp["s"]['get']({ "id": 1 }); return { "name": u[\`name\`], u };`],
    [
      "types",
      `type U = { name: string }; const u: U = (await mcp.s.get({ id: 1 })) as U; return { name: u!.name, u };`,
    ],
    ["a fence", `Here it is:\n\`\`\`ts\n${plain}\n\`\`\``],
    ["a result without return", `const u = await mcp.s.get({ id: 1 }); ({ name: u.name, u });`],
    ["having been generalized", plain.replace("1", "args.id")],
  ])("ignores %s", (_, code) => expect(fingerprintOf(code)).toBe(fingerprintOf(plain)));

  test.each([
    ["another tool", plain.replace("get", "put")],
    ["another key", plain.replace("id", "uid")],
    ["another member", plain.replace("u.name", "u.team")],
    ["another key of the result", `const v = await mcp.s.get({ id: 1 }); return { name: v.name, v };`],
  ])("notices %s", (_, code) => expect(fingerprintOf(code)).not.toBe(fingerprintOf(plain)));

  test.each([
    ["a > 30", "a > 40"],
    ["a - b", "b - a"],
    ["/a/.test(a)", "/b/.test(a)"],
    ["1n", "1"],
    ["a?.x", "a.x"],
  ])("tells %s from %s", (one, other) => {
    const program = (expression) => `const [a, b] = await mcp.s.pair(); return ${expression};`;
    expect(fingerprintOf(program(one))).not.toBe(fingerprintOf(program(other)));
  });
});

describe("parameters", () => {
  test("are the literals of tool arguments, typed and named after their keys", () => {
    const code = `await mcp.s.find({ q: "a", page: { size: 5 }, all: false, tags: ["x"], "x-y": \`z\`, no: null });`;
    expect(parametersOf(code)).toEqual([
      { name: "q", type: "string", default: "a" },
      { name: "size", type: "number", default: 5 },
      { name: "all", type: "boolean", default: false },
      { name: "tags", type: "string[]", default: ["x"] },
      { name: "x-y", type: "string", default: "z" },
    ]);
  });

  test("are shared by equal values of one key, and numbered for different ones", () => {
    const code = `await mcp.s.get({ key: "a" }); await mcp.s.set({ key: "a" }); await mcp.s.get({ key: "b" });`;
    expect(parametersOf(code).map(({ name }) => name)).toEqual(["key", "key2"]);
  });

  test("reach through constants and aliases", async () => {
    const code = `const who = 7; const { s } = mcp; await s.get({ id: who }); return "user " + who;`;
    expect(await runWithDefaults(code, {}, { id: 8 })).toBe(await run(code.replace("7", "8")));
  });

  test.each([
    `return [await mcp.s.get({ id: 7 })].filter((row) => row.id === 7);`,
    `const { id } = await mcp.s.get({ id: 7 }); return 7 !== id;`,
    `await mcp.s.get({ id: 7 }); return { id: 7 };`,
    `const ask = (input) => mcp.s.put(input); await mcp.s.get({ id: 7 }); return ask({ id: 7 });`,
  ])("change wherever the same key has the same value: %s", async (code) => {
    expect(await runWithDefaults(code, {}, { id: 8 })).toBe(await run(code.replaceAll("7", "8")));
    expect(fingerprintOf(code)).toBe(fingerprintOf(code.replaceAll("7", "8")));
  });

  test("leave alone the same value under another key", async () => {
    const code = (id) => `const row = await mcp.s.get({ id: ${id} }); return { page: 1, is: row.n === 1 };`;
    expect(await runWithDefaults(code(1), {}, { id: 8 })).toBe(await run(code(8)));
  });

  test.each([
    (mode) => `const mode = "${mode}"; await mcp.s.get({ mode }); return mode === "fast";`,
    (mode) => `const q = { mode: "${mode}" }; await mcp.s.get(q); return q.mode === "fast";`,
    (mode) =>
      `const me = JSON.parse('{"mode":"fast"}'); if (me.mode === "fast") await mcp.s.put({ mode: "${mode}" });`,
  ])("leave alone a guard, and a branch on the parameter itself: %#", async (code) => {
    expect(await runWithDefaults(code("fast"), {}, { mode: "slow" })).toBe(await run(code("slow")));
  });

  test("give a new array each time, as the literal did", async () => {
    const code = `for (const tag of "ab") { const q = { tags: ["x"] }; q.tags.push(tag); await mcp.s.get(q); }`;
    expect(await runWithDefaults(code)).toBe(await run(code));
  });

  test("leave alone a variable that changes, and a local that is called mcp", () => {
    expect(
      parametersOf(`let page = 0; while (page < 2) await mcp.s.get({ page: page++, again: page });`),
    ).toEqual([]);
    expect(parametersOf(`const mcp = { s: { get: (x) => x } }; return mcp.s.get({ id: 1 });`)).toEqual([]);
  });

  test("include the run's own arguments, and those that it could have had", () => {
    const code = `const { id, limit = 10 } = args; await mcp.s.get({ id, limit }); await mcp.s.get({ id: 1 });`;
    expect(parametersOf(code, { id: 4, unread: 1 })).toEqual([
      { name: "id", type: "number", default: 4 },
      { name: "id2", type: "number", default: 1 },
      { name: "limit", type: "unknown", optional: true },
    ]);
  });

  test("are not added to arguments that the program takes whole, or hides", async () => {
    for (const code of [
      `await mcp.s.get({ ...args }); return mcp.s.put({ n: 1 });`,
      `const main = async (args) => mcp.s.put({ n: 1, id: args.id }); return main({ id: 2 });`,
    ]) {
      expect(await runWithDefaults(code, { id: 4 })).toBe(await run(code, { id: 4 }));
    }
  });

  test("with their defaults give the original run", async () => {
    const key = fc.constantFrom("id", "id2", "key", "a b", "constructor", "");
    const value = fc.oneof(fc.integer(), fc.boolean(), fc.string({ maxLength: 8 }), fc.constant(null));
    const input = fc.dictionary(key, fc.oneof(value, fc.array(value), fc.dictionary(key, value)), {
      maxKeys: 3,
    });
    const property = fc.asyncProperty(fc.array(input, { maxLength: 4 }), async (inputs) => {
      const code = `return [${inputs.map((each) => `await mcp.s.t(${JSON.stringify(each)})`)}, args.id];`;
      expect(await runWithDefaults(code, { id: 1 })).toBe(await run(code, { id: 1 }));
    });
    await fc.assert(property, { seed: 1, numRuns: process.env.LONG ? 100 : 40 });
  });
});

describe("a secret", () => {
  test.each([
    ["under a telling key", `await mcp.s.login({ password: "hunter22" });`, "password", "hunter22"],
    ["under any key", `await mcp.s.pay({ value: "${KEY}" });`, "value", KEY],
    [
      "in a nested header",
      `await mcp.s.get({ headers: { Authorization: "opensesame" } });`,
      "Authorization",
      "opensesame",
    ],
    ["in a URL", `await mcp.s.open({ url: "postgres://me:hunter22@db/x" });`, "url", "hunter22"],
    [
      "in a variable",
      `const apiKey = "hunter22"; await mcp.s.get({ h: "k=" + apiKey });`,
      "apiKey",
      "hunter22",
    ],
    ["also in a comment", `// use hunter22\nawait mcp.s.login({ pin: "hunter22" });`, "pin", "hunter22"],
    ["under a run-on key", `await mcp.s.run({ env: { PGPASSWORD: "hunter22" } });`, "PGPASSWORD", "hunter22"],
    ["in a command", `await mcp.s.run({ line: "mysql --password=hunter22" });`, "line", "hunter22"],
    ["in a settings file", `await mcp.s.write({ text: "A=1\\nAPI_KEY=hunter22" });`, "text", "hunter22"],
    ["in JSON text", `await mcp.s.post({ body: '{"token": "hunter22"}' });`, "body", "hunter22"],
    ["in SQL", `await mcp.s.query({ sql: "alter role ana password 'hunter22'" });`, "sql", "hunter22"],
    ["in the middle of code", `return btoa("${KEY}");`, "secret", KEY],
  ])("%s becomes a parameter without a default", (_, code, name, secret) => {
    const kept = { ...generalize(code, {}), secrets: [] };
    expect(kept.parameters).toEqual([{ name, type: "string" }]);
    expect(JSON.stringify(kept)).not.toContain(secret);
  });

  test("is known by the name that stands beside it", () => {
    const pair = { key: "db_password", value: "hunter22" };
    const expected = [
      { name: "key", type: "string", default: "db_password" },
      { name: "value", type: "string" },
    ];
    expect(parametersOf(`await mcp.s.set(${JSON.stringify(pair)});`)).toEqual(expected);
    expect(parametersOf(`await mcp.s.set(args);`, pair)).toEqual(expected);
    expect(parametersOf(`await mcp.s.get(args);`, { headers: [{ name: "Cookie", value: "x" }] })).toEqual([
      { name: "headers", type: "object[]" },
    ]);
  });

  test("in the run's arguments is not kept", () => {
    expect(parametersOf(`return mcp.s.get(args);`, { login: { password: "x" } })).toEqual([
      { name: "login", type: "object" },
    ]);
  });

  test("that cannot be lifted makes the program unsupported", () => {
    expect(generalize(`await mcp.s.get({ url: \`/\${1}?k=${KEY}\` });`, {}).kind).toBe("unsupported");
    expect(generalize(`await mcp.s.get({ ...args, password: "abc" });`, {}).kind).toBe("unsupported");
  });

  test("is not seen in ordinary values", () => {
    const code = `await mcp.s.get({ key: "draft-1", author: "Ana", max_tokens: 5, path: "/srv/reports/2026-12-25_sales_q4_v2.csv", id: "3f2b8c1e-9d4a-4b7f-a1c2-5e6d7f8a9b0c" });`;
    expect(parametersOf(code).filter((each) => !("default" in each))).toEqual([]);
    for (const prose of [
      "reset the password: ask Ana",
      "max_tokens=4096",
      "price of token 'USDC'",
      "where token = $1",
      "password: ${x}",
    ])
      expect(redactSecrets(prose)).toBe(prose);
    expect(redactSecrets(`Basic arithmetic, with ${KEY}`)).toBe("Basic arithmetic, with [secret]");
  });
});

test.each([
  [
    `if (args.x) await mcp.s.a.b(); await capabilities.c();`,
    [
      ["s", "a", "b"],
      ["cap", "c"],
    ],
    false,
  ],
  [`const { s: { get } } = mcp; await get();`, [["s", "get"]], false],
  [`await mcp.s[args.tool]();`, [], true],
  [`await [mcp.s.get][0]();`, [], true],
  [`await globalThis.mcp.s.get();`, [], true],
])("what %s can reach", (code, paths, isOpen) =>
  expect(generalize(code, {}).reach).toMatchObject({ paths, isOpen }),
);

describe("a task list", () => {
  const tasks = [
    { id: "sum", code: "deps.second.n + 1" },
    { id: "second", tool: "s:put", args: { n: { $ref: "first.x.rows[0]" }, all: { $ref: "first.x" } } },
    { id: "first.x", tool: "s:get", args: { rows: [4] } },
  ];

  test("becomes code that runs its tasks in dependency order", async () => {
    const { result } = JSON.parse(await runWithDefaults(codeOfTasks(tasks), {}, { rows: [6] }));
    expect(result).toEqual({ "first.x": { rows: [6] }, second: { n: 6, all: { rows: [6] } }, sum: 7 });
    await expect(runWithDefaults(codeOfTasks(tasks), {}, { rows: [] })).rejects.toThrow("finds nothing");
  });

  test("with a condition is refused", () => {
    expect(() => codeOfTasks([{ id: "a", tool: "s:get", when: "true" }])).toThrow("when");
  });
});

describe("a 64-bit integer", () => {
  const id = JSON.rawJSON("9007199254740993");
  const written = (code, args) => JSON.stringify(parametersOf(code, args));
  const EXACT = `[{"name":"id","type":"number","default":9007199254740993}]`;

  test("keeps its digits as a default, from arguments, a literal or a task list", () => {
    expect(written(`await mcp.s.get({ id: args.id });`, { id })).toBe(EXACT);
    expect(written(`await mcp.s.get({ id: 9007199254740993n });`)).toBe(EXACT);
    expect(written(`await mcp.s.get({ id: -9007199254740993n });`)).toBe(EXACT.replace("900", "-900"));
    expect(written(codeOfTasks([{ id: "a", tool: "s:get", args: { id } }]))).toBe(EXACT);
  });

  test("is one parameter with its later mentions", () => {
    const code = (value) => `return (await mcp.s.all({ id: ${value} })).find((row) => row.id === ${value});`;
    expect(generalize(code("9007199254740993n"), {}).code).toBe(code("args.id"));
  });

  test("is no default under a secret's key", () => {
    expect(parametersOf(`await mcp.s.pay(args);`, { cardNumber: id })).toEqual([
      { name: "cardNumber", type: "number" },
    ]);
  });
});

test("a call's options stay in the code, and tell programs apart", () => {
  const code = (id, options) => `return await mcp.s.get({ id: ${id}, raw: args.raw }${options});`;
  expect(generalize(code(1, ", { raw: true }").replace("args.raw", "true"), {}).code).toBe(
    code("args.id", ", { raw: true }"),
  );
  expect(fingerprintOf(code(1, ", { raw: true }"))).not.toBe(fingerprintOf(code(1, "")));
});
