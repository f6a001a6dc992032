import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { tool } from "../fixtures/samples.ts";
import { generalize } from "../programs/generalize.ts";
import { codeOfTasks } from "../programs/task-code.ts";
import { Disclosure } from "./disclosure.ts";
import { render } from "./render.ts";
import { coresOf, vocabularyOf } from "./vocabulary.ts";

const AsyncFunction = (async () => {}).constructor;
const inputSchema = { properties: { state: { enum: ["merged", "draft"] }, frobLevel: {} } };
const vocabulary = vocabularyOf([tool("db:run", "Run something", { inputSchema })]);

function exampleOf(code, { args = {}, intent = "", earlier = "" } = {}) {
  const { pieces } = generalize(code, args).outline;
  return pieces && render(pieces, new Disclosure(vocabulary, { intent, earlier, values: coresOf(intent) }));
}
const bodyOf = (code, options) => exampleOf(code, options).code.replace(/^if \(\[args.*\n/, "");

/** Runs it in plain JavaScript, against a tool that gives back its input. */
async function run(code, args, sent = []) {
  const mcp = { db: { run: async (input) => (sent.push(input), input) } };
  return new AsyncFunction("mcp", "args", code)(mcp, args);
}

/** Each has `§` where a private word may stand. */
const PLACES = [
  'return mcp.db.run({ name: "§" });',
  'return mcp.db.run({ names: ["open", "§"] });',
  "return mcp.db.run({ path: `/home/§/${args.file}` });",
  'const dir = "/home/§"; return mcp.db.run({ path: dir + "/" + args.file });',
  "return mcp.db.run({ query: \"SELECT name FROM users WHERE name = '§'\" });",
  "return mcp.db.run({ query: `select * from § where id = ${args.file}` });",
  "return mcp.db.run({ rows: { §: 1 } });",
  'return mcp.db.run({ rows: { "§@host": 1 } });',
  "const § = await mcp.db.run({}); return { § };",
  "const { §, ...rest } = await mcp.db.run({}); return [§, rest];",
  "const r = await mcp.db.run({}); return [r.§, r?.§, r['§'], r\n  .§];",
  "// for §\nreturn /* § */ mcp.db.run({});",
  "const r = await mcp.db.run({}); return /^§-\\d+$/i.test(r.name);",
  "const r = await mcp.db.run({}); return /(?<§>a)|\\b§/.test(r.name);",
  'const r = await mcp.db.run({}); return r.name === "§" || String(r).includes("§");',
  'const r = await mcp.db.run({}); if (!r) throw new Error("No §"); return r;',
  "§: for (const n of [1]) { await mcp.db.run({}); break §; } return 1;",
  "function §() { return mcp.db.run({}); } return §();",
  "return mcp.db.run({ name: args.§ });",
  "const { § } = args; return mcp.db.run({ § });",
  'const r: { §: "§" } = await mcp.db.run({}); return r;',
];

describe("what may be private is taken out", () => {
  test.each(PLACES)("%s", async (place) => {
    const words = fc.oneof(
      fc.stringMatching(/^[A-Z]?q[a-z]{3,8}z$/),
      fc.constantFrom("Müller", "张伟", "alice"),
    );
    const isHidden = fc.asyncProperty(words, async (word) => {
      const given = { file: "f", [word]: "x" };
      const { code, args } = exampleOf(place.replaceAll("§", word), { args: given });
      expect(JSON.stringify([code, args])).not.toContain(word);

      const sent = [];
      await run(code, Object.fromEntries(args.map(({ name }) => [name, "x"])), sent);
      expect(sent).toHaveLength(1);
      for (const missing of args) {
        const others = args.filter((each) => each !== missing).map(({ name }) => [name, "x"]);
        await expect(run(code, Object.fromEntries(others), sent)).rejects.toThrow("Give args");
      }
      expect(sent).toHaveLength(1);
    });
    await fc.assert(isHidden, { seed: 1, numRuns: 4 });
  });

  test.each([
    ["return mcp.db.run({ id: 3, amount: 50 });", /3|50/],
    ['return mcp.db.run({ table: "salary", message: "release approved" });', /salary|approved/],
    ["return mcp.db.run({ query: \"SELECT id FROM t WHERE role = 'admin' AND n > 95000\" });", /admin|95000/],
    ["const r = await mcp.db.run({}); return r.pay > 95000 || r.id === 7 || r.rate === 0.37;", /95000|7/],
    ["for (const n of [17, 42]) await mcp.db.run({ n });", /17|42/],
    ["const r = await mcp.db.run({}); return r.n === 9007199254740993n || r[4711];", /9007|4711/],
    [
      'const r = await mcp.db.run({}); return r.path.startsWith("/home/admin") || /10\\.0\\.0\\.7/.test(r);',
      /admin|10/,
    ],
    ['return mcp.db.run({ query: "DELETE FROM users WHERE id = 1 OR age > 64" });', /1|64/],
    [
      "return mcp.db.run({ query: \"SELECT id FROM t WHERE a LIKE'% admin' OR b = N'salary'\" });",
      /admin|salary/,
    ],
    ['return String(await mcp.db.run({})).includes("55 12 34");', /55|12|34/],
    ['return mcp.db.run({ password: "merged" });', /merged/],
  ])("%s", (code, leak) => expect(exampleOf(code).code).not.toMatch(leak));
});

describe("what makes it useful stays", () => {
  test.each([
    'return mcp.db.run({ state: "merged", max_count: 100000, frobLevel: true, separator: ", " });',
    'const log = await mcp.db.run({ path: args.path });\nreturn log.split("\\n").slice(0, 20).join(" → ");',
    "const log = await mcp.db.run({});\nreturn [...log.matchAll(/^Commit: ([0-9a-f]{40})\\nAuthor: (.*)$/gm)].map((m) => m[2]);",
    'return mcp.db.run({ query: "SELECT c.name, SUM(o.total) FROM customers c JOIN orders o ON o.id = c.id LIMIT 10" });',
    'const { content } = await mcp.db.run({});\nreturn Buffer.from(content, "base64").toString("utf8");',
  ])("%s", (code) => expect(bodyOf(code, { args: { path: "/a" } })).toBe(code));

  test("so do the asker's own words and numbers", () => {
    const code =
      'const zebras = await mcp.db.run({ path: "/srv/zebras.csv", year: 2031, owner: "Quill" });\nreturn zebras;';
    expect(bodyOf(code, { intent: "Count zebras in /srv/zebras.csv, for 2031." })).toBe(
      code.replace('"Quill"', "args.owner"),
    );
  });

  test("a query keeps its form, and gives the same call once it is filled in", async () => {
    const code =
      "return mcp.db.run({ query: \"SELECT `id` FROM users\\nWHERE name = 'Ada Quill' AND tag = '${'\" });";
    const example = exampleOf(code);
    expect(example.args).toEqual([{ name: "name", type: "string" }]);
    expect(await run(example.code, { name: "Ada Quill" })).toEqual(await run(code, {}));
  });

  test.each([
    ["SELECT 1 FROM t WHERE name = 'D''Quill'", { name: "O'Neil" }, "SELECT 1 FROM t WHERE name = 'O''Neil'"],
    ["SELECT 1 FROM t WHERE name LIKE '%Quill%'", { name: "a" }, "SELECT 1 FROM t WHERE name LIKE '%a%'"],
    ["SELECT 1 FROM t WHERE name IN ('Quill','')", { name: "a" }, "SELECT 1 FROM t WHERE name IN ('a','')"],
    ["SELECT 1 FROM t WHERE id < 4711", { id: 3 }, "SELECT 1 FROM t WHERE id < 3"],
    ["DELETE FROM users", { table: "orders" }, "DELETE FROM orders"],
    ["DROP TABLE IF EXISTS users", { table: "orders" }, "DROP TABLE IF EXISTS orders"],
  ])("%s is right for other values", async (query, args, filled) => {
    const example = exampleOf(`return mcp.db.run({ query: "${query}" });`);
    expect(example.args).toEqual(Object.entries(args).map(([name, value]) => ({ name, type: typeof value })));
    expect(await run(example.code, args)).toEqual({ query: filled });
  });

  test("a task list asks for its values, and not for its ids or references", async () => {
    const example = exampleOf(
      codeOfTasks([
        { id: "quill", tool: "db:run", args: { content: "Zork" } },
        { id: "next", tool: "db:run", args: { text: { $ref: "quill.content" } } },
        { id: "last", code: "return deps.quill.content;" },
      ]),
    );
    expect(example.code).not.toMatch(/quill|Zork|…/);
    expect(await run(example.code, { content: "x" })).toMatchObject({ next: { text: "x" }, last: "x" });
  });
});

test.each([
  ["last 30", "return mcp.db.run({ limit: 30 });"],
  ["top 5", "return Object.keys(await mcp.db.run({})).slice(0, 5);"],
  ["top 5", 'return mcp.db.run({ query: "SELECT id FROM t LIMIT 5" });'],
  ["those merged", 'return mcp.db.run({ state: "merged" });'],
  ["lines with ERROR", 'return String(await mcp.db.run({})).includes("ERROR");'],
])("what only the earlier intent said, as in %j, is asked for", (earlier, code) => {
  expect(exampleOf(code, { earlier, intent: earlier }).args).toEqual([]);
  expect(exampleOf(code, { earlier, intent: "last 10 drafts" }).args).toHaveLength(1);
});

test("a run of an example counts with its original, unless its guard stopped it", () => {
  const original =
    'const zork = await mcp.db.run({ path: "/a/b", name: args.name }); // why\nreturn zork.rows;';
  const [first, { code }] = [
    generalize(original, { name: "x" }),
    exampleOf(original, { args: { name: "x" } }),
  ];
  const again = generalize(code, { name: "y", path: "/c" });
  expect([again.fingerprint, again.outline.form]).toEqual([first.fingerprint, first.outline.form]);
  expect(bodyOf(code, { args: { name: "y", path: "/c" } })).toBe(bodyOf(original));
  expect(generalize(code, { name: "y" }).outline.form).not.toBe(first.outline.form);
});

test.each([
  ["takes args whole", "return mcp.db.run(args);"],
  ["does not name its tools", "return mcp.db[args.tool]({});"],
  ["is long", `${"await mcp.db.run({});\n".repeat(100)}`],
  [
    "is mostly data",
    `return mcp.db.run({ ${[..."abcdefghi"].map((key) => `${key}: "zz${key}"`).join(", ")} });`,
  ],
])("a program that %s is no example", (_, code) => expect(exampleOf(code)).toBeUndefined());
