import { expect, test } from "vitest";
import { parseJson } from "./parse-json.ts";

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
