// Source-map libraries decode a whole map, which for a large program would use up its memory just to report an
// error. This finds one position in one pass, and keeps nothing.
import type { Position } from "@reprise/contracts";
import { indexOf } from "../core/intrinsics.ts";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const CONTINUES = 32;

/** The source of the last segment that starts at or before `wanted`, on its line. */
export function originalPosition(mappings: string, wanted: Position): Position | undefined {
  let found: Position | undefined;
  const generated = { line: 1, column: 1 };
  const original = { line: 1, column: 1 };
  let field = 0;
  let bits = 0;
  let shift = 0;
  for (let at = 0; at <= mappings.length && generated.line <= wanted.line; at++) {
    const character = at < mappings.length ? mappings[at]! : ";";
    if (character === "," || character === ";") {
      if (field > 0 && generated.line === wanted.line) {
        if (generated.column > wanted.column) break;
        found = field >= 4 ? { line: original.line, column: original.column } : undefined;
      }
      field = 0;
      if (character === ";") {
        generated.line += 1;
        generated.column = 1;
      }
      continue;
    }
    const digit = indexOf(DIGITS, character);
    bits |= (digit & ~CONTINUES) << shift;
    shift += 5;
    if (digit & CONTINUES) continue;
    const change = bits & 1 ? -(bits >>> 1) : bits >>> 1;
    if (field === 0) generated.column += change;
    else if (field === 2) original.line += change;
    else if (field === 3) original.column += change;
    field += 1;
    bits = shift = 0;
  }
  return found;
}
