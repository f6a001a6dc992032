import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseJson } from "@reprise/util/json";
import { SchemaChecker } from "./schema-checker.ts";

const checker = new SchemaChecker({ subject: "value", checksFormats: false });

describe("a sound schema", () => {
  it.each([
    [
      { properties: { list: { items: { type: "integer" } } } },
      { list: [1, "2"] },
      "value.list[1] must be integer",
    ],
    [{ enum: ["a", "b"] }, "c", 'value must be one of ["a","b"]'],
    [{ const: 1 }, 2, "value must be 1"],
    [{ required: ["constructor"] }, {}, "value.constructor is missing"],
    [{ prefixItems: [{ type: "string" }] }, [1], "value[0] must be string"],
    [{ items: [{ type: "string" }] }, [1], "value[0] must be string"],
    [
      {
        $schema: "http://json-schema.org/draft-07/schema#",
        $ref: "#/definitions/a~1b",
        definitions: { "a/b": { type: "null" } },
      },
      1,
      "value must be null",
    ],
    [
      { type: "object", properties: { next: { $ref: "#" } } },
      { next: { next: 1 } },
      "value.next.next must be object",
    ],
    [{ pattern: "^[a\\_]+$" }, "b", 'value must match pattern "^[a\\_]+$"'],
    [{ $async: true, type: "string" }, 1, "value must be string"],
    [
      { items: { type: "null" } },
      [1, 1, 1, 1, 1, 1, 1],
      expect.stringMatching(/value\[4\] must be null; and 2 more$/),
    ],
  ])("%j refuses %j", (schema, value, problems) => {
    expect(checker.check(schema, value)).toEqual({ kind: "invalid", problems });
  });

  it("can leave formats alone, and is not fooled by binary fractions", () => {
    expect(checker.check({ type: "string", format: "uri" }, "not a uri").kind).toBe("valid");
    expect(checker.check({ multipleOf: 0.01 }, 19.99).kind).toBe("valid");
  });

  it("takes a 64-bit integer for an integer, in the value and in the schema", () => {
    const schema = parseJson(
      `{ "items": { "type": "integer", "maximum": 9223372036854775807 }, "uniqueItems": true }`,
    );
    expect(checker.check(schema, parseJson("[1152921504606847123, 1152921504606847124]")).kind).toBe("valid");
    expect(checker.check(schema, parseJson("[1152921504606847123, 1152921504606847123]")).kind).toBe(
      "invalid",
    );
    expect(checker.check(schema, parseJson("[99999999999999999999]")).kind).toBe("invalid");
  });

  it("does not see another schema with its id", () => {
    expect(checker.check({ $id: "urn:test:same", type: "string" }, 1).kind).toBe("invalid");
    expect(checker.check({ $id: "urn:test:same", type: "number" }, "a").problems).toBe(
      "value must be number",
    );
  });
});

describe("a broken or hostile schema never passes silently, and takes bounded time", () => {
  const doubling = Object.fromEntries(
    Array.from({ length: 60 }, (_, n) => [
      n,
      n === 59 ? {} : { type: "string", allOf: [{ $ref: `#/$defs/${n + 1}` }, { $ref: `#/$defs/${n + 1}` }] },
    ]),
  );
  it.each([
    ["a pattern that backtracks", { pattern: "^(a+)+$" }],
    ["references that double", { $ref: "#/$defs/0", $defs: doubling }],
    ["a reference to itself", { allOf: [{ $ref: "#" }] }],
  ])("%s", (_fault, schema) => {
    expect(checker.check(schema, `${"a".repeat(80)}!`)).toEqual({
      kind: "unchecked",
      reason: expect.stringMatching(/\w/),
    });
    expect(checker.check({ pattern: "^b" }, "a").kind).toBe("invalid");
  });

  it.each([
    ["a remote reference", { $ref: "https://schemas.invalid/a.json" }],
    ["an unknown type", { type: "text" }],
    ["a pattern that is none", { pattern: "(" }],
    ["null for what is absent", { type: "string", enum: null, required: null }],
  ])("%s leaves the rest of the schema in force", (_fault, odd) => {
    const schema = { type: "object", properties: { odd, count: { type: "integer" } }, required: ["count"] };
    expect([{ odd: "a", count: 1 }, { count: "1" }, {}].map((value) => checker.check(schema, value))).toEqual(
      [
        { kind: "partly_valid", reason: expect.stringMatching(/\w/) },
        { kind: "invalid", problems: "value.count must be integer" },
        { kind: "invalid", problems: "value.count is missing" },
      ],
    );
  });

  it("is never run as code", () => {
    const payload = "1;globalThis.wasRun=1;//\"'`${globalThis.wasRun=1}";
    const keywords =
      "type maximum minLength maxItems multipleOf pattern required enum const format $id $ref $comment $anchor".split(
        " ",
      );
    const schema = fc.dictionary(
      fc.constantFrom(...keywords),
      fc.constantFrom(payload, [payload], { [payload]: payload }),
      { maxKeys: 2 },
    );
    fc.assert(
      fc.property(schema, fc.constantFrom(1, "a", [], { [payload]: 1 }), (inner, value) => {
        checker.check({ ...inner, properties: { [payload]: inner } }, value);
        expect(globalThis).not.toHaveProperty("wasRun");
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
