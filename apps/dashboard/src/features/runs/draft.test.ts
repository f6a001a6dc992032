import { expect, test } from "vitest";
import { member } from "../../pages/playground/completions.ts";
import { argumentsOf, programOf } from "./draft.ts";

test("text is a task list only if it opens like one", () => {
  expect(programOf(' [ { "id": "a", "code": "return 1" } ]')).toEqual({
    tasks: [{ id: "a", code: "return 1" }],
  });
  expect(programOf("[{ a: 1 }].map(console.log)")).toEqual({ code: "[{ a: 1 }].map(console.log)" });
  expect(() => programOf('[{ "id": ')).toThrow("The task list: this is not JSON");
});

test("arguments are JSON or nothing, and no id in them is ever rounded", () => {
  expect([argumentsOf(" "), argumentsOf('{"n":[1e21,-3,0.5]}')]).toEqual([undefined, { n: [1e21, -3, 0.5] }]);
  expect(() => argumentsOf("{ id: 1 }")).toThrow("The arguments: this is not JSON");
  expect(JSON.stringify(argumentsOf('{"id":9007199254740993}'))).toBe('{"id":9007199254740993}');
});

test("a tool is spelt with a dot unless that would be invalid, or reach another", () => {
  const tools = ["get-user", "2fa", "a-b", "a_b"].map((name) => ({ name }));
  expect(tools.map(({ name }) => member(name, tools))).toEqual([".get_user", '["2fa"]', '["a-b"]', ".a_b"]);
});
