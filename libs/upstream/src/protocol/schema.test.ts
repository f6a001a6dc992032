import { expect, it } from "vitest";
import { normalizeSchema } from "./schema.ts";

it("leaves a well-formed schema as it is", () => {
  const schema = {
    type: "object",
    properties: {
      required: { type: ["string", "null"], default: null, enum: ["a", null], "x-note": null },
      properties: { const: { required: null, properties: [] }, examples: [[]] },
      pair: { items: [{ type: "string" }, true], additionalItems: false },
    },
    required: [],
  };

  expect(normalizeSchema(schema)).toEqual(schema);
});

it.each([
  [{ type: "object", properties: null, required: null, description: null }, { type: "object" }],
  [
    { properties: { any: [], list: { items: [] } }, $defs: [], additionalProperties: [] },
    { properties: { any: {}, list: { items: {} } }, $defs: {}, additionalProperties: {} },
  ],
  [
    { required: { 0: "a", 2: "b" }, anyOf: [{ type: "", enum: null }], oneOf: [] },
    { required: ["a", "b"], anyOf: [{}] },
  ],
  [
    { properties: { a: { required: true }, b: { required: false } } },
    { properties: { a: {}, b: {} }, required: ["a"] },
  ],
])("reads %j as it was meant", (given, meant) => {
  expect(normalizeSchema(given)).toEqual(meant);
});
