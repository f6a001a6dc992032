import fc from "fast-check";
import { expect, test } from "vitest";
import { bold, clip, sanitizedJson, red, render, table } from "./text.ts";

const SEED = { seed: 1 };
const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."\u001b\u009b\r\n\b\u202e\u{e0041}[m"),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});
const ACTS_ON_TERMINAL = /(?!\t)[\p{Cc}\u202e\u{e0041}]/u;

test("no text can act on the terminal, styled or not", () => {
  const isHarmless = (text: string) => !ACTS_ON_TERMINAL.test(render([text, bold(text)], false));
  fc.assert(fc.property(anyText, isHarmless), SEED);
});

test("harmless JSON parses to the same value", () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const printed = sanitizedJson({ [text]: [text] });
      expect(printed.replaceAll("\n", "")).not.toMatch(ACTS_ON_TERMINAL);
      expect(JSON.parse(printed)).toEqual({ [text]: [text] });
    }),
    SEED,
  );
});

test("only our own styles become escape sequences", () => {
  expect(render(red("\u001b[8mhidden"), true)).toBe("\u001b[31m\\u001b[8mhidden\u001b[39m");
});

test("ordinary text of any language passes as it is", () => {
  expect(render("Grüße, 陈, שלום, 👩‍🔬\tdone", false)).toBe("Grüße, 陈, שלום, 👩‍🔬\tdone");
});

test("clipping gives one line", () => {
  expect(clip("one\n  two three", 8)).toBe("one two…");
});

test("a table aligns by what is seen, and leaves no trailing space", () => {
  const rows = table([
    [bold("a"), "b", ""],
    ["long", "c", "d"],
  ]);
  expect(rows.map((row) => render(row, false))).toEqual(["a     b", "long  c  d"]);
});
