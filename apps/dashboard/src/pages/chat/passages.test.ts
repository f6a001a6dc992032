import { expect, test } from "vitest";
import { passagesOf } from "./passages.ts";

test("fenced code is set apart, and an unclosed fence stays as it was written", () => {
  expect(passagesOf("Try:\n```ts\n  a();\n```\n\nOr ```b```\n```\nc")).toEqual([
    { kind: "prose", text: "Try:" },
    { kind: "code", text: "  a();\n" },
    { kind: "prose", text: "Or ```b```\n```\nc" },
  ]);
});
