// The standard globals, compared with Node's own.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";
import { comparedWithNode } from "../../fixtures/node.ts";

const driver = drive();
const { start, turnOf, valueOf } = driver;
const { expectSameAsNode, expectSameForAll } = comparedWithNode(driver);

describe("console", () => {
  test.each([
    `console.log(); console.log("a", 1, true, null, undefined); console.log("100%"); console.log(-0, 10n, Symbol("s"));`,
    `console.info("%s is %d%% %i %f %j %o %O %c!", "x", 4.5, 4.5, "1.5", { a: 1 }, [1], { b: 2 }, "css", "more");`,
    `console.warn({ a: { b: { c: { d: 1 } } }, text: "it's", list: [1, , 3] }); console.error(["a\\nb"]);`,
    `console.log(new Map([[{ a: 1 }, new Set([1])]]), new Date(0), /a/g, new Uint8Array(2), new WeakSet());`,
    `class Box { v = 1; get w() { return 2; } } console.log(new Box(), Box, function named() {}, async () => {});`,
    `const loop = { name: "x" }; loop.self = loop; console.debug(loop, Object.create(null), new String("s"));`,
    `console.log(Array.from({ length: 120 }, (_, i) => i * 37), { long: "word ".repeat(30), other: "漢字" });`,
    `console.log({ [Symbol.for("nodejs.util.inspect.custom")]: () => "custom" }, { get a() { return 1; } });`,
    `console.group("g"); console.log("a\\nb"); console.group(); console.log({ a: 1 }); console.groupEnd(); console.groupEnd(); console.log("out");`,
    `console.count(); console.count(); console.count("x"); console.countReset(); console.count();`,
    `console.assert(true, "no"); console.assert(false); console.assert(0, "%s!", "why"); console.assert(0, { a: 1 });`,
    `console.dir({ a: { b: { c: { d: 1 } } } }, { depth: 0 }); console.dir("text");`,
    `console.table([{ a: 1, b: "漢字" }, { a: 22, c: { x: 1, y: 2, z: 3 } }, 5]); console.table("text"); console.table([]);`,
    `console.table({ r: { a: 1, b: 2 } }, ["b", "z"]); console.table(new Map([["k", [1]]])); console.table(new Set("ab"));`,
    `console.log(new URL("https://u:p@example.com:8080/a?b=1#c"), new URLSearchParams("a=1&a=2"), new URLSearchParams());`,
    `const { log } = console; [1, 2].forEach(log);`,
  ])("%s", (body) => expectSameAsNode(body));

  test("any JSON value prints as in Node", () =>
    expectSameForAll(
      fc.jsonValue({ maxDepth: 4 }).map(JSON.stringify as never),
      `console.log(JSON.parse(input))`,
    ));

  test("an error prints with the program's own frames", async () => {
    const { logs } = await turnOf(
      `function fail() {\n  return new RangeError("far");\n}\nconsole.log(fail());`,
    );
    expect(logs).toEqual(["RangeError: far\n    at fail (program:2:10)\n    at program:4:13"]);
  });

  test("timing and tracing use the program's clock and lines", async () => {
    const { first, give } = await start(`console.time("t"); console.trace("here");
      await new Promise((resolve) => setTimeout(resolve, 1500)); console.timeEnd("t");`);
    expect(first.logs).toEqual(["Trace: here\n    at program:1:28"]);
    expect((await give({ kind: "fire", id: "1" })).logs).toEqual(["t: 1.500s"]);
  });
});

describe("URL", () => {
  test("parses, resolves and edits", () =>
    expectSameAsNode(`
      const url = new URL("../ü b?q=a b#h", "https://bücher.example:443/x/y/");
      url.searchParams.append("k", "&=é"); url.port = "81"; url.searchParams.sort();
      let refusal;
      try { new URL("nope"); } catch (error) { refusal = [error instanceof TypeError, error.message, error.code]; }
      class Link extends URL {}
      return [url, url.origin, [...url.searchParams], URL.canParse("x"), URL.parse("x"), refusal,
        url instanceof URL, url.constructor === URL, new Link("a:b") instanceof Link,
        String(new URLSearchParams({ a: 1, b: "x y" })), url.searchParams instanceof URLSearchParams];`));

  test("any web address", () =>
    expectSameForAll(fc.webUrl({ withQueryParameters: true, withFragments: true }), `new URL(input).href`));

  test("any query", () =>
    expectSameForAll(
      fc.array(fc.tuple(fc.string({ unit: "binary" }), fc.string())),
      `String(new URLSearchParams(input))`,
    ));
});

describe("encodings", () => {
  const bytes = fc.array(fc.integer({ min: 0, max: 255 }));

  test("TextEncoder", () =>
    expectSameForAll(fc.string({ unit: "binary" }), `[...new TextEncoder().encode(input + "\\ud83d")]`));

  test.each([`"utf-8"`, `"utf-8", { fatal: true }`, `"utf-16le"`, `"koi8-r"`, `"none"`])(
    "TextDecoder(%s)",
    (given) => expectSameForAll(bytes, `new TextDecoder(${given}).decode(new Uint8Array(input))`),
  );

  test("a stream, a byte order mark and a multi-byte encoding", () =>
    expectSameAsNode(`
      const decoder = new TextDecoder();
      return [decoder.decode(Uint8Array.of(239, 187, 191, 195), { stream: true }), decoder.decode(Uint8Array.of(169)),
        new TextDecoder("shift_jis").decode(Uint8Array.of(0x82, 0xa0).buffer)];`));

  test("btoa", () =>
    expectSameForAll(fc.array(fc.integer({ min: 0, max: 260 })), `btoa(String.fromCharCode(...input))`));

  test("atob", () =>
    expectSameForAll(fc.string({ unit: fc.constantFrom(..."AQz9+/AQz9+/= \n-") }), `atob(input)`));
});

describe("structuredClone", () => {
  test("keeps types, holes, cycles and shared parts", () =>
    expectSameAsNode(`
      class Box { v = 1; }
      const buffer = new ArrayBuffer(8), shared = { n: 1n };
      const original = { map: new Map([[shared, new Set([shared])]]), list: Object.assign([1, , -0], { extra: 1 }),
        at: new Date(0), pattern: /a/gi, box: new Box(), boxed: Object(2), get read() { return 3; },
        views: [new Uint16Array(buffer, 2, 2), new DataView(buffer)], error: new RangeError("far", { cause: shared }) };
      original.self = original;
      const { error, views, ...copy } = structuredClone(original);
      console.log({ ...copy, self: 0 }, views[0]);
      const moved = structuredClone(buffer, { transfer: [buffer] });
      return [copy.self.self === copy.self, copy.self !== original, views[0].buffer === views[1].buffer,
        error instanceof RangeError, error.message, copy.map.has(error.cause), moved.byteLength, buffer.detached];`));

  test.each([`() => 1`, `Symbol("s")`, `new WeakMap()`, `Promise.resolve()`, `new Proxy({}, {})`])(
    "refuses %s",
    (what) =>
      expectSameAsNode(
        `try { structuredClone([${what}]); } catch (error) { return [error.name, error.code, error.message]; }`,
      ),
  );

  test("any JSON value", () =>
    expectSameForAll(fc.jsonValue().map(JSON.stringify as never), `structuredClone(JSON.parse(input))`));
});

test("the wrapped constructors behave as the real ones", () =>
  expectSameAsNode(`
    class Day extends Date {} class Bytes extends Uint8Array {}
    const bytes = Uint8Array.from([3, 1, 2]);
    console.log(Date, Uint8Array, bytes.slice(1), new Bytes(1), new Day(0));
    return [new Day(0) instanceof Day, new Date(0).constructor === Date, Date.UTC(2020, 1), Date.name, Date.length,
      new Date(undefined).getTime(), bytes.constructor === Uint8Array, bytes.buffer instanceof ArrayBuffer,
      new Proxy({}, { get: () => 1 }).x, Proxy.revocable([], {}).proxy.length, Object.keys(new Date(0))];`));

test("microtasks and timers run in Node's order", async () => {
  const { first, give } = await start(`
    setTimeout((a, b) => console.log(a, b), "7", "timer", 2);
    clearTimeout(+setTimeout(() => console.log("cleared")).unref());
    clearTimeout(undefined);
    queueMicrotask(() => console.log("first"));
    Promise.resolve().then(() => console.log("second"));
    console.log("now");`);
  expect(first.logs).toEqual(["now", "first", "second"]);
  expect(first.requests).toEqual([
    { kind: "timer", id: "1", delayMs: 7 },
    { kind: "timer", id: "2", delayMs: 1 },
    { kind: "clear_timer", id: "2" },
  ]);
  expect((await give({ kind: "fire", id: "2" })).logs).toEqual([]);
  expect((await give({ kind: "fire", id: "1" })).logs).toEqual(["timer 2"]);
});

test("a program may replace a global, before or after it is loaded", async () => {
  expect(
    await valueOf(
      `globalThis.URL = 1; const was = typeof atob; globalThis.atob = 2; return [URL, was, atob];`,
    ),
  ).toEqual([1, "function", 2]);
});

describe("a program that patches the built-ins", () => {
  test("still calls, waits, logs, fails and returns", async () => {
    const { first, give, fail } = await start(`
      const Native = { Promise, ToolError };
      const broken = () => { throw "patched"; };
      const { ownKeys, getOwnPropertyDescriptor: look } = Reflect;
      const owners = [Array.prototype, String.prototype, Function.prototype, Promise.prototype, Map.prototype,
        WeakMap.prototype, Object, Array, JSON, Math, Reflect];
      for (let i = 0; i < owners.length; i++) {
        const keys = ownKeys(owners[i]);
        for (let k = 0; k < keys.length; k++) {
          const found = look(owners[i], keys[k]);
          if (keys[k] !== "constructor" && found.writable && typeof found.value === "function") owners[i][keys[k]] = broken;
        }
      }
      Object.prototype.get = Object.prototype.details = Object.prototype.node = broken;
      globalThis.Promise = globalThis.Error = globalThis.Map = globalThis.Proxy = globalThis.String = broken;
      console.log("text", 1);
      await new Native.Promise((resolve) => setTimeout(resolve, 1));
      try { await mcp.s.t({ a: [1] }); } catch (error) { return [error instanceof Native.ToolError, [].map === broken]; }`);
    expect([first.logs, first.outcome]).toEqual([["text 1"], undefined]);
    const { requests } = await give({ kind: "fire", id: "1" });
    expect(requests).toEqual([{ kind: "call", id: "2", path: ["s", "t"], args: { a: [1] } }]);
    expect((await fail("2")).outcome).toEqual(value([true, true]));
  });

  test("can still print objects", async () => {
    const { logs } = await turnOf(`
      Array.prototype.forEach = Array.prototype.map = Object.keys = JSON.stringify = Math.max = null;
      console.log("%j", [1], { a: [1] }, [].map);`);
    expect(logs).toEqual(["[1] { a: [ 1 ] } null"]);
  });

  test("can still load every library, and keeps its patches", async () => {
    const result = await valueOf(`
      Object.prototype.extra = Array.prototype.extra = 1;
      globalThis.Map = globalThis.Uint8Array = globalThis.Reflect = undefined;
      return [new URL("http://é.example/?a=1").href, btoa("a"), new TextDecoder().decode(new TextEncoder().encode("é")),
        structuredClone({ a: 1 }), {}.extra];`);
    expect(result).toEqual(["http://xn--9ca.example/?a=1", "YQ==", "é", { a: 1 }, 1]);
  });
});
