import { describe, expect, test } from "vitest";
import { z } from "zod";
import { type Direction, type Schema, schemaBreaks } from "./schema-breaks.ts";

type Case = [change: string, before: z.ZodType, after: z.ZodType, breaks: string[]];

const { string, number, object, strictObject, literal } = z;
const text = string();
const tagged = (...members: z.ZodObject[]) => z.discriminatedUnion("type", members as [z.ZodObject]);
const abort = object({ type: literal("abort"), reason: text.optional() });
const pause = object({ type: literal("pause") });

function tree(leaf: z.ZodType): z.ZodType {
  const node: z.ZodType = object({ leaf, children: z.array(z.lazy(() => node)) });
  return object({ root: node });
}

const EITHER_WAY: Case[] = [
  ["a new optional field", object({ a: text }), object({ a: text, b: text.optional() }), []],
  ["a new value", z.enum(["a"]), z.enum(["a", "b"]), []],
  ["a new member of a union", tagged(abort), tagged(pause, abort), []],
  ["a union spelt another way", z.enum(["a", "b"]), z.union([literal("b"), literal("a")]), []],
  ["a new description", text, text.describe("A name"), []],
  ["nothing, in a recursive schema", tree(text), tree(text), []],
  ["a field removed", object({ a: text, b: text }), object({ a: text }), ["x.b: is gone"]],
  ["a value removed", z.enum(["a", "b"]), z.enum(["a"]), ['x: "b" is gone']],
  ["a member removed", tagged(abort, pause), tagged(abort), ['x: type "pause" is gone']],
  [
    "a member's field removed",
    tagged(abort, pause),
    tagged(pause, abort.omit({ reason: true })),
    ["x.reason: is gone"],
  ],
  ["a field removed in a list", z.array(object({ a: text })), z.array(object({})), ["x[].a: is gone"]],
  [
    "a field removed in a map",
    z.record(text, object({ a: text })),
    z.record(text, object({})),
    ["x.*.a: is gone"],
  ],
  [
    "a value removed in a tuple",
    z.tuple([z.enum(["a", "b"])]),
    z.tuple([z.enum(["a"])]),
    ['x[0]: "b" is gone'],
  ],
  [
    "a field removed in an intersection",
    object({ a: text }).and(object({ b: text })),
    object({ a: text }),
    ["x.b: is gone"],
  ],
];

const CASES: Record<Direction, Case[]> = {
  input: [
    ...EITHER_WAY,
    ["a field made optional", object({ a: text }), object({ a: text.optional() }), []],
    ["a further type", text, z.union([text, number()]), []],
    ["a wider type", z.int(), number(), []],
    ["any text in place of a list of values", z.enum(["a"]), text, []],
    ["a looser bound", text.min(2).max(5), text.min(1).max(9), []],
    ["a new default", number().optional(), number().default(1), []],
    ["a new required field", object({}), object({ a: text }), ["x.a: is now required"]],
    ["another type", text, number(), ["x: string is gone"]],
    ["a narrower type", number(), z.int(), ["x: number is gone"]],
    ["a type in place of anything", z.unknown(), text, ["x: any value is gone"]],
    ["a list of values in place of any text", text, z.enum(["a"]), ["x: string is gone"]],
    ["a lower maximum", text.max(9), text.max(5), ["x: maxLength was 9 and is 5"]],
    ["a new minimum", number(), number().min(1), ["x: minimum was none and is 1"]],
    ["a new pattern", text, text.regex(/^a/), ['x: pattern was none and is "^a"']],
    ["another default", number().default(1), number().default(2), ["x: default was 1 and is 2"]],
    ["unknown fields refused", object({}), strictObject({}), ["x.*: is gone"]],
    [
      "another type in a recursive schema",
      tree(text),
      tree(number()),
      ["x.root.leaf: string is gone", "x.root.children[].leaf: string is gone"],
    ],
  ],
  output: [
    ...EITHER_WAY,
    ["a new required field", object({}), object({ a: text }), []],
    ["a field that is now always there", object({ a: text.optional() }), object({ a: text }), []],
    ["a narrower type", number(), z.int(), []],
    ["a type in place of anything", z.unknown(), text, []],
    [
      "a field made optional",
      object({ a: text }),
      object({ a: text.optional() }),
      ["x.a: may now be missing"],
    ],
    ["null as well", text, text.nullable(), ["x: may now be null"]],
    ["a wider type", z.int(), number(), ["x: may now be number"]],
    ["another type", text, number(), ["x: string is gone", "x: may now be number"]],
  ],
};

describe.each(["input", "output"] as const)("in an %s", (direction) => {
  const schemaOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: direction }) as Schema;

  test.each(CASES[direction])("%s", (_change, before, after, breaks) => {
    expect(schemaBreaks("x", schemaOf(before), schemaOf(after), direction)).toEqual(breaks);
  });
});
