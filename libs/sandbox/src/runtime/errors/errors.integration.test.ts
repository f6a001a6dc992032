import { expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";

const { start, turnOf } = drive();

test.each([
  [
    `const a = [];\n  a[9].name;`,
    {
      name: "TypeError",
      message: "Cannot read properties of undefined (reading 'name')",
      line: 2,
      column: 8,
    },
  ],
  [`await null;\nthrow new RangeError("far");`, { name: "RangeError", message: "far", line: 2, column: 7 }],
  [`\nnew URL("nope");`, { name: "TypeError", message: "Invalid URL", line: 2, column: 1 }],
  [`\nthrow hooks.thrown("text");`, { name: "Error", message: "text", line: 2, column: 13 }],
  [`throw hooks.thrown({ code: 7 });`, { name: "Error", message: '{"code":7}', line: 1, column: 13 }],
  [`throw hooks.thrown(undefined);`, { name: "Error", message: "undefined", line: 1, column: 13 }],
  [`throw { name: "Own", message: "m", details: [1] };`, { name: "Own", message: "m", details: [1] }],
  [
    `throw new Proxy({}, { get() { throw 1; }, getOwnPropertyDescriptor() { throw 1; } });`,
    { name: "Error", message: "A value was thrown that has no text." },
  ],
  [
    `const e = new Error("first");\ntry { throw e; } catch { throw hooks.thrown(e); }`,
    { name: "Error", message: "first", line: 1, column: 11 },
  ],
  [
    `const f = (n) => f(n + 1) + 1;\nf(0);`,
    { name: "RangeError", message: "Maximum call stack size exceeded", line: 1, column: expect.any(Number) },
  ],
  [
    `return [Promise.resolve()];`,
    {
      name: "TypeError",
      message: "result[0] is a promise. Use await, or await Promise.all(...) for several.",
    },
  ],
  [`let a; let a;`, { name: "SyntaxError", message: "Identifier 'a' has already been declared" }],
])("%j fails with its name, message and place", async (body, error) => {
  expect((await turnOf(body)).outcome).toEqual({ kind: "error", error });
});

test("a tool's error points at its call, not at the await, and keeps its details", async () => {
  const { fail } = await start(`\nconst pending = mcp.s.t();\nawait pending;`);
  const error = { name: "ToolError", message: "no", details: { code: 4 } };
  expect((await fail("1", error)).outcome).toEqual({
    kind: "error",
    error: { ...error, line: 2, column: 23 },
  });
});

test.each(["ToolError", "PermissionError", "TypeError"])("a %s can be caught as such", async (name) => {
  const { fail } = await start(
    `try { await mcp.s.t(); } catch (e) { return [e instanceof ${name}, e instanceof Error, String(e)]; }`,
  );
  expect((await fail("1", { name })).outcome).toEqual(value([true, true, `${name}: no`]));
});

test("an exception in a timer's callback is fatal", async () => {
  const { give } = await start(`setTimeout(() => {\nthrow new Error("late"); });\nawait mcp.s.t();`);
  expect((await give({ kind: "fire", id: "1" })).fatal).toEqual({
    name: "Error",
    message: "late",
    line: 2,
    column: 7,
  });
  await expect(give({ kind: "settle", id: "2", outcome: value(1) })).rejects.toThrow("closed");
});
