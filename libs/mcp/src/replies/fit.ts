import type { CallToolResult } from "@modelcontextprotocol/server";
import { shorten } from "@reprise/run";
import type { Json } from "@reprise/util/json";

const SHOWN_CHARS_MIN = 16;

export const sizeOf = (value: unknown): number => JSON.stringify(value).length;

/** Never splits a character in two. */
export function startOf(text: string, charsMax: number): string {
  const splitsPair = (text.codePointAt(charsMax - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? charsMax - 1 : charsMax);
}

/** The longest start of a text that takes at most `charsMax` characters once it is escaped as JSON. */
export function fittingStart(text: string, charsMax: number): string {
  let start = startOf(text, charsMax);
  while (start !== "" && sizeOf(start) > charsMax) {
    start = startOf(start, Math.floor((start.length * charsMax) / sizeOf(start)));
  }
  return start;
}

/** A shortened value that is sure to fit, whatever escaping and the marks of its cuts add. */
export function fittingPreview(value: Json, charsMax: number): Json {
  for (let chars = charsMax; chars >= SHOWN_CHARS_MIN; chars = Math.floor(chars * 0.7)) {
    const shown = shorten(value, chars);
    if (sizeOf(shown) <= charsMax) return shown;
  }
  return "…";
}

export function jsonReply(value: object): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}
