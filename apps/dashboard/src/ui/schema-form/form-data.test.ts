import { parseJson } from "@reprise/util/json";
import fc from "fast-check";
import { expect, test } from "vitest";
import { asSource, fromFormData, sourceOf, toFormData } from "./form-data.ts";
import { problemsOf } from "./validation.ts";

test("any value survives being held by a form that copies it, as fields or as JSON", () => {
  const values = fc.record({ id: fc.bigInt(), text: fc.string({ unit: "binary" }), rest: fc.json() });
  const survives = fc.property(values, ({ id, text, rest }) => {
    const value = parseJson(`{"ids":[${id}],"text":${JSON.stringify(`${text}\r\n`)},"rest":${rest}}`);
    const held = structuredClone(toFormData(value));
    for (const data of [held, asSource(sourceOf(held))])
      expect(JSON.stringify(fromFormData(data).value)).toBe(JSON.stringify(value));
  });
  fc.assert(survives, { seed: 1 });
});

test("a blank field is left out, and one that cannot be read is named", () => {
  expect(fromFormData({ blank: asSource(" "), list: [{ size: asSource("1x") }] })).toEqual({
    value: { list: [{}] },
    problems: [{ path: ["list", 0, "size"], message: expect.stringContaining("not JSON") }],
  });
});

test("only what is sure to be wrong is a problem, and no pattern is run", () => {
  const properties = {
    "a/b": { type: "object", required: ["c"] },
    size: { type: "integer", maximum: 3 },
    name: { type: "string", pattern: "^(a+)+$", format: "email" },
  };
  expect(problemsOf({ properties }, { "a/b": {}, size: 4, name: `${"a".repeat(99)}!` })).toEqual([
    { path: ["a/b", "c"], message: "This is needed." },
    { path: ["size"], message: "4 is greater than 3." },
  ]);
  expect(problemsOf({ $ref: "#/nowhere" }, 1)).toEqual([]);
});
