import { Script } from "node:vm";
import { DEFAULT_LIMITS } from "@reprise/contracts";
import { expect, test, vi } from "vitest";
import { analyze } from "./analyze.ts";
import { BoundedAnalyzer, DEFAULT_BUDGET } from "./bounded-analyzer.ts";

const request = (code: string) => ({
  program: { kind: "code" as const, code },
  limits: DEFAULT_LIMITS,
  directory: { servers: [], capabilities: [] },
});
const endless = request(`${"f < (a = ".repeat(60)}1${")".repeat(60)}`);
const { signal } = new AbortController();
const inWorker = new BoundedAnalyzer({ ...DEFAULT_BUDGET, inlineChars: 0 });

// A worker is built, so it has only the parts of TypeScript that scripts/parser-only.ts keeps. This thread has all.
test.each([
  "return [1, 2].map((n: number) => n * 2);",
  "enum E { A = 1 } namespace N { export const a = E.A; } return <number>N.a satisfies number;",
  "abstract class A<T> { constructor(private a?: T) {} abstract f(this: A<T>): void; static #b = 1n; }",
  "/** @param {string} a */ function* f(a) { yield /[\\p{L}]+/v.test(`${a}`); } await using r = null;",
  "type T<U> = U extends `${infer V}` ? { [K in keyof V]?: V[K] } : never; l: for (;;) break l;",
  "class A { @logged accessor a = 1; abstract b(); public public c; }",
  "import x from 'y'; export default x;",
  "cosnt a = (1;",
  "const { a, ...b, c } = 1; 1 = 2;",
])("a worker gives what the main thread would for %s", async (code) => {
  const given = request(code);
  expect(await inWorker.analyze("acme", given, signal)).toEqual(analyze(given));
});

test("a worker keeps the digits of a 64-bit integer in a task list", async () => {
  const undo = { tool: "cap:c", args: { id: JSON.rawJSON("1152921504606847123") } };
  const program = { kind: "tasks" as const, tasks: [{ id: "a", code: "1", undo }] };
  const given = { ...request(""), program, directory: { servers: [], capabilities: [{ name: "c" }] } };
  const text = JSON.stringify(await inWorker.analyze("acme", given, signal));
  expect(text.match(/:1152921504606847123n?/g)).toEqual([":1152921504606847123", ":1152921504606847123n"]);
});

test("a program that makes the parser backtrack without end is refused, and the next is analyzed", async () => {
  const analyzer = new BoundedAnalyzer({ ...DEFAULT_BUDGET, inlineMs: 50, workerMs: 200 });
  const result = await analyzer.analyze("acme", endless, signal);
  expect(result).toMatchObject({
    error: { name: "LimitError", message: expect.stringContaining("takes more than") },
  });
  expect(analyze(request("const f = (a = (b) => b) => a; return f()(1);")).kind).toBe("analyzed");
});

test("a program that waits behind workers which run out of time is analyzed", async () => {
  const analyzer = new BoundedAnalyzer({ ...DEFAULT_BUDGET, inlineChars: 0, workerMs: 500 });
  const results = ["a", "b", "c"].map((tenant) => analyzer.analyze(tenant, endless, signal));
  results.push(analyzer.analyze("d", request("return 1;"), signal));
  const kinds = (await Promise.all(results)).map(({ kind }) => kind);
  expect(kinds).toEqual(["refused", "refused", "refused", "analyzed"]);
});

test("the size limit counts bytes, and is checked before parsing", async () => {
  const result = await new BoundedAnalyzer().analyze("acme", request("é(".repeat(400_000)), signal);
  expect(result).toMatchObject({
    error: { name: "LimitError", message: expect.stringContaining("limits.sourceBytes") },
  });
});

test("a tenant's slow programs soon leave the main thread, and leave a worker to others", async () => {
  const analyzer = new BoundedAnalyzer({ ...DEFAULT_BUDGET, inlineChars: 1000, workerMs: 600_000 });
  const stopping = new AbortController();
  const inline = vi.spyOn(Script.prototype, "runInContext");
  const flood = Array.from({ length: 20 }, () =>
    analyzer.analyze("flood", endless, stopping.signal).catch(() => {}),
  );
  expect(inline.mock.calls.length).toBeLessThan(20);

  const long = request(`return "${"x".repeat(1000)}";`);
  expect((await analyzer.analyze("quiet", long, signal)).kind).toBe("analyzed");
  stopping.abort();
  await Promise.all(flood);
});
