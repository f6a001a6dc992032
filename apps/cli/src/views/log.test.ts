import { expect, test } from "vitest";
import { render } from "../terminal/text.ts";
import { type LogRecord, logLines } from "./log.ts";

const err = { type: "Error", message: "No route.", stack: "Error: No route.\n    at dial" };
const shown = (record: LogRecord, showsStacks = false) =>
  logLines(record, showsStacks).map((line) => render(line, false));

test.each([
  [{ level: "info", msg: "Started.", services: ["a", "b"] }, ["Started. (services: a, b)"]],
  [{ level: "warn", msg: "Down.", server: "crm", err }, ["warning: Down. (server: crm)", "  No route."]],
  [{ level: "error", msg: "No route.", err }, ["error: No route."]],
  [{ level: "error", msg: "Failed.", err: "a string" }, ["error: Failed.", "  a string"]],
  [{ level: "warn", msg: "One\ntwo\u001b[2J" }, ["warning: One", "  two\\u001b[2J"]],
])("a person reads %j as a sentence", (record, lines) => {
  expect(shown(record)).toEqual(lines);
});

test("a stack is shown to whoever is debugging", () => {
  expect(shown({ level: "warn", msg: "Down.", err }, true)).toContain("      at dial");
});
