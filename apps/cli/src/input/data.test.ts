import { expect, test } from "vitest";
import { sanitizedJson } from "../terminal/text.ts";
import { valueOf } from "./answers.ts";
import { objectsOf, parseDataFile, parseJson } from "./data.ts";

const TEXT = '{"id":12345678901234567890,"more":[-9007199254740993,7,0.5,"1",null]}';

test.each([
  ["--args", () => parseJson(TEXT, "--args")],
  ["a JSON file", () => parseDataFile(`// mine\n${TEXT}`, "a.json")],
  [
    "a YAML file",
    () => parseDataFile('id: 12345678901234567890\nmore: [-9007199254740993, 7, .5, "1", ~]', "a.yaml"),
  ],
  ["an answer", () => valueOf(TEXT, { schema: { type: "object" } })],
])("a long integer in %s keeps its digits, also in print", (_where, read) => {
  expect(sanitizedJson(read()).replace(/\s/g, "")).toBe(TEXT);
});

test("a long integer is no object", () => {
  expect(() => objectsOf(parseJson("12345678901234567890", "--args"), "--args")).toThrow("must be an object");
});

test.each([
  ["n: .inf", '"n" is too large'],
  ["n: .nan", '"n" is not a number'],
  ['{"n": 1e999}', '"n" is too large'],
])("%s does not become null", (text, message) => {
  expect(() => parseDataFile(text, "a")).toThrow(message);
});
