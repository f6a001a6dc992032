import { expect, test } from "vitest";
import { analyzed, closed, NUMBER, SHOP, TEXT } from "./fixtures/shop.ts";
import { LanguageService } from "./language-service.ts";
import { typeCheck } from "./type-check.ts";

const service = new LanguageService();

function hintsOf(code: string, observedSchema?: object) {
  const { analysis, uses } = analyzed(code);
  const tools = SHOP.tools.map((tool) => ({
    ...tool,
    observedSchema,
    callees: uses.filter((use) => use.tool === tool.id && use.callee).map(({ callee }) => callee),
  }));
  return typeCheck({ code, script: analysis.body.script, tools }, service);
}

const ROWS = "const { rows } = await mcp.shop.list_orders();";
const NO_NAME = 'Going by the schema of shop:list-orders, this has no field "name". Its fields are: id.';

test.each([
  [`${ROWS} return rows.filter((row) => row.id).map((row) => row.name);`, NO_NAME],
  [`${ROWS} for (const { name } of rows) console.log(name);`, NO_NAME],
  [`${ROWS} try { return rows.find((row) => row.id)["name"]; } catch {}`, NO_NAME],
  [`${ROWS} return rows.map((row) => row.id.map(String));`, 'this is a string, which has no field "map"'],
  ["const count = async () => mcp.shop.stock(); return count().onHand;", "Add await."],
  ["return (await mcp.shop.open()).other;", "Its fields are: known."],
  ["return (await mcp.shop.either()).c;", "Its fields are: a, b."],
  [
    "const { onHand: body } = await mcp.shop.stock(); await mcp.shop.note({ body });",
    '"body" in the input of shop:note must be a string, and this is a number.',
  ],
])("a hint: %s", (code, message) => {
  expect(hintsOf(code)).toMatchObject([{ severity: "hint", message: expect.stringContaining(message) }]);
});

test.each([
  `${ROWS} return rows.map((row) => row.name ?? row.id);`,
  `${ROWS} for (const row of rows) row.seen = true; return rows.map((row) => row.seen);`,
  `${ROWS} return rows.map((row) => ({ ...row, n: 1 })).map(({ n }) => n).toSorted().at(-1);`,
  `${ROWS} const sums = {}; for (const { id } of rows) sums[id] = 1; return [sums.a, new Date() - 0, Buffer.from("")];`,
  "const r = await mcp.shop.stock(); Object.assign(r, { seen: 1 }); return r.seen;",
  "const r = await mcp.shop.stock(); const problem = r.error; return problem ? 0 : r.onHand;",
  "let r = await mcp.shop.stock(); r = await mcp.shop.open(); return r.known;",
  "const r = (await mcp.shop.stock()) as { other: 1 }; return r.onHand.toFixed();",
  "return [(await mcp.shop.either()).a, (await mcp.shop.untyped()).x, (await mcp.shop.patterned()).x1];",
])("no hint: %s", (code) => {
  expect(hintsOf(code)).toEqual([]);
});

test("an observed shape gives hints, at their place in the text as submitted", () => {
  const code =
    "```ts\nasync ({ mcp }: Scope) => {\n  const r: Any = await mcp.shop.untyped(); return r.sum;\n}\n```";
  const message =
    'Going by the results of shop:untyped so far, this has no field "sum". Its fields are: total.';
  expect(hintsOf(code, closed({ total: NUMBER }))).toEqual([
    { line: 3, column: 53, severity: "hint", message },
  ]);
  expect(hintsOf(code, TEXT)[0].message).toContain("this is a string");
});
