import { expect, test } from "vitest";
import { tidyInput } from "./tidy-input.ts";

test.each([
  [
    { code: "[1]", args: '{"a": 1}', options: ' {"mode": "guided"}' },
    { code: "[1]", args: { a: 1 }, options: { mode: "guided" } },
  ],
  [{ code: "1", capability: "", tasks: [], intent: null, idempotencyKey: "", options: {} }, { code: "1" }],
  [
    { code: "", capability: "total", args: [] },
    { capability: "total", args: [] },
  ],
  [
    { code: "", intent: "total", args: "{ broken" },
    { code: "", intent: "total", args: "{ broken" },
  ],
  [{ action: "state", path: "", offset: 0, answer: {} }, { action: "state" }],
  [
    { action: "page", path: "" },
    { action: "page", path: "" },
  ],
])("%j means %j", (given, meant) => {
  expect(tidyInput(given)).toEqual(meant);
});
