// What the compiler adds to a program must not show in it, not even in the wording of V8's errors.
import { describe, expect, test } from "vitest";
import { drive } from "../../../libs/sandbox/src/fixtures/driver.ts";
import { compile } from "./support/memory-lab.ts";
import { runPlainly } from "./support/plain-node.ts";

const driver = drive();
const SET_UP = `const xs = [1, 2], s = " a ", o = { f() {}, n: 1 }, none = null; let a = 1, b = 2; const f = (x) => x;`;

async function expectPlain(code: string) {
  const { outcome, fatal } = await driver.turnOf(compile(code, { fusion: "none" }));
  const ending =
    outcome?.kind === "value"
      ? { result: outcome.value }
      : { error: { name: (outcome?.error ?? fatal).name, message: (outcome?.error ?? fatal).message } };
  expect(ending).toEqual((await runPlainly(code, {}, { ownContext: true })).ending);
}

const EXPRESSIONS = [
  "xs.map((x) => x + 1)",
  "s.trim()",
  "s.trim().at(5)",
  "none?.trim()",
  "none.trim()",
  "o.n.trim()",
  "xs.find((x) => x > 5)",
  "(a + b)",
  "(a / b).toFixed(1).no",
  "(-a)",
  "(!a)",
  "(typeof zz)",
  "(a++)",
  "(a += 1)",
  "(none ?? a * b)",
  "(none && s.trim())",
  "(a < b ? a + 1 : b - 1)",
  "(a + 1, b + 1)",
  "[a + 1, s.trim()][2]",
  "({ k: a + 1 })",
  "({ ...(a + 1) })",
  "(a < b ? none : a)",
  "(a ? xs.at(0) : 0)",
  "[a < b ? a : b][0]",
  "(a < b ? o : none).n",
  "`${a + 1}`.no",
  "o[a + 1]",
  "(await (a + b))",
  "Math.max(...xs)",
  "Math.max(...a)",
  "Math.max(...(a + b), 1)",
  "f(a + b)",
  "new Date(a + b)",
  "(() => a + b)",
  "(function () { return a + b; })()",
  "(() => { if (a > b) throw a; for (const x of xs) a += x; })()",
];
const USES = [
  "#();",
  "#.foo();",
  "#.foo.bar;",
  "new (#)();",
  "(#)`t`;",
  "for (const x of #);",
  "for await (const x of #);",
  "const [x] = #;",
  "const { x } = #;",
  "const { x: { y } } = #;",
  "const { x: [y] } = { x: # };",
  "const [[y]] = [#];",
  "const { x: { y } = # } = {};",
  "let x; [x] = #;",
  "let x; ({ x } = #);",
  "[...#];",
  "[0, ...#, 0];",
  "f(...#);",
  "f(...#, 0);",
  "o.no(#);",
  "(({ x }) => x)(#);",
  "(function* () { yield* #; })().next();",
  "for (const [x] of [#]);",
  "new Map(#);",
  "1 instanceof #;",
];

describe("errors read as they do in Node", () => {
  test.each(EXPRESSIONS)("%s", async (expression) => {
    const uses = USES.filter((use) => !(use.includes("yield") && expression.includes("await")));
    const attempts = uses.map(
      (use) =>
        `try { ${use.replace("#", () => expression)} seen.push("fine"); } catch (e) { seen.push(e.message); }`,
    );
    await expectPlain(`${SET_UP} const seen = [];\n${attempts.join("\n")}\nreturn seen;`);
  });
});

describe("a program sees itself as it was written", () => {
  test.each([
    `const g = () => a + 1, h = { k: function () { return a + 1; } }; let m; m ??= () => 1;
     return [g.name, h.k.name, m.name, [0].map(() => 1).length, (class { static x = a + 1; }).name];`,
    `const own = { trim(...all) { return [this === own, all.length]; } }; return [own.trim(), own?.trim(), this];`,
    `return [arguments.length, typeof hooks, typeof scope, typeof deps, typeof $r0$hooks, typeof \\u0024r1$counts];`,
    `const hooks = 1, scope = 2, mcp = { lab: { no: () => 3 } }, Symbol = 4; return [hooks, scope, mcp.lab.no(), Symbol, s.trim()];`,
    `const seen = []; const see = (x) => (seen.push(x), x); see(1) + see(2) * see(3); o[see("n")] += see(4); return seen;`,
    `return [none?.trim().length, none?.a.b(a++).c, a, delete none?.trim().x, (none?.trim)?.()];`,
    `Array.prototype[Symbol.iterator] = () => { throw new Error("seen"); }; return s.trim().toUpperCase();`,
    `a++\n[a, b] = [b, a]\nif(a)b+=1\nelse b-=1\nreturn"x"+a+b`,
    `outer: for (const x of xs.slice()) for (const y of xs) { if (y > x) continue outer; a += y; } return a;`,
    `if (a) var [v] = s + b; switch (a + 0) { case 1: const [w] = s + a; return [v, w]; }`,
    `return f((a + 1, b + 1)) + xs.concat(a + 1,).length;`,
    `return [hoisted(), typeof later]; function hoisted() { return a + b; } var later = 1;`,
    `return late + 1; const late = 1;`,
    `const seen = []; Promise.resolve().then(() => seen.push(1)).then(() => seen.push(3)); seen.push(a + b); await 0; seen.push(2); await 0; return seen;`,
    `class A { #p = a + 1; static has(x) { return #p in x; } } class B extends A { constructor() { super(a + 1); } } return A.has(new B());`,
    `function* g() { return xs.concat(yield a + 1); } const it = g(); return [it.next(), it.next(5)];`,
    `undeclared = a + 1; return 1;`,
  ])("%s", (code) => expectPlain(`${SET_UP}\n${code}`));
});

describe("errors are placed in the text as submitted", () => {
  test.each([
    ["```ts\r\nenum E { A }\r\nconst n: number = [1].map((x: number) => x + 1)[5].y;\r\n```", 3, 51],
    ["const a = 1;\rconst b = a + 1;\r  throw 'text';", 3, 9],
    ["export default async function (\n  args: object,\n) {\n  return args.a.b;\n}", 4, 17],
  ])("%j", async (code, line, column) => {
    expect((await driver.turnOf(compile(code))).outcome).toMatchObject({ error: { line, column } });
  });
});

test("counts say what really ran", async () => {
  const plan = compile(`const big = [1, 2, 3].filter((x) => x > 1);
    if (big.length > 5) big.pop(); else for (const x of big) Math.abs(x).toFixed();
    return [].map((x) => x * 2).length && big.join();`);
  const { counts } = await driver.turnOf(plan);
  expect(plan.logical.nodes.map(({ id, tool }) => `${tool} ${counts[id] ?? 0}`).sort()).toEqual([
    "code:Math.abs 2",
    "code:and 1",
    "code:filter 1",
    "code:greaterThan 1",
    "code:greaterThan 3",
    "code:join 0",
    "code:map 1",
    "code:multiply 0",
    "code:pop 0",
    "code:toFixed 2",
    "control:if 1",
    "loop:forOf 1",
  ]);
});

test.each([
  "(x) => x + 1",
  "(x) => x/(x + 1)/2",
  "function (xs) { if (!xs) throw xs; for (const x of xs) x.trim(); const [a] = xs.slice(); }",
  "async (ids) => { await mcp.lab.users(); for (const id of ids) await mcp.lab.user({ id }); }",
  "class A { n = 1 + 1; twice() { return this.n * 2; } }",
])("a function's text is as it was written: %s", async (text) => {
  await expectPlain(`const f = ${text}; if (args?.never) await f(); return [f.toString(), \`\${f}\`];`);
});
