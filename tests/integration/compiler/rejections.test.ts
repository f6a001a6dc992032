// Each verdict is Node's, had it waited until the end to judge.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Harness, startHarness } from "./support/harness.ts";
import { compile } from "./support/memory-lab.ts";
import { runPlainly } from "./support/plain-node.ts";

let harness: Harness;
beforeAll(async () => void (harness = await startHarness()));
afterAll(() => harness.close());

const PRELUDE = `const lost = new RangeError("lost"), boom = () => { throw lost; }, wait = () => mcp.lab.echo();\n`;
const endingOf = async (body: string) =>
  (await harness.run(compile(`${PRELUDE}${body}\nreturn "done";`), {})).observed.ending;

test.each([
  `[1].forEach(async () => { await wait(); throw lost; });`,
  `[1].forEach(async () => boom());`,
  `[1].forEach(async x=>({ x: boom() }));`,
  `[1].map(async () => Promise.reject(lost));`,
  `async function save() { await wait(); return Promise.reject(lost); } save();`,
  `class A { async #m() { boom(); } constructor() { this.#m(); } } new A();`,
  `({ async m() { await wait(); boom(); } }).m();`,
  `[{}].forEach(async ({ id = boom() }) => id);`,
  `const save = async ({ id = boom() }) => id; save({});`,
  `save({}); async function save({ id = boom() }) {}`,
  `async function twice() { var a; function a() {} boom(); } twice();`,
  `(async function* () { boom(); })().next();`,
  `Promise.reject(lost);`,
  `Promise.resolve(Promise.reject(lost));`,
  `Promise.resolve({ then: boom });`,
  `new Promise(boom);`,
  `new Promise((_, reject) => wait().then(() => reject(lost)));`,
  `Promise.withResolvers().reject(lost);`,
  `Promise.try(boom);`,
  `Array.fromAsync([1], boom);`,
  `wait().then(boom).then(() => {});`,
  `Promise.reject(lost).finally(() => {});`,
  `Promise.reject(1).catch(boom);`,
  `Promise.all([wait(), wait().then(boom)]);`,
  `Promise.race([Promise.reject(lost)]);`,
  `const p = Promise.reject(lost); p.catch(() => {}); p.then(() => {}); await wait(); await p.catch(() => {});`,
  `Promise.reject(lost); try { await (async () => boom())(); } catch {}`,
  `console.log(Promise.reject(lost));`,
  `Promise.reject(lost); Promise.reject(new Error("second"));`,
  `const p = Promise.reject(lost); setTimeout(() => p.catch(() => {}), 60_000);`,
  `(async () => boom())(); for (let i = 0; i < 300; i++) new Array(20_000).fill(i);`,
  `await new Promise((resolve) => [1].forEach(async () => resolve(boom())));`,
])("fails the run: %s", async (body) => {
  expect(await endingOf(body)).toEqual({ error: { name: "RangeError", message: "lost" } });
});

test.each([
  `const p = mcp.lab.fail(); await wait(); await wait(); try { await p; } catch {}`,
  `const p = (async () => boom())(); await wait(); p.catch(() => {});`,
  `const p = Promise.reject(lost); wait().then(() => p).catch(() => {});`,
  `const p = Promise.reject(lost); await new Promise((r) => setTimeout(r, 1)); await Promise.allSettled([p]);`,
  `await Promise.race([1, mcp.lab.fail(), (async () => { await wait(); boom(); })()]);`,
  `await Promise.any([mcp.lab.fail(), wait()]);`,
  `await Promise.all([mcp.lab.fail(), mcp.lab.fail(), wait().then(boom)]).catch(() => {});`,
  `const inner = async () => boom(), outer = async () => inner(); await outer().finally(wait).catch(() => {});`,
  `const p = Promise.reject(lost); p.catch(() => {}); await (async () => { try { return p; } finally { return 1; } })();`,
  `const p = Promise.reject(lost); p.catch(() => {}); await (async () => { try { return p; } finally { return; } })();`,
  `try { for await (const x of [Promise.reject(lost)]); } catch {}`,
  `async function* all() { yield Promise.reject(lost); } try { for await (const x of all()); } catch {}`,
  `await Array.fromAsync([Promise.reject(lost)]).catch(() => {});`,
  `await new Promise((resolve) => resolve(Promise.reject(lost))).catch(() => {});`,
  `await Promise.try(async () => boom()).catch(() => {});`,
  `await Promise.resolve((async () => boom())()).catch(() => {});`,
  `class Later extends Promise {} await Later.reject(lost).catch(() => {}); await Later.resolve(Promise.reject(lost)).catch(() => {});`,
  `Promise.prototype.constructor = Promise; await (async () => boom())().catch(() => {});`,
  `Object.defineProperty(Promise.prototype, "constructor", { value: Promise }); await Promise.reject(lost).catch(() => {});`,
  `const p = (async () => boom())(); Object.defineProperty(p, "constructor", { value: Promise }); p.catch(() => {});`,
])("does not fail the run: %s", async (body) => {
  expect(await endingOf(body)).toEqual({ result: "done" });
});

test("the other writes are finished before an un-awaited tool's error fails the run", async () => {
  const code = `["a", "b"].forEach(async (key) => {
    if (key === "a") await mcp.lab.fail({ key });
    await mcp.lab.set({ key });
    await mcp.lab.append({ key });
  });
  return "saved";`;
  const { ending, writes } = (await harness.run(compile(code), {})).observed;
  expect(ending).toEqual({ error: { name: "ToolError", message: 'no {"key":"a"}' } });
  expect(writes.map(({ tool }) => tool)).toEqual(["set", "append"]);
});

test("watching for rejections does not show", async () => {
  const code = `
    const order = [], note = (name) => () => void order.push(name);
    const plain = async (x) => (x), pattern = async ({ a }, b) => { return () => a; };
    async function declared([a]) { throw a; }
    declared([1]).catch(note("thrown"));
    plain(Promise.resolve()).then(note("adopted"));
    new Promise((resolve) => resolve()).then(note(1)).then(note(2)).then(note(3)).then(note(4));
    (async () => { await Promise.resolve(); order.push("awaited"); })();
    await mcp.lab.echo();
    const functions = [plain, pattern, declared, await (async () => () => {})(), Promise.all, Promise.prototype.then, JSON.parse];
    let quoted;
    try { new Promise(() => {}).nothing(); } catch (error) { quoted = error.message; }
    return [order, functions.map((f) => [f.name, f.length, String(f)]), quoted, plain().constructor === Promise];`;
  expect((await harness.run(compile(code), {})).observed).toEqual(await runPlainly(code, {}));
});
