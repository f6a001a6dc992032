import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { seededRandom } from "../shgat/weights.ts";
import { Predictor } from "./predictor.ts";

function taught(count, episode) {
  const predictor = new Predictor();
  for (let n = 0; n < count; n += 1) predictor.learn(episode(n));
  return predictor;
}

const list = (ids) => ({
  tool: "shop:list",
  args: {},
  result: { orders: ids.map((id) => ({ id, shop: `s${id}` })) },
});
const get = (id) => ({ tool: "shop:get", args: { id, shop: `s${id}` }, result: { total: 1 } });

describe("arguments", () => {
  it("come from a field of an earlier result", () => {
    const user = (n) => ({ tool: "crm:user", args: { name: `n${n}` }, result: { team: { id: 100 + n } } });
    const predictor = taught(8, (n) => ({ calls: [user(n), { tool: "crm:team", args: { team: 100 + n } }] }));
    const [best] = predictor.predict({ calls: [user(50)] });
    expect(best).toMatchObject({ tool: "crm:team", args: { team: 150 } });
    expect(best.confidence).toBeGreaterThan(0.7);
  });

  it("keep a 64-bit id's digits, and are never a number that may have been rounded", () => {
    const found = (id) => ({ tool: "crm:latest", args: {}, result: { id } });
    const predicted = (idOf) => {
      const predictor = taught(8, (n) => ({
        calls: [found(idOf(n)), { tool: "crm:get", args: { id: idOf(n) } }],
      }));
      return JSON.stringify(predictor.predict({ calls: [found(idOf(9))] })[0].args);
    };
    expect(predicted((n) => JSON.rawJSON(`123456789012345678${n}`))).toBe(`{"id":1234567890123456789}`);
    expect(predicted((n) => Number(`123456789012345678${n}`))).toBeUndefined();
  });

  it("walk a list item by item, and stop at its end", () => {
    const predictor = taught(8, (n) => {
      const ids = [`${n}a`, `${n}b`, `${n}c`];
      return { calls: [list(ids), ...ids.map(get), { tool: "mail:send" }] };
    });
    const after = (...read) => predictor.predict({ calls: [list(["x", "y", "z"]), ...read.map(get)] })[0];
    expect([after(), after("x"), after("x", "y")].map(({ args }) => args)).toEqual(
      ["x", "y", "z"].map((id) => get(id).args),
    );
    expect(after("x", "y", "z")).toEqual({ tool: "mail:send", confidence: expect.any(Number) });
  });

  it("walk the lines of a text listing, within the folder that was listed", () => {
    const listing = (path, names) => ({
      tool: "fs:list",
      args: { path },
      result: { content: ["[DIR] old", ...names.map((name) => `[FILE] ${name}`)].join("\n") },
    });
    const read = (path) => ({ tool: "fs:read", args: { path }, result: "text" });
    const predictor = taught(4, (n) => {
      const names = [`a${n}.md`, `b${n}.md`, `c${n}.md`];
      return { calls: [listing(`/d${n}`, names), ...names.map((name) => read(`/d${n}/${name}`))] };
    });
    const after = (...paths) =>
      predictor.predict({ calls: [listing("/new/", ["x y.txt", "z"]), ...paths.map(read)] })[0];
    expect(after()).toMatchObject({ tool: "fs:read", args: { path: "/new/x y.txt" } });
    expect(after("/new/x y.txt").args).toEqual({ path: "/new/z" });
    expect(after("/new/x y.txt", "/new/z").args).toBeUndefined();
  });

  it("are never a secret that an earlier call gave", () => {
    const login = (value) => ({ tool: "web:login", args: {}, result: { value } });
    const next = (name, value) =>
      taught(8, (n) => ({ calls: [login(`v${n}`), { tool: "web:get", args: { [name]: `v${n}` } }] })).predict(
        {
          calls: [login(value)],
        },
      )[0];
    expect(next("id", "v9").args).toEqual({ id: "v9" });
    expect(next("token", "v9").args).toBeUndefined();
    expect(next("id", "ghp_0123456789abcdef").args).toBeUndefined();
  });

  it("are never a constant that was a secret under another name", () => {
    const vault = { tool: "vault:get", args: {}, result: { password: "hunter2" } };
    const predictor = taught(8, () => ({
      calls: [vault, { tool: "sh:run", args: { line: "db -phunter2" } }],
    }));
    expect(predictor.predict({ calls: [{ tool: "vault:get" }] })[0]).toEqual({
      tool: "sh:run",
      confidence: expect.any(Number),
    });
  });

  it("are never a long text, which would be slow to check", () => {
    const read = (text) => ({ tool: "fs:read", args: {}, result: text });
    const predictor = taught(8, (n) => ({
      calls: [read(`t${n}`), { tool: "fs:write", args: { text: `t${n}` } }],
    }));
    expect(predictor.predict({ calls: [read("short")] })[0].args).toEqual({ text: "short" });
    expect(predictor.predict({ calls: [read("long ".repeat(2000))] })[0].args).toBeUndefined();
  });

  it("come from the one token of the intent that has the usual shape", () => {
    const predictor = taught(8, (n) => ({
      intent: `Where is order AB-${n}0?`,
      calls: [{ tool: "shop:track", args: { order: `AB-${n}0`, verbose: true } }],
    }));
    const args = (intent) => predictor.predict({ intent, calls: [] })[0].args;
    expect(args("track XY-77 for me")).toEqual({ order: "XY-77", verbose: true });
    expect(args("track XY-77 or XY-78")).toBeUndefined();
  });

  it("are left out when nothing explains them, or when they are a secret", () => {
    const novel = taught(8, (n) => ({ calls: [{ tool: "web:search", args: { query: `question ${n}` } }] }));
    const secret = taught(8, () => ({ calls: [{ tool: "web:search", args: { apiKey: "hunter2" } }] }));
    const named = taught(8, () => ({
      calls: [{ tool: "web:search", args: { name: "Cookie", value: "hunter2" } }],
    }));
    for (const predictor of [novel, secret, named]) {
      expect(predictor.predict({ calls: [] })).toEqual([
        { tool: "web:search", confidence: expect.any(Number) },
      ]);
    }
  });

  it("are learned across an agent's consecutive runs", () => {
    const predictor = new Predictor();
    for (let n = 0; n < 8; n += 1) predictor.learn({ calls: [get(`o${n}`)] }, [list([`o${n}`])]);
    expect(predictor.predict({ calls: [list(["x"])] })[0].args).toEqual(get("x").args);
  });
});

it.each([0.3, 0.6, 0.9])("is about as confident as it is right, at %d", (rate) => {
  const random = seededRandom(7);
  const predictor = taught(400, (n) => ({
    calls: [list([`o${n}`]), random() < rate ? get(`o${n}`) : { tool: "x:y" }],
  }));
  const { confidence } = predictor
    .predict({ calls: [list(["new"])] })
    .find(({ tool }) => tool === "shop:get");
  expect(Math.abs(confidence - rate)).toBeLessThan(0.06);
});

it("follows a change of habit", () => {
  const predictor = taught(500, (n) => ({
    calls: [{ tool: "a:start" }, { tool: n < 300 ? "a:old" : "a:new" }],
  }));
  expect(predictor.predict({ calls: [{ tool: "a:start" }] })[0].tool).toBe("a:new");
});

it("tells two workflows that start alike by their intents", () => {
  const work = [
    { intent: "archive old invoices", calls: [{ tool: "fs:list" }, { tool: "fs:move" }] },
    { intent: "count lines of code", calls: [{ tool: "fs:list" }, { tool: "fs:read" }] },
  ];
  const predictor = taught(10, (n) => work[n % 2]);
  const next = work.map(({ intent }) => predictor.predict({ intent, calls: [{ tool: "fs:list" }] })[0].tool);
  expect(next).toEqual(["fs:move", "fs:read"]);
});

it("goes by relevance when it knows nothing, and names only tools that are offered", () => {
  const relevance = new Map(Object.entries({ "a:x": 1, "a:y": 3, "a:denied": 9 }));
  const predictions = new Predictor().predict(
    { calls: [] },
    { relevance, isOffered: (id) => id !== "a:denied" },
  );
  expect(predictions.map(({ tool }) => tool)).toEqual(["a:y", "a:x"]);
  expect(new Predictor().predict({ calls: [] })).toEqual([]);
});

it("gives probabilities, best first, whatever the history", () => {
  const call = fc.record({
    tool: fc.constantFrom("a:x", "a:y", "a:z"),
    args: fc.dictionary(fc.constantFrom("id", "__proto__"), fc.constantFrom(1, 2, "v", null)),
    result: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant([1, 2])),
  });
  const calls = fc.array(call, { maxLength: 6 });
  fc.assert(
    fc.property(fc.array(calls, { maxLength: 12 }), calls, (history, now) => {
      const predictor = taught(history.length * 2, (n) => ({ calls: history[n % history.length] }));
      const confidences = predictor.predict({ calls: now }).map(({ confidence }) => confidence);
      expect(confidences).toEqual(confidences.toSorted((a, b) => b - a));
      expect(confidences.every((confidence) => confidence > 0)).toBe(true);
      expect(confidences.reduce((a, b) => a + b, 0)).toBeLessThan(1 + 1e-9);
    }),
    { seed: 1, numRuns: process.env.LONG ? 60 : 20 },
  );
});
