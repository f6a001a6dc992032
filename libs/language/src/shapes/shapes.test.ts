import { parseJson } from "@reprise/util/json";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { observedType, toolSignature } from "../signatures/index.ts";
import { addResult, observedSchema, sampleOf } from "./index.ts";

const TOOL = { server: "shop", name: "orders", description: "Lists orders", inputSchema: {} };
const shapeOf = (results) => results.reduce(addResult, {});
const schemaOf = (results, tool = {}) => observedSchema(shapeOf(results), { ...TOOL, ...tool });
const typeOf = (...results) => observedType(schemaOf(results), 10_000).replace("/** observed */ ", "");
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

describe("JSON", () => {
  test("variants are merged, and fields that were ever missing are optional", () => {
    expect(
      typeOf({ id: 1, tags: [], owner: null }, { id: 2, tags: ["a"], owner: { name: "x" }, note: "n" }),
    ).toBe("{ id: number; tags: string[]; owner: { name: string } | null; note?: string }");
    expect(typeOf([], parseJson("[12345678901234567890]"), null)).toBe("number[] | null");
    expect(typeOf([])).toBe("unknown[]");
  });

  test.each([
    ["addresses", { "kim@example.org": 1 }],
    ["ids", { user1: 1, "SO-7731": 2 }],
    ["dates", { "2026-01-02": 1 }],
    ["paths", { "src/index": 1 }],
    ["one name", { alice: 1 }],
    ["names", { Alice: 1, mary_jones: 2, 李: 3 }],
    ["words, some of them ordinary", { total: 1, quick: 2, fox: 3 }],
    ["names joined to ordinary words", { kim_total: 1, lee_total: 2 }],
  ])("keys that are %s become an index signature", (_, map) => {
    expect(typeOf(map)).toBe("{ [key: string]: number }");
  });

  test("the values of a map keep their fields", () => {
    expect(typeOf({ alice: { age: 1 }, bob: { age: 2, team: "x" } })).toBe(
      "{ [key: string]: { age: number; team?: string } }",
    );
  });

  test("ordinary words are data when the parent says so, or when they keep changing", () => {
    expect(typeOf({ by_status: { open: 1, closed: 2 } })).toBe("{ by_status: { [key: string]: number } }");
    expect(typeOf({ open: 1 }, { closed: 1 }, { draft: 1 })).toBe("{ [key: string]: number }");
  });

  test("names that recur in every row of a pivot table stay hidden", () => {
    expect(typeOf(times(5, (i) => ({ date: `day ${i}`, alice: i, bob: 2 * i })))).toBe(
      "{ date: string; [key: string]: unknown }[]",
    );
  });

  test("unknown words are fields once they recur with mixed types in objects that differ", () => {
    const book = (i) => ({ imprint: `p${i}`, folios: i });
    expect(typeOf(book(1), book(1), book(1))).toBe("{ [key: string]: string | number }");
    expect(typeOf(book(1), book(2), book(3))).toBe("{ imprint: string; folios: number }");
  });

  test("known fields vouch for a compound, and the tool's own words are known", () => {
    expect(typeOf({ name: "x", weight_oz: 1 })).toBe("{ name: string; weight_oz: number }");
    expect(schemaOf([{ folios: 1 }], { description: "Counts folios" }).required).toEqual(["folios"]);
  });
});

describe("text", () => {
  const layoutOf = (...texts) => schemaOf(texts).description;
  const commit = (hash, message) =>
    `Commit: ${hash}\nAuthor: Kim Lee\nDate: 2026-01-02 03:04:05+00:00\nMessage: ${message}\n\n`;

  test("a log shows its labels once, and no more of free text than that it is text", () => {
    const log = `Commit history:\n${commit("ab12cd34ef", "fix(core): one")}${commit("ab12cd34e0", "two")}`;
    expect(layoutOf(log)).toBe(
      String.raw`text, not JSON, such as "Commit history:\nCommit: <hex>\nAuthor: <text>\nDate: 9999-99-99 99:99:99+99:99\nMessage: <text>\n\n…"`,
    );
  });

  test("a Python list is called that, however long it is", () => {
    const rows = times(5000, (i) => `{'id': ${i}, 'name': 'a, b: {c}', 'alice': None}`);
    const row = "{'id': <number>, 'name': '<text>', '<text>': None}";
    expect(layoutOf(`[${rows.slice(0, 2).join(", ")}]`)).toBe(
      `text in Python's notation, not JSON, such as "[${row}, …]". A string has " around it if it holds a ', and may have backslash escapes`,
    );
    expect(layoutOf(`[${rows.join(", ")}]`)).toContain(`"[${row}, …"`);
  });

  test("each kind of row is shown once", () => {
    expect(layoutOf("[{'id': 1}, {'id': None}, {'id': 2}]")).toContain(
      `"[{'id': <number>}, {'id': None}, …]"`,
    );
  });

  test("the headings of a status are kept", () => {
    expect(layoutOf("Changes to be committed:\n\ta.txt\nUntracked files:\n\tb.txt")).toContain(
      String.raw`"Changes to be committed:\n\t<text>\nUntracked files:\n…"`,
    );
  });

  test("a diff shows nothing of the file, and a long date is one placeholder", () => {
    expect(layoutOf("--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n password: a\n+key=(b)")).toContain(
      String.raw`"--- <text>\n+++ <text>\n@@ …"`,
    );
    expect(layoutOf("created: Wed Dec 30 2026 07:55:00 GMT+0000 (UTC)")).toContain('"created: <date>"');
  });

  test("a declared text field has a layout only if the tool lists things", () => {
    const outputSchema = {
      type: "object",
      properties: { content: { type: "string" } },
      required: ["content"],
    };
    const result = sampleOf({ content: `[FILE] ${"kim".repeat(20)}.txt\n[DIR] lee` });
    const signatureOf = (name) => {
      const tool = { ...TOOL, name, outputSchema };
      return toolSignature({ ...tool, observedSchema: schemaOf([result], tool) }, 1000).text;
    };
    expect(signatureOf("list_directory")).toContain(
      String.raw`Promise</** observed: content is text such as "[FILE] <text>\n[DIR] <text>" */ { content: string }>`,
    );
    for (const name of ["read_text_file", "read_multiple_files", "edit_file", "search_code"])
      expect(signatureOf(name)).toContain("Promise<{ content: string }>");
  });

  test("a speaker's name is no label, and a sentence has no layout", () => {
    expect(layoutOf("alice: hello there")).toContain('"<text>: <text>"');
    expect(layoutOf("It was noted")).toBe("text, not JSON");
  });

  test("a message beside JSON is a variant", () => {
    expect(typeOf({ id: 1 }, "Nothing found")).toBe(
      "/** observed: text, not JSON */ { id: number } | string",
    );
  });
});

describe("a tool that hands on what it reads", () => {
  const ANY = { description: expect.stringContaining("depends on what is read") };

  test.each([
    { name: "read_file" },
    { name: "getFileContents" },
    { name: "fetch" },
    { name: "peek", description: "Returns the contents of a file." },
  ])("is known by its definition: %j", (tool) => {
    expect(schemaOf([{ name: "x", version: 1 }], tool)).toEqual(ANY);
  });

  test.each([{ name: "get_file_info" }, { name: "save", description: "Replaces the contents of a file." }])(
    "is not confused with %j",
    (tool) => expect(schemaOf([{ size: 1 }], tool).required).toEqual(["size"]),
  );

  test("is known by giving JSON one day and prose the next", () => {
    expect(schemaOf([{ name: "x" }, "Title: a\nand more"])).toEqual(ANY);
  });
});

describe("bounds", () => {
  test("a large result gives a small sample that teaches the same", () => {
    const rows = times(50_000, (i) => ({ id: i, body: "x".repeat(100), ...(i > 40_000 && { done: true }) }));
    const result = { rows, page: { next: "x" } };
    expect(JSON.stringify(sampleOf(result)).length).toBeLessThan(30_000);
    expect(typeOf(sampleOf(result))).toBe(
      "{ rows: { id: number; body: string; done?: boolean }[]; page: { next: string } }",
    );
  });

  test("depth and width are cut", () => {
    const deep = times(5000, () => 0).reduce((child) => ({ child }), 1);
    expect(typeOf(deep)).toBe(`${"{ child: ".repeat(8)}unknown${" }".repeat(8)}`);
    expect(typeOf(Object.fromEntries(times(5000, (i) => [`k${i}`, i])))).toBe("{ [key: string]: number }");
  });

  test("a shape stops growing, however many different results it is given", () => {
    const word = (i) => i.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
    const map = (from, make) => Object.fromEntries(times(20, (i) => [word(from + i), make(i)]));
    const results = times(60, (n) => map(n, (i) => map(100 * n + i, () => 1)));
    expect(JSON.stringify(shapeOf(results)).split('"key"').length).toBeLessThan(3000);
  });
});

test("a signature marks an observed type, and a declared one wins", () => {
  const tool = { ...TOOL, observedSchema: schemaOf([{ id: 1 }]) };
  expect(toolSignature(tool, 1000).text).toContain("Promise</** observed */ { id: number }>");
  expect(toolSignature({ ...tool, outputSchema: { type: "string" } }, 1000).text).toContain(
    "Promise<string>",
  );
});

test("an observed type is shortened before the input is", () => {
  const inputSchema = { properties: { id: { type: "number", description: "Which order" } } };
  const address = { street: "x", city: "x", zip: "x", country: "x", region: "x", phone: "x" };
  const tool = { ...TOOL, inputSchema, observedSchema: schemaOf([{ billing: address, shipping: address }]) };
  expect(toolSignature(tool, 200)).toEqual({
    shortened: true,
    text: expect.stringMatching(/Which order.*billing: Record<string, unknown>/),
  });
});

test("no canary in a value, a data key or a text reaches a type", () => {
  const word = fc.stringMatching(/^[a-z]{0,5}$/).map((end) => `zqx${end}`);
  const spelt = (...forms) =>
    fc.tuple(word, fc.constantFrom(...forms)).map(([canary, form]) => form.replaceAll("%", canary));
  const dataKey = spelt(
    "%",
    "A%",
    "% %",
    "%_%",
    "%@example.org",
    "/srv/%",
    "%-7731",
    "2077-%",
    "total_%",
    "%Id",
  );
  const scalar = fc.oneof(word, fc.constantFrom(7731, 77.31, true, null));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, scalar, tie("list"), tie("record"), tie("map")),
    list: fc.array(tie("value"), { maxLength: 4 }),
    record: fc.record({ id: tie("value"), name: tie("value"), items: tie("value") }, { requiredKeys: [] }),
    map: fc.dictionary(dataKey, tie("value"), { maxKeys: 4 }),
  }));
  const piece = fc.oneof(
    spelt("%", "%:", "%=", "'%'", "'%':", '"%": ', "[%]", "[ZQX]", "Author: %", "%.%/%", "é%"),
    fc.constantFrom("7731", "2077-01-02", "ab7731cdef", "\n", " ", ", ", "{", "}", "'", "\\", "\t", "*/"),
  );
  const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  const results = fc.oneof(fc.array(value, { minLength: 1, maxLength: 5 }), fc.array(text, { minLength: 1 }));
  fc.assert(
    fc.property(results, (seen) => {
      expect(JSON.stringify(schemaOf(seen))).not.toMatch(/zqx|77/i);
    }),
    { seed: 17, numRuns: 1000 },
  );
});
