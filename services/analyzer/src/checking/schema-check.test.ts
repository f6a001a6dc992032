import { expect, test } from "vitest";
import { analyzed, SHOP } from "./fixtures/shop.ts";
import { checkSchemas } from "./schema-check.ts";

const tools = new Map(SHOP.tools.map((tool) => [tool.id, tool]));
const check = (source) => checkSchemas(analyzed(source).uses, tools);
const errorsOf = (source) => check(source).filter(({ severity }) => severity === "error");
const R = "const r = await mcp.shop.stock();";
const ORDERS = "const r = await mcp.shop.listOrders();";
const NO_FIELD = 'The result of shop:stock has no field "x". Its fields are: onHand.';
const NO_BODY = 'The input of shop:note lacks the required field "body". Its fields are: body, level, links.';

test.each([
  [`${R} return r.x;`, NO_FIELD],
  [`${R} return { left: \`\${r["x"]} items\` };`, NO_FIELD],
  [
    `${R} if (r.onHand > 0) console.log(r); const body = "left: " + r.x; await mcp.shop.note({ body });`,
    NO_FIELD,
  ],
  [`${R} for (const one of r.x) console.log(one);`, NO_FIELD],
  [`${R} JSON.parse(r.x);`, NO_FIELD],
  [`${R} if (r.x.length) return 1;`, NO_FIELD],
  [`${R} if (!r.onHand) throw new Error("none"); return (r as any).x;`, NO_FIELD],
  ["const { x } = await mcp.shop.stock(); return x.length;", NO_FIELD],
  ["const pending = mcp.shop.stock(); return (await pending).x;", NO_FIELD],
  ["const [, b] = await Promise.all([mcp.shop.open(), mcp.shop.stock()]); return b.x;", NO_FIELD],
  ["const { stock: count } = mcp.Shop; return (await count()).x;", NO_FIELD],
  [`${ORDERS} return r.map((row) => row.id);`, 'has no field "map". Its fields are: rows.'],
  [`${ORDERS} return r.rows[0].name;`, 'rows[0] in the result of shop:list-orders has no field "name"'],
  [`${ORDERS} return r.rows.count;`, 'is an array, which has no field "count"'],
  [`${ORDERS} for (const row of r) console.log(row);`, "is an object, not an array. Its fields are: rows."],
  ["const [first] = await mcp.shop.listOrders();", "is an object, not an array."],
  [`${R} if (r.x < 5) await mcp.shop.note({ body: "low" });`, NO_FIELD],
  ["const r = mcp.shop.stock(); if (r.onHand < 5) return 1;", "Add await."],
  ['const input = { level: "low" }; await mcp.shop.note(input);', NO_BODY],
  ["await mcp.shop.note({ body: undefined });", NO_BODY],
  ["await mcp.shop.note();", NO_BODY],
  ['return mcp.shop.note({ level: "low" });', NO_BODY],
  ["await Promise.all([mcp.shop.note({})]);", NO_BODY],
  [
    'await mcp.shop.note({ body: "", links: [{}] });',
    'links[0] in the input of shop:note lacks the required field "url"',
  ],
  ['await mcp.shop.note({ body: "", title: "t" });', 'has no field "title"'],
  ["const r = mcp.shop.stock(); return r.onHand;", "Add await."],
  ["return await mcp.shop.stock().onHand;", "Add await."],
  ["const { rows } = mcp.shop.untyped(); return rows;", "Add await."],
  ["for (const row of mcp.shop.untyped()) console.log(row);", "Add await."],
  ["const r = mcp.shop.untyped(); await mcp.shop.note({ body: `got ${r}` });", "Add await."],
])("certain: %s", (code, message) => {
  expect(errorsOf(code).map((error) => error.message)).toEqual([expect.stringContaining(message)]);
});

test.each([
  // Schemas that allow the field.
  "return (await mcp.shop.open()).x;",
  "return (await mcp.shop.patterned()).x1;",
  "return (await mcp.shop.either()).b;",
  "return (await mcp.shop.untyped()).x;",
  "return (await mcp.shop.stock({}, { raw: true })).content;",
  `${R} return [r.toString(), r.onHand.toFixed(1)];`,
  // Probes.
  ...[
    "r.x ?? r.onHand",
    "r.x || 0",
    "r.x?.y",
    "r.x?.()",
    "r.x && r.x.y",
    "r.x ? r.x.y : 0",
    "typeof r.x",
    "!r.x",
    "r.x > 0",
    "r.x < 5 || r.onHand < 5",
  ].map((probe) => `${R} return ${probe};`),
  `${R} return [r.x === undefined, Number(r.x) || 0, { ...r.x }, Array.isArray(r.x)];`,
  `${R} if (r.x) return r.x.y;`,
  `${R} const x = r.x; return x ? x.y : [x];`,
  `${R} const { x = 1, unused } = r; return x;`,
  `${R} const box = { x: r.x }; return box.x ?? 0;`,
  `${R} const or = (x) => x ?? 0; console.log(r.y); return or(r.x);`,
  `${R} const get = () => r.x; return get() ?? 0;`,
  // Code that is guarded, or may never run.
  `${R} try { return r.x.y; } catch { return 0; }`,
  `${R} if (!("x" in r)) return 0; return r.x;`,
  `${R} for (const id of args.ids) await mcp.shop.note({ body: r.x });`,
  `${R} function unused() { return r.x.y; } return 1;`,
  `${R} done: { if (args.done) break done; r.x.y; }`,
  `${R} let kept = 1; kept ??= r.x.y; args.log?.(r.x.y); return kept;`,
  `${ORDERS} return r.rows.map((row) => row.name);`,
  "await mcp.shop.note({}).catch(() => {});",
  "await Promise.allSettled([mcp.shop.note({})]);",
  "async function main() { await mcp.shop.note({}); } main().catch(() => 0);",
  "async function send() { await mcp.shop.note({}); } await Promise.allSettled([send()]);",
  // Values that the program changes.
  ...["r.x = 1", "r[args.key] = 1", "Object.assign(r, args)", "[r][0].x = 1", "({ x: r.x } = args)"].map(
    (change) => `${R} ${change}; return r.x;`,
  ),
  `${R} const same = r; same.x ??= 1; return r.x;`,
  `${R} const add = (to) => { to.x = 1; }; add(r); return r.x;`,
  `${R} const get = () => r; get().x = 1; return r.x;`,
  "let r = await mcp.shop.stock(); r = args; return r.x;",
  "const p = mcp.shop.stock(); p.then((r) => { r.x = 1; }); return (await p).x;",
  `${ORDERS} r.rows.forEach((row) => { row.name = 1; }); return r.rows[0].name;`,
  `${ORDERS} for (const row of r.rows) row.name = 1; return r.rows[0].name;`,
  `${ORDERS} const [first] = r.rows; first.name = 1; return r.rows[0].name;`,
  `${ORDERS} r[Symbol.iterator] = () => r.rows.values(); for (const row of r) console.log(row);`,
  `${ORDERS} Array.prototype.last = function () {}; return r.rows.last();`,
  // Inputs that are not all spelled out.
  "await mcp.shop.note({ ...args });",
  "const { input } = { input: { body: 'a' } }; await mcp.shop.note(input);",
  "const input = {}; input.body = 'a'; await mcp.shop.note(input);",
  "await mcp.shop.note({ body: 'a', title: args.title });",
  "await mcp.shop.note({ toJSON: () => ({ body: 'a' }) });",
  // Promises that are meant.
  "const p = mcp.shop.stock(); p.label = 'a'; await p; return p.label;",
  "const all = { a: mcp.shop.stock() }; return (await all.a).onHand;",
  "const all = [mcp.shop.stock()]; return await Promise.all(all);",
  "return mcp.shop.stock().then(({ onHand }) => onHand).finally(() => {});",
  "const r = mcp.shop.stock(); return r.onHand ?? (await r).onHand;",
  // Annotations are erased.
  "const r: string[] = await mcp.shop.stock(); return (r as { other: 1 }).onHand;",
])("loose: %s", (code) => {
  expect(errorsOf(code)).toEqual([]);
});

const BODY = "const r: Stock = await mcp.shop.stock();\n  return r.x;";
test.each([
  `// Counts.\n${BODY}`,
  `\`\`\`ts\n${BODY}\n\`\`\``,
  `async ({ mcp }) => {\n${BODY}\n}`,
  `async function main() {\n${BODY}\n}`,
  `const main = async () => {\n${BODY}\n};\nawait main();`,
  `export default async function () {\n${BODY}\n}`,
  `(async () => {\n${BODY}\n})();`,
])("the position counts in the text as submitted: %s", (code) => {
  expect(check(code)).toEqual([{ line: 3, column: 12, severity: "error", message: NO_FIELD }]);
});

test("a wrong literal, and a mistake in code that may not run, are hints", () => {
  const code = `await mcp.shop.note({ body: 1, level: "mid" }); if (args.go) await mcp.shop.note({});`;
  expect(check(code).map(({ severity, message }) => [severity, message])).toEqual([
    ["hint", "body in the input of shop:note must be a string, not a number."],
    ["hint", 'level in the input of shop:note must be one of: "low", "high".'],
    ["hint", NO_BODY],
  ]);
});

test("a task's literal arguments are checked, and are certain unless a task has a condition", () => {
  const first = { id: "a", tool: "shop:note", args: { level: "low" } };
  const second = { id: "b", tool: "shop:note", args: { body: { $ref: "a" } } };
  expect(check([first, second])).toEqual([{ task: "a", severity: "error", message: NO_BODY }]);
  expect(check([{ ...first, when: "args.go" }])).toMatchObject([{ severity: "hint" }]);
});
