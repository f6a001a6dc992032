import { expect, test } from "vitest";
import { normalizeInput } from "./normalize-input.ts";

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
  expect(normalizeInput(given)).toEqual(meant);
});

test.each([
  [{ action: "abort" }, { action: "command", command: { type: "abort" } }],
  [{ action: "command", command: "pause" }, { command: { type: "pause" } }],
  [{ action: "answer", answer: "Paris" }, { answer: { action: "answer", value: "Paris" } }],
  [{ action: "fork", answer: false }, { answer: { action: "answer", value: false } }],
  [
    { action: "answer", answer: { city: "Paris" } },
    { answer: { action: "answer", value: { city: "Paris" } } },
  ],
  [{ action: "answer", answer: { value: "Paris" } }, {}],
  [{ action: "answer", answer: "reject" }, {}],
  [{ action: "wait", answer: "Paris" }, {}],
])("the shorthand %j is spelt out only if it can mean one thing", (given, changed) => {
  expect(normalizeInput(given)).toEqual({ ...given, ...changed });
});
