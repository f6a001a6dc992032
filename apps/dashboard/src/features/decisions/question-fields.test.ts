import { expect, test } from "vitest";
import { parseJson } from "../../ui/controls/parse-json.ts";
import { answerOf, fieldsOf } from "./question-fields.ts";

const answer = (question: object, ...entries: string[][]) =>
  answerOf(fieldsOf(question), (index) => entries[index] ?? []);

test.each([
  ["text", {}, ["12"], "12"],
  ["a choice of any type", { choices: ["a", { b: null }] }, ["1"], { b: null }],
  ["a confirmation", { schema: { type: "boolean" } }, ["1"], false],
  ["a number", { schema: { type: "number" } }, ["0"], 0],
  ["a titled constant", { schema: { oneOf: [{ const: 7, title: "Seven" }] } }, ["0"], 7],
  [
    "several choices",
    { schema: { type: "array", items: { enum: ["a", "b", "c"] } } },
    ["0", "2"],
    ["a", "c"],
  ],
  ["JSON, for what has no control", { schema: { type: "array" } }, ["[1, [2]]"], [1, [2]]],
])("the answer can be %s", (_what, question, entries, value) => {
  expect(answer(question, entries)).toEqual(value);
});

test("an object has a field for each property, and leaves out the optional ones that are blank", () => {
  const properties = {
    name: { type: "string", title: "Name" },
    age: { type: "integer" },
    ok: { type: "boolean" },
  };
  const question = { schema: { type: "object", properties, required: ["name"] } };
  expect(fieldsOf(question).map(({ label, kind }) => `${label} ${kind}`)).toEqual([
    "Name text",
    "age number",
    "ok one",
  ]);
  expect(answer(question, ["Ana"], [""], ["1"])).toEqual({ name: "Ana", ok: false });
  expect(() => answer(question, [""])).toThrow("Name: this is needed.");
});

test("a malformed schema still gives a form", () => {
  expect(
    fieldsOf({ schema: { properties: { a: null, b: { enum: 3, title: {} } }, required: 1 } }),
  ).toMatchObject([
    { label: "a", kind: "json" },
    { label: "b", kind: "json" },
  ]);
});

test("JSON whose numbers would change on the way is refused", () => {
  expect(parseJson('[1.50, 1e3, 9007199254740992, "9007199254740993"]', "It")).toEqual([
    1.5,
    1000,
    2 ** 53,
    "9007199254740993",
  ]);
  expect(JSON.stringify(parseJson('{ "id": 9007199254740993 }', "It"))).toBe('{"id":9007199254740993}');
  expect(() => parseJson("1e999", "It")).toThrow("cannot be sent exactly");
  expect(() => parseJson("{", "It")).toThrow("It: this is not JSON.");
});
