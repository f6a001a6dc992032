import type { JsonObject } from "@reprise/util/json";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { parametersOf } from "./parameters.ts";

const TEXT = { type: "string" };
const LIST = { type: "array", items: {} };
const object = (properties: object, ...required: string[]) => ({
  type: "object",
  properties,
  ...(required.length > 0 && { required }),
});

test.each<[string, object, object]>([
  [
    "an ordinary schema stays",
    object({ a: { ...TEXT, enum: ["x"] } }, "a"),
    object({ a: { ...TEXT, enum: ["x"] } }, "a"),
  ],
  [
    "alternatives at the root become one object",
    {
      oneOf: [
        object({ kind: { const: "card" }, number: TEXT }, "kind", "number"),
        object({ kind: { const: "iban" }, iban: TEXT }, "kind", "iban"),
        { type: "null" },
      ],
    },
    {
      ...object(
        { kind: { anyOf: [{ const: "card" }, { const: "iban" }] }, number: TEXT, iban: TEXT },
        "kind",
      ),
      description: 'Give one of these sets of arguments: (kind="card", number) or (kind="iban", iban).',
    },
  ],
  [
    "alternatives that only require",
    { ...object({ id: TEXT, name: TEXT }), anyOf: [{ required: ["id"] }, { required: ["name"] }], not: {} },
    {
      ...object({ id: TEXT, name: TEXT }),
      description: "Give one of these sets of arguments: (id) or (name).",
    },
  ],
  [
    "allOf and references are merged",
    {
      $ref: "#/$defs/a~1b",
      $defs: { "a/b": { allOf: [object({ a: TEXT }, "a"), object({ b: TEXT }, "b")] } },
    },
    object({ a: TEXT, b: TEXT }, "a", "b"),
  ],
  [
    "no argument of a second choice or of a condition is lost",
    {
      allOf: [
        { oneOf: [object({ a: TEXT })] },
        { oneOf: [object({ b: TEXT })] },
        { if: {}, else: object({ c: TEXT }, "c") },
      ],
    },
    object({ a: {}, b: TEXT, c: {} }),
  ],
  [
    "every array has items, at any depth",
    object({
      plain: { type: "array" },
      nested: { type: "array", items: { oneOf: [{ type: ["array", "null"] }] } },
      map: { type: "object", additionalProperties: { type: "array", items: true } },
      pair: { type: "array", items: [TEXT, { type: "number" }] },
      default: { default: { type: "array" } },
    }),
    object({
      plain: LIST,
      nested: { type: "array", items: { anyOf: [{ type: ["array", "null"], items: {} }] } },
      map: { type: "object", additionalProperties: LIST },
      pair: { type: "array", items: { anyOf: [TEXT, { type: "number" }] } },
      default: { default: { type: "array" } },
    }),
  ],
  [
    "a reference that loops, dangles or leads away allows anything",
    object({ next: { $ref: "#" }, lost: { $ref: "#/no" }, far: { $ref: "https://example.com/s" } }),
    object({ next: {}, lost: {}, far: {} }),
  ],
  [
    "keywords of older drafts and of lax encoders go",
    {
      ...object({
        a: { type: "any", required: true, exclusiveMinimum: true, description: null, properties: [] },
      }),
      required: null,
    },
    object({ a: {} }),
  ],
  [
    "a name that Anthropic refuses is described",
    object({ $filter: TEXT, top: TEXT }, "$filter"),
    {
      ...object({ top: TEXT }),
      description: 'Also needs "$filter": {"type":"string"}.',
      additionalProperties: true,
    },
  ],
  [
    "a large schema keeps the types of its alternatives' arguments",
    { anyOf: [object({ a: { ...TEXT, description: "d".repeat(3000) } }), object({ b: { type: "array" } })] },
    object({ a: TEXT, b: LIST }),
  ],
])("%s", (_name, schema, offered) => {
  const parameters = parametersOf(schema as JsonObject);
  expect(parameters).toEqual(offered);
  expect(new Ajv2020().validateSchema(parameters)).toBe(true);
});

test("references that multiply are written out only so far", () => {
  const level = (index: number) =>
    object(Object.fromEntries([..."abcdefgh"].map((name) => [name, { $ref: `#/$defs/${index + 1}` }])));
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [index, level(index)]));
  expect(Object.keys(parametersOf({ ...level(0), $defs } as JsonObject).properties!)).toEqual([
    ..."abcdefgh",
  ]);
});
