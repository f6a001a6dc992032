import { expect, test } from "vitest";
import { Lines, originalOffset, Rewriter } from "./index.ts";

test("wraps nest by their spans, whatever the order in which they were made", () => {
  const out = new Rewriter("a + b + c");
  out.wrap([0, 9], "<", ">");
  out.wrap([8, 9], "[", "]");
  out.wrap([0, 5], "(", ")");
  out.wrap([0, 5], "{", "}");
  out.insert(0, "!");
  expect(out.finish().text).toBe("!<{(a + b)} + [c]>");
});

test("a replacement takes the edits inside it along, and offsets still lead back", () => {
  const out = new Rewriter("let a: number = 1;");
  out.insert(8, "lost");
  out.replace([5, 13], "");
  const { text, copied } = out.finish();
  expect([text, originalOffset(copied, text.indexOf("1"))]).toEqual(["let a = 1;", 16]);
});

test("lines end as they do in JavaScript, and a byte order mark takes no column", () => {
  const text = "\ufeffa\r\nb\rc\u2028 d";
  const lines = new Lines(text);
  const positions = [..."abcd"].map((letter) => lines.positionAt(text.indexOf(letter)));
  expect(positions.map(({ line, column }) => `${line}:${column}`)).toEqual(["1:1", "2:1", "3:1", "4:2"]);
  expect(positions.map((position) => text[lines.offsetAt(position)]).join("")).toBe("abcd");
});
