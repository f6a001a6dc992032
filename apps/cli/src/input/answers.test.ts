import { expect, test } from "vitest";
import { valueOf } from "./answers.ts";

test.each([
  ["007", {}, "007"],
  ["true", { schema: { type: "string" } }, "true"],
  ["Yes", { schema: { type: "boolean" } }, true],
  ["false", { schema: { type: "boolean" } }, false],
  ['{"a": 1}', { schema: { type: "object" } }, { a: 1 }],
  ["red", { schema: { enum: ["red"] } }, "red"],
  ["BLUE", { choices: ["red", "blue"] }, "blue"],
  ["a", { choices: ["A", "a"] }, "a"],
  ["2", { choices: [2, "2"] }, "2"],
  ["20", { choices: [10, 20] }, 20],
  ["green", { choices: ["red"] }, "green"],
])("%j for the question %j is %j", (typed, question, value) => {
  expect(valueOf(typed, question)).toEqual(value);
});
