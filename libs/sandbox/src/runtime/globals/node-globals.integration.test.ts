// What programs take for granted from Node: `Buffer`, intervals, `performance`, abort signals and `crypto`.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { drive, NOW, value } from "../../fixtures/driver.ts";
import { comparedWithNode } from "../../fixtures/node.ts";

const driver = drive();
const { start, turnOf, valueOf } = driver;
const { expectSameAsNode, expectSameForAll } = comparedWithNode(driver);

describe("Buffer", () => {
  const encoding = fc.constantFrom(
    "utf8",
    "UTF-8",
    "hex",
    "base64",
    "base64url",
    "latin1",
    "ascii",
    "utf16le",
    "nope",
  );
  const bytes = fc.array(fc.nat(255), { minLength: 1, maxLength: 60, size: "max" });
  const offset = fc.integer({ min: -3, max: 70 });

  test("decodes any bytes", () =>
    expectSameForAll(
      fc.tuple(bytes, encoding),
      `Array.from(Buffer.from(input[0]).toString(input[1]), (c) => c.codePointAt(0))`,
    ));

  test("decodes a part", () =>
    expectSameForAll(
      fc.tuple(bytes, offset, offset),
      `Buffer.from(input[0]).toString("base64url", input[1], input[2])`,
    ));

  test("encodes any text", () =>
    expectSameForAll(
      fc.tuple(
        fc.string({ unit: "binary", minLength: 1 }),
        fc.constantFrom("utf8", "latin1", "utf16le", "nope"),
      ),
      `[Buffer.from(...input), Buffer.byteLength(...input)]`,
    ));

  test("forgives bad base64 and hex", () =>
    expectSameForAll(
      fc.tuple(
        fc.string({ unit: fc.constantFrom(..."aB09fZ+/-_= \n!") }),
        fc.constantFrom("base64", "base64url", "hex"),
      ),
      `Buffer.from(...input)`,
    ));

  test("is printed and returned", () =>
    expectSameAsNode(`
      console.log(Buffer.from("Zoë"), { in: [Buffer.alloc(0)] }, Buffer.alloc(51, 1), Buffer.alloc(60), "%s", \`\${Buffer.from("a")}\`);
      return { whole: Buffer.from("hi"), back: Buffer.from(JSON.parse(JSON.stringify(Buffer.from("hi")))).toString() };`));

  test("is a Uint8Array whose slices share its bytes", () =>
    expectSameAsNode(`
      const all = Buffer.concat([Buffer.from("\\ufeffab\\ud800"), Uint8Array.of(1, 2, 3, 4), Buffer.alloc(3, "_-8", "base64url")]);
      const text = all.toString();
      all.slice(1, 3).fill(7);
      all.subarray(3).writeUInt16BE(513);
      return [text, all, all.write("_-8", 2, "base64url"), all.indexOf(Uint8Array.of(2, 3)), all.readBigUInt64LE(1).toString(),
        all.equals(new Uint8Array(all)), all instanceof Uint8Array, Buffer.isBuffer(all.subarray(1)), Buffer.isBuffer(structuredClone(all)),
        ["base64url", "x", undefined].map(Buffer.isEncoding), new TextDecoder().decode(Buffer.from("é")), Buffer.compare(all, Buffer.of(1))];`));

  test("goes into a call's input as its JSON", async () => {
    const { requests } = await turnOf(`await mcp.s.t({ body: Buffer.from("hi") });`);
    expect(requests).toMatchObject([{ args: { body: { type: "Buffer", data: [104, 105] } } }]);
  });

  test("turns megabytes of text into base64 and back within the memory limit", async () => {
    const body = `const text = "né".repeat(2e6); return Buffer.from(Buffer.from(text).toString("base64"), "base64").toString() === text;`;
    expect(await valueOf(body)).toBe(true);
  });
});

describe("crypto", () => {
  test("digests as Node does, and refuses what Node refuses", () =>
    expectSameAsNode(`
      const bytes = new TextEncoder().encode("é".repeat(100));
      const names = ["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512", "MD5"];
      const inputs = [bytes, bytes.buffer, new DataView(bytes.buffer, 3, 9), Buffer.alloc(0)];
      const digest = (name, data) => crypto.subtle.digest(name, data).then((sum) => Buffer.from(sum).toString("hex"), (error) => error.name);
      return Promise.all([digest("SHA-1", "text"), ...names.flatMap((name) => inputs.map((data) => digest(name, data)))]);`));

  test("fills only integer arrays of up to 64 KiB", () =>
    expectSameAsNode(`return [new BigInt64Array(2), new Float32Array(1), [1], new Uint8Array(65537)].map((array) => {
      try { return crypto.getRandomValues(array) === array; } catch (error) { return error.name; }
    });`));

  test("takes its random values from the seed", async () => {
    const body = `return [...crypto.getRandomValues(new Uint32Array(4))];`;
    const drawn = await valueOf(body, { seed: "a" });
    expect(await valueOf(body, { seed: "a" })).toEqual(drawn);
    expect(await valueOf(body, { seed: "b" })).not.toEqual(drawn);
  });
});

describe("abort signals", () => {
  test("tell their listeners and followers once, in Node's order", () =>
    expectSameAsNode(`
      const seen = [], stop = new AbortController(), other = new AbortController(), { signal } = stop;
      const either = AbortSignal.any([other.signal, AbortSignal.any([signal])]);
      const removed = () => seen.push("removed");
      either.addEventListener("abort", () => seen.push("either"));
      signal.addEventListener("abort", (event) => seen.push([event.type, event.target === signal, either.aborted]), { once: true });
      signal.onabort = () => seen.push("handler");
      signal.addEventListener("abort", { handleEvent: () => seen.push("object") });
      signal.addEventListener("abort", removed);
      signal.removeEventListener("abort", removed);
      signal.throwIfAborted();
      console.log(stop);
      stop.abort(); stop.abort("again"); other.abort("late");
      try { either.throwIfAborted(); } catch (error) { seen.push([error.name, error.message, error.code, error instanceof DOMException]); }
      try { atob("*"); } catch (error) { seen.push(error instanceof DOMException); }
      return [seen, either.reason === signal.reason, AbortSignal.any([AbortSignal.abort(null)]).reason];`));

  test("time out by the run's clock", async () => {
    const { first, give } = await start(`
      const began = performance.now(), signal = AbortSignal.timeout(500);
      await new Promise((done) => signal.addEventListener("abort", done));
      return [signal.reason.name, began, performance.now(), performance.timeOrigin];`);
    expect(first.requests).toEqual([{ kind: "timer", id: "1", delayMs: 500 }]);
    expect((await give({ kind: "fire", id: "1" })).outcome).toEqual(value(["TimeoutError", 0, 500, NOW]));
  });
});

describe("intervals", () => {
  test("ask for a timer for each tick, until they are cleared by their first id", async () => {
    const { give } = await start(`
      const ticks = [], id = +setInterval((mark) => ticks.push(mark + performance.now()), 10, "at ");
      await mcp.s.t();
      clearInterval(id);
      await mcp.s.t();
      return ticks;`);
    expect((await give({ kind: "fire", id: "1" })).requests).toEqual([
      { kind: "timer", id: "3", delayMs: 10 },
    ]);
    await give({ kind: "fire", id: "3" });
    const cleared = await give({ kind: "settle", id: "2", outcome: value(null) });
    expect(cleared.requests).toMatchObject([{ kind: "clear_timer", id: "4" }, { kind: "call" }]);
    expect((await give({ kind: "settle", id: "5", outcome: value(null) })).outcome).toEqual(
      value(["at 10", "at 20"]),
    );
  });

  test("can be cleared from their own callback", async () => {
    const { give } = await start(
      `const timer = setInterval(() => clearInterval(timer), 10); await mcp.s.t();`,
    );
    expect((await give({ kind: "fire", id: "1" })).requests).toEqual([]);
  });

  test("stop at the return, as the time-outs of signals do, while a plain timer stays", async () => {
    const { first, give } = await start(`
      setInterval(() => mcp.s.t(), 10); AbortSignal.timeout(10); setTimeout(() => setInterval(() => {}, 10), 10);`);
    expect(first.requests.filter(({ kind }) => kind === "clear_timer")).toMatchObject([
      { id: "1" },
      { id: "2" },
    ]);
    expect((await give({ kind: "fire", id: "3" })).requests).toEqual([]);
  });
});

test("a run of the first runtime version has none of them", async () => {
  const body = `return [typeof Buffer, typeof setInterval, typeof clearInterval, typeof performance, typeof AbortController,
    typeof AbortSignal, typeof DOMException, Object.getOwnPropertyNames(crypto)];`;
  expect(await valueOf(body, { runtime: 1 })).toEqual([...Array(7).fill("undefined"), ["randomUUID"]]);
});
