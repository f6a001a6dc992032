// Which reads go out together. The real sandbox runs each plan, and no clock is involved.
import type { Json } from "@reprise/util/json";
import { describe, expect, test } from "vitest";
import { drive } from "../../../libs/sandbox/src/fixtures/driver.ts";
import { compile, MemoryLab } from "./support/memory-lab.ts";

const driver = drive();
const ARGS = { ids: [1, 2, 3], byName: { x: 1, y: 2 }, text: " A,b " };

/** `read(x)` in a program stands for a call that echoes x. */
const expand = (code: string) =>
  code.replace(/\bread\(([^]*?)\)(?=[;,\]]| \}|\))/g, "mcp.lab.echo({ value: $1 })");

/** The calls that are first asked for in each turn, hinted or made. A call shows as the value of its input. */
async function wavesOf(code: string, { parallel = true, args = ARGS as Json } = {}) {
  const { guest, first, give } = await driver.start(compile(expand(code), { parallel }), { args });
  const lab = new MemoryLab();
  const [seen, waves, logs, open] = [
    new Set<string>(),
    [] as string[],
    [] as string[],
    [] as (() => Promise<typeof first>)[],
  ];
  for (let turn = first; turn; turn = await open.shift()?.()) {
    const wave = [];
    for (const request of turn.requests) {
      if (request.kind === "timer") open.push(() => give({ kind: "fire", id: request.id }));
      if (request.kind !== "call" && request.kind !== "read_ahead") continue;
      const [input = request.path[1]] = Object.values(request.args);
      const name = typeof input === "string" ? input : JSON.stringify(input);
      if (!seen.has(name)) wave.push(name);
      seen.add(name);
      if (request.kind !== "call") continue;
      const answer = lab.call(request.path[1], request.args);
      const outcome =
        answer.kind === "value" ? answer : { kind: answer.kind, error: { name: "ToolError", ...answer } };
      open.push(() => give({ kind: "settle", id: request.id, outcome }));
    }
    if (wave.length > 0) waves.push(wave.join(" "));
    logs.push(...turn.logs);
    if (turn.fatal || turn.outcome?.kind === "error")
      throw new Error(JSON.stringify(turn.fatal ?? turn.outcome));
  }
  guest.close();
  return { waves: waves.join(" | "), logs };
}

describe("reads that start together", () => {
  test.each([
    [`const a = await read(1); const { value } = await read(2); await read(3);`, "1 2 3"],
    [`const a = await read(1); console.log(a); const b = [a].map((x) => x.value * 2); await read(2);`, "1 2"],
    [`return { a: await read(1), b: [await read(2), await mcp.lab.users()] };`, "1 2 users"],
    [`const a = await read(1); const text = Buffer.from("a").toString("hex"); await read(2);`, "1 2"],
    [`await mcp.lab.users(); return read(2);`, "users 2"],
    [
      `const a = await read(1); await read(a.value + 10); await read(2); await read(a.value + 20);`,
      "1 2 | 11 21",
    ],
    [
      `await read(1); const key = \`k-\${args.ids[0]}\`; await read(key); await read(args.no?.x.y ?? 5);`,
      "1 k-1 5",
    ],
    [`await read(1); const [a, b] = args.text.trim().toLowerCase().split(","); await read(a + b);`, "1 ab"],
    [`await read(0); const big = args.ids.filter((id) => id > 1).join("+"); await read(big);`, "0 2+3"],
    [
      `await read(0); const more = { ...args.byName, z: [...args.ids] }; await read(more);`,
      `0 {"x":1,"y":2,"z":[1,2,3]}`,
    ],
    [`let i = 1; await read(i); i++; await read(i); i *= 5; await read(i);`, "1 2 10"],
    [`const a = await read(1); if (a.value) console.log("yes"); await read(2);`, "1 2"],
    [`let a; try { a = await mcp.lab.user({ id: 9 }); } catch { a = null; } await read(2);`, "9 2"],
    [`await read(1); await Promise.all([read(2), read(3)]);`, "1 2 3"],
    [`const out = []; out.push(await read(1)); out.push(await read(args.ids[1])); return out;`, "1 2"],
    [`const get = async (x) => (await read(x)).value; await get(1); await get(2); await read(3);`, "1 2 3"],
    [`const key = (id) => "k" + id; await read(0); const k = key(1); await read(k);`, "0 k1"],
    [`async function main() { await read(1); await read(2); } main().catch((e) => console.error(e));`, "1 2"],
    [`export default async ({ mcp, args }) => { await read(1); await read(args.ids[1]); };`, "1 2"],
    [`const { lab } = mcp; await lab.echo({ value: 1 }); await lab.echo({ value: 2 });`, "1 2"],
    [`if (args.ids) { await read(1); await read(2); }`, "1 2"],
    [`await mcp.lab.set({ key: "w" }); await read(1); await read(2);`, "w | 1 2"],
    [`await read(0); await Promise.all(args.ids.map((id, i) => read(id + i)));`, "0 1 3 5"],
    [`await Promise.all(args.ids.map(async (id) => (await read(id)).value)); await read(4);`, "1 2 3 4"],
    [`await read(0); for (const id of args.ids) await read(id); await read(4);`, "0 1 2 3 4"],
    [`await read(0); const sum = args.ids.reduce((s, id) => s + id, 1); await read(sum);`, "0 7"],
    [`await read(0); const v = JSON.parse("[[1],[2]]").flat().toReversed(); await read(v);`, "0 [2,1]"],
    [`await read(0); const v = Object.fromEntries([["a", 1]]); await read(v);`, `0 {"a":1}`],
  ])("%s", async (code, waves) => {
    expect((await wavesOf(code)).waves).toBe(waves);
  });
});

describe("loops whose turns start together", () => {
  test.each([
    [`const out = []; for (const id of args.ids) out.push(await read(id));`, "1 2 3"],
    [
      `const users = await mcp.lab.users(); for (const { name } of users) await read(name);`,
      "users | Ana Bé 陈",
    ],
    [`for (const user of await mcp.lab.users()) await read(user.id);`, "users | 1 2 3"],
    [`for (const u of (await mcp.lab.users()).filter((u) => u.active)) await read(u.id);`, "users | 1 3"],
    [`for (const [i, id] of args.ids.entries()) await read(i * id);`, "0 2 6"],
    [`for (const name of Object.keys(args.byName)) await read(name);`, "x y"],
    [`for (const [name, id] of Object.entries(args.byName)) await read(name + id);`, "x1 y2"],
    [`for (const name in args.byName) await read(args.byName[name]);`, "1 2"],
    [`for (const id of new Set([...args.ids, 1])) await read(id);`, "1 2 3"],
    [`const m = new Map([[1, "a"], [2, "b"]]); for (const [, v] of m) await read(v);`, "a b"],
    [`for (const id of args.ids.slice(-2)) await read(id);`, "2 3"],
    [`for (let i = 0; i < args.ids.length; i++) await read(args.ids[i]);`, "1 2 3"],
    [`for (let i = 6, least = 1; i > least; i -= 2) await read(i);`, "6 4 2"],
    [`for (const id of [1, 9, 2]) { try { await mcp.lab.user({ id }); } catch { continue; } }`, "1 9 2"],
    [`for (const id of args.ids) { await read(id); await read(-id); }`, "1 -1 2 -2 3 -3"],
    [`for (const id of [1, 2]) { const a = await read(id); await read(a.value * 10); }`, "1 2 | 10 | 20"],
    [
      `let sum = 0; for (const id of args.ids) { const a = await read(id); if (!a) continue; sum += a.value; }`,
      "1 2 3",
    ],
    [
      `const users = await mcp.lab.users(); for (const u of users) u.more = await read(u.id);`,
      "users | 1 2 3",
    ],
    [
      `const by = {}; for (const id of args.ids) { const a = await read(id); (by[a.value] ??= []).push(id); }`,
      "1 2 3",
    ],
    [`const all = { items: [] }; for (const id of args.ids) all.items.push(await read(id));`, "1 2 3"],
    [
      `async function get(x) { return await read(x); } all: for (const id of args.ids) await get(id);`,
      "1 2 3",
    ],
    [`for (const a of [1, 2]) for (const b of [10, 20]) await read(a + b);`, "11 21 12 22"],
    [`for (const u of await mcp.lab.users()) for (const c of u.name) await read(c);`, "users | A n a B é 陈"],
    [`for (const a of [1, 2]) await Promise.all([10, 20].map((b) => read(a + b)));`, "11 21 12 22"],
    [`for (const id of Array.from({ length: 3 }, (_, i) => i * 2)) await read(id);`, "0 2 4"],
    [`for (const id of [...Array(3).keys()]) await read(id);`, "0 1 2"],
    [`let i; for (i = 1; i < 4; i++) await read(i);`, "1 2 3"],
    [`const xs = [2, 3, 1]; for (const id of xs.sort((a, b) => b - a)) await read(id);`, "3 2 1"],
    [
      `const us = await mcp.lab.users(); for (let i = 0; i < us.length; i++) us[i].more = await read(us[i].id);`,
      "users | 1 2 3",
    ],
  ])("%s", async (code, waves) => {
    expect((await wavesOf(code)).waves).toBe(waves);
  });

  test("a long loop keeps a window of reads ahead", async () => {
    const waves = (await wavesOf(`for (let i = 0; i < 100; i++) await read(i);`)).waves.split(" | ");
    expect([waves[0].split(" ").length, ...waves.slice(1)]).toEqual([96, "96", "97", "98", "99"]);
  });
});

describe("reads that keep their place", () => {
  test.each([
    [
      `await read(1); await mcp.lab.set({ key: "w" }); await read(2);`,
      "1 | w | 2",
      /follows the write lab:set on line 1/,
    ],
    [`await read(1); await mcp.gated.echo({ value: 2 }); await read(3);`, "1 | 2 | 3", /needs approval/],
    [`await mcp.serial.echo({ value: 1 }); await mcp.serial.echo({ value: 2 });`, "1 | 2", /in order/],
    [`await read(1); await new Promise((r) => setTimeout(r, 5)); await read(2);`, "1 | 2", /follows a timer/],
    [`await read(1); setInterval(() => {}, 5); await read(2);`, "1 | 2", /follows a timer/],
    [`await read(1); AbortSignal.timeout(5); await read(2);`, "1 | 2", /follows a timer/],
    [`await read(1); const t = performance.now(); await read(t);`, "1 | 0", /depend/],
    [
      `const { signal } = new AbortController(); await read(1); signal.throwIfAborted(); await read(2);`,
      "1 | 2",
      /cannot see/,
    ],
    [`const b = Buffer.from([1]); await read(0); b.slice().fill(7); await read(b[0]);`, "0 | 7", /depend/],
    [
      `const b = new Uint8Array(0); await read(1); crypto.getRandomValues(b); await read(b.length);`,
      "1 | 0",
      /depend/,
    ],
    [`const a = await read(1);\nif (!a) return;\nawait read(2);`, "1 | 2", /follows a guard on line 2/],
    [`const a = await read(1); if (a) await read(2);`, "1 | 2", /follows a guard/],
    [`const a = await read(1); a.value && (await read(2));`, "1 | 2", /follows a guard/],
    [
      `const check = (a) => { if (!a) throw new Error(); }; check(await read(1)); await read(2);`,
      "1 | 2",
      /guard/,
    ],
    [`const a = await read(1);\nawait read(a.value + 1);`, "1 | 2", /depend on line 1/],
    [`const xs = [1]; await read(0); xs.push(2); await read(xs);`, "0 | [1,2]", /depend on line 1/],
    [`let n = 0; await read(0); args.ids.forEach((id) => { n += id; }); await read(n);`, "0 | 6", /depend/],
    [`let n = 0; const next = () => ++n; await read(0); const v = next(); await read(v);`, "0 | 1", /depend/],
    [`await read(1); await Promise.race([read(2), read(3)]);`, "1 | 2 3", /sooner/],
    [`for (const id of args.ids) { if ((await read(id)).value === 2) break; }`, "1 | 2", /follows a guard/],
    [`for (const id of args.ids) { if (id === 2) continue; await read(id); }`, "1 | 3", /follows a guard/],
    [
      `for (const id of [1, 2]) { await read(id); await mcp.lab.set({ key: -id }); }`,
      "1 | -1 | 2 | -2",
      /write/,
    ],
    [`let at = 1; for (const _ of args.ids) at = (await read(at)).value + 1;`, "1 | 2 | 3", /depend/],
    [`const q = [1, 2]; for (const id of q) { await read(id); if (id === 1) q[1] = 5; }`, "1 | 5", undefined],
    [`const a = { id: 1 }, b = [a]; await read(0); b[0].id = 2; await read(a.id);`, "0 | 2", undefined],
    [`await read(0); const a = { id: 1 }, b = { a }; a.id = 2; await read(b.a.id);`, "0 | 2", undefined],
    [
      `const xs = [{ n: 1 }]; await read(0); for (const x of xs) x.n++; await read(xs[0].n);`,
      "0 | 2",
      undefined,
    ],
    [`const q = [1, 2]; for (const id of q) { await read(id); q.length = 0; }`, "1", undefined],
    [
      `const s = { p: { n: 0 } }; for (const _ of [1, 2]) s.p.n = (await read(s.p.n + 1)).value;`,
      "1 | 2",
      undefined,
    ],
    [`await read(0); let n = 1; for (const _ of [1, 2]) n += (await read(n)).value;`, "0 | 1 | 2", /depend/],
    [
      `const a = await read(0); for (const id of args.ids) { if (a) continue; await read(id); }`,
      "0",
      /guard/,
    ],
    [`const a = await read(0); await Promise.all(args.ids.map((id) => (a ? 0 : read(id))));`, "0", /guard/],
    [`await read(0); await Promise.race([1, 2].map((id) => read(id)));`, "0 | 1 2", undefined],
    [`const x = 2; { const x = 1; await read(x); } await read(x);`, "1 | 2", undefined],
  ])("%s", async (code, waves, reason) => {
    expect((await wavesOf(code)).waves).toBe(waves);
    const reasons = compile(expand(code)).physical.tasks.map(({ keptInOrder }) => keptInOrder);
    if (reason) expect(reasons.join("\n")).toMatch(reason);
  });

  test("all of them, when the run says so", async () => {
    const code = `await read(0); for (const id of args.ids) await read(id);`;
    expect((await wavesOf(code, { parallel: false })).waves).toBe("0 | 1 | 2 | 3");
  });
});

describe("working out arguments runs none of the program's code", () => {
  test.each([
    [`const o = { get ["i" + "d"]() { return hit(); } };`, "o.id"],
    [`const o = new Proxy({}, { get: hit, getOwnPropertyDescriptor() { hit(); } });`, "o.id"],
    [`const o = Object.create(new Proxy({}, { get: hit }));`, "o.id"],
    [`const o = { toJSON: hit };`, "o"],
    [`const o = { valueOf: hit };`, "o + 0"],
    [`const o = { toString: hit };`, "`${o}`"],
    [`const o = { *[Symbol.iterator]() { yield hit(); } };`, "[...o][0]"],
    [`const o = [1]; Array.prototype["jo" + "in"] = hit;`, "o.join()"],
    [`const o = [7]; o.constructor = { get [Symbol.species]() { hit(); } };`, "o.slice()[0]"],
    [`const o = "a"; String.prototype["tr" + "im"] = hit;`, "o.trim()"],
    [`const o = {}; Object.defineProperty(Object.prototype, "id", { get: hit });`, "o.id"],
  ])("%s %s", async (setUp, value) => {
    const code = `function hit() { console.log("hit"); return 7; } ${setUp}
      await read(1); console.log("between"); await mcp.lab.echo({ value: ${value} });`;
    expect((await wavesOf(code)).logs).toEqual(["between", "hit"]);
  });
});
