import { expect, test } from "vitest";
import { changeFrom } from "./result-diff.ts";

const diff = (before, after) => changeFrom({ kind: "value", value: before }, { kind: "value", value: after });
const lines = (count, word = "line") => Array.from({ length: count }, (_, n) => `${word} ${n}`);

test("text is compared line by line, and data field by field", () => {
  expect(diff({ content: "a\nb" }, { content: "a\nmine\nb" })).toBe(" content:\n a\n+mine\n b");
  expect(diff({ b: [{ n: 1 }], a: "1" }, { a: 1, b: [{ n: 1 }] })).toBe('-a: "1"\n+a: 1\n b[].n: 1');
});

test("a change at the end of a long text, or of one long line, is shown", () => {
  for (const separator of ["\n", ", "]) {
    const text = lines(5000).join(separator);
    const shown = diff(text, `${text}${separator}mine`);
    expect([shown.endsWith("mine"), shown.length < 100]).toEqual([true, true]);
  }
});

test("a diff that is cut says so", () => {
  expect(diff("", lines(1, "x".repeat(5000)).join())).toMatch(/… \(\d+ more characters\)$/);
});
