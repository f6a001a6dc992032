import fc from "fast-check";
import { expect, test } from "vitest";
import { revealHidden } from "./reveal-hidden.ts";

test("hidden characters are spelt out, and JSON means what it did", () => {
  expect(revealHidden("a\u202eb\u{e0041}é")).toBe("a\\u202eb\\udb40\\udc41é");
  const text = fc.string({ unit: fc.constantFrom("\\", '"', "u", "\u200b", "\u2028", "\u{e0041}", "陈") });
  fc.assert(
    fc.property(text, (it) => JSON.parse(revealHidden(JSON.stringify(it))) === it),
    { seed: 1 },
  );
});
