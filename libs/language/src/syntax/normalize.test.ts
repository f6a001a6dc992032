import { runInThisContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { normalize, ProgramError } from "./index.ts";

const NESTING_MAX = 500;

async function run(code: string) {
  let calls = 0;
  const { text } = normalize(code, NESTING_MAX);
  const body = runInThisContext(`(mcp, args) => (async function () { "use strict";\n${text}\n})()`);
  return { result: await body({ work: async () => (calls++, 7) }, { id: 3 }), calls };
}

function refusal(code: string) {
  try {
    normalize(code, NESTING_MAX);
  } catch (thrown) {
    if (thrown instanceof ProgramError) return thrown.error;
    throw thrown;
  }
  return undefined;
}

const BODY = "const fence = '```'; return (await mcp.work()) + args.id + fence.length;";
const FORMS = [
  BODY,
  BODY.replace("return ", ""),
  `async () => { ${BODY} }`,
  `(async (args: { id: number }): Promise<number> => { ${BODY} });`,
  `async ({ mcp, args }) => { ${BODY} }`,
  `async ({ id }) => (await mcp.work()) + id + 3`,
  `// Does it.\nasync function () { ${BODY} }`,
  `async function run(mcp, args) { ${BODY} }`,
  `const run = async () => { ${BODY} };`,
  `"use strict";\nasync function run() { ${BODY} }`,
  `export default async function () { ${BODY} }`,
  `export default async () => { ${BODY} }`,
  `export const unused = 1;\nexport default async function main() { ${BODY} }`,
  `export default async function main() { ${BODY} }\nawait main();`,
  `async function go() { ${BODY} }\nexport default go;`,
  `async function go() { ${BODY} }\nexport default await go();`,
  `async function go() { ${BODY} }\nexport { go as default };`,
  `(async () => { ${BODY} })();`,
  `async function main() { ${BODY} }\nmain();`,
  `main().catch(console.error)\nasync function main() { ${BODY} }`,
  `async function main() { ${BODY} }\nreturn main();`,
  `import type { A } from "a";\nconst unused = 1;\nexport async function main() { ${BODY} }\nexport {};`,
];
const WRAPPINGS = [
  (code) => code,
  (code) => `This calls \`mcp.work()\` once; here it is:\n\`\`\`ts\n${code}\n\`\`\``,
  (code) => `${code} // the end`,
  (code) => `#!/usr/bin/env node\n${code}`,
  (code) => `\`\`\`ts\n${code}\n\`\`\``,
  (code) => `\ufeff\`\`\`\`typescript title="a"\r\n${code.replaceAll("\n", "\r\n")}\r\n\`\`\`\`\r\n`,
  (code) => `Here is the program:\n\n~~~\n${code}\n~~~\nIt adds things up.`,
  (code) => `\`\`\`js\n${code}`,
];

describe("every form gives one result, and runs once", () => {
  test.each(FORMS)("%s", async (form) => {
    for (const wrap of WRAPPINGS) expect(await run(wrap(form)), wrap(form)).toEqual({ result: 13, calls: 1 });
  });

  test.each([
    ["", undefined],
    ["if (args.no) return 1;\n2;", undefined],
    ["/* For example:\n```\nreturn 1;\n```\n*/\nreturn 2;", 2],
    ["return `\n~~~\ntext\n~~~\n`.length;", 14],
    ["async function other() { await mcp.work(); }\nconst a = 1;", undefined],
  ])("%j", async (code, result) => {
    expect(await run(code)).toEqual({ result, calls: 0 });
  });
});

describe("TypeScript", () => {
  test.each([
    [`enum E { A, B = 5, C, D = "d" } return E;`, { A: 0, B: 5, C: 6, D: "d", 0: "A", 5: "B", 6: "C" }],
    [
      `const enum F { A = 1 << 1, B = A | 1, C, S = "s" + "t", T = S } return F;`,
      { A: 2, B: 3, C: 4, S: "st", T: "st", 2: "A", 3: "B", 4: "C" },
    ],
    [`namespace N { export const a: number = 1 } enum E { A = 2 as number } return N.a + E.A;`, 3],
    [`enum E { A } enum E { B = -1 } return [E.A, E[-1]];`, [0, "B"]],
    [
      `namespace N { const h = 2; export const a = h; export function f() { return a; } export type T = 1 } return N.f();`,
      2,
    ],
    [
      `namespace T { export interface I {} } declare const x: number; declare global {} return typeof T;`,
      "undefined",
    ],
    [
      `abstract class A<T> { abstract f(): T; protected z?: number = 1; constructor(public readonly a: T) {} }
       class B extends A<number> implements Iterable<number>, Object {
         declare d: string; [k: string]: unknown; e!: number
         private static s = 2
         constructor(private b = 2, c?: number) { super(1); }
         override f(): number; override f(x?: number) { return B.s; }
         public *[Symbol.iterator]() {}
       }
       return [{ ...new B() }, new B().f()];`,
      [{ a: 1, z: 1, b: 2, e: undefined }, 2],
    ],
    [
      `function f(this: void, a?: number, { b }: { b?: 1 } = {}, ...c: 1[]): a is 1 { return a === 1 } return f(1);`,
      true,
    ],
    [`const f = async <T,>(\n  x: T,\n): Promise<\n  T\n> => x; return f<number>(4);`, 4],
    [
      `const f = () => <object>{ a: 1 }; let x!: number; (x as number) = 2; x!++; return [f(), x];`,
      [{ a: 1 }, 3],
    ],
    [`const a = 1 as number\n;[a].map((x) => x)\nconst b = a satisfies number\ntype T = 1\n(b)\nreturn b`, 1],
    [
      `let a: number\n[a] = [2]\nconst f = Array<number>; return [a, f.name, new Map<string, 1>().size];`,
      [2, "Array", 0],
    ],
    [`try { throw 1 } catch (e: unknown) { for (const x of [e] as number[]) return (x! + 1) * 2; }`, 4],
    [`const o: { a?: { b: 1 } } = {}; return [o.a?.b!.toFixed(), 1 + 1 as number * 3];`, [undefined, 6]],
  ])("%s", async (code, result) => {
    expect((await run(code)).result).toEqual(result);
  });

  test("plain JavaScript is left exactly as it was", () => {
    const code = "const a = 1 // one\r\nif (a < 2) { return `x${a}` }";
    expect(normalize(code, NESTING_MAX).text).toBe(code);
  });
});

describe("refusals name their place in the text as submitted", () => {
  test.each([
    ["const = ;", 1, 7, /Variable declaration/],
    ["```ts\r\nawait 1;\r\nconst = ;\r\n```", 3, 7, /Variable declaration/],
    ["let a: number = 1;\nenum E {\n A }; let a;", 3, 11, /already been declared/],
    ["type A = 1;\n\tconst r: RegExp = /(/;", 2, 20, /Invalid regular expression/],
    ["function f() {\n  await g();\n}\nreturn 1;", 2, 3, /await is only valid/],
    ["break;", 1, 1, /Illegal break/],
    ["return 1; }); (async function () {", 1, 11, /Unexpected token/],
    ["if (a) {", 1, 9, /expected/],
    ["\nimport fs from 'node:fs';", 2, 1, /cannot import/],
    ["```js\nconst a = 1;\n```\n```js\nreturn a;\n```", 4, 1, /one block/],
    ["namespace N { export let a = 1; }", 1, 15, /can export/],
  ])("%j", (code, line, column, message) => {
    expect(refusal(code)).toEqual({
      name: "SyntaxError",
      line,
      column,
      message: expect.stringMatching(message),
    });
  });

  test.each([
    ["[", "]"],
    ["{", "}"],
    ["f(", ")"],
    ["() => ", ""],
    ["1 + ", ""],
  ])("nesting by %s", (open, close) => {
    const nested = (depth: number) => `${open.repeat(depth)}1${close.repeat(depth)}`;
    expect(refusal(nested(NESTING_MAX - 10))).toBeUndefined();
    for (const depth of [NESTING_MAX + 1, 50_000]) {
      expect(refusal(nested(depth))).toMatchObject({
        name: "LimitError",
        message: expect.stringContaining("nestingDepth"),
      });
    }
  });
});

test("any text gives a script or a placed error", () => {
  const tokens =
    `( ) { } [ ] < > , ; : ? ! = => . ... + ++ / * \` \${ ' " \\ # @ \`\`\` ~~~ #! // /* */ a 1 main async await
    function class enum namespace export default import return const let type as declare abstract private this
    constructor implements extends if for of \n \r \u2028 \ufeff \0 \ud83d`.split(/ +/);
  const token = fc.constantFrom(...tokens);
  const soup = fc.array(token, { maxLength: 12 }).map((all) => all.join(" "));
  const damaged = fc
    .tuple(fc.constantFrom(...FORMS), fc.constantFrom(...WRAPPINGS), fc.nat(), fc.nat(4), token)
    .map(([form, wrap, at, cut, added]) => {
      const code = wrap(form);
      return code.slice(0, at % code.length) + added + code.slice((at % code.length) + cut);
    });
  const property = fc.property(fc.oneof(soup, damaged, fc.string({ unit: "binary" })), (code) => {
    const error = refusal(code);
    if (!error) return;
    const line = code.split(/\r\n|[\n\r\u2028\u2029]/)[error.line - 1];
    expect(error.name).toBe("SyntaxError");
    expect(error.column).toBeGreaterThanOrEqual(1);
    expect(error.column).toBeLessThanOrEqual(line.length + 1);
  });
  fc.assert(property, { numRuns: 2_000, seed: 1 });
});
