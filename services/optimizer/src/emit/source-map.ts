import { encode, type SourceMapSegment } from "@jridgewell/sourcemap-codec";
import type { CopiedSpan } from "@reprise/contracts";
import { Lines, originalOffset, type Rewritten } from "@reprise/language/source";

const TOKEN = /[\w$]+|\S/g;
/** A longer script is mapped by stretches of a line, so its lines are exact and its columns near. */
const EXACT_CHARS_MAX = 128 * 1024;
const STRETCH = /\S.{0,63}/g;

/** Maps each token of emitted code, through the script that it was made from, to the text as submitted. */
export function mappingsOf(
  emitted: Rewritten,
  scriptSpans: readonly CopiedSpan[],
  submitted: string,
): string {
  if (scriptSpans.length === 0) return "";
  const [emittedLines, submittedLines] = [new Lines(emitted.text), new Lines(submitted)];
  const unit = emitted.text.length > EXACT_CHARS_MAX ? STRETCH : TOKEN;
  const lines: SourceMapSegment[][] = [];
  for (const [at, from, length] of emitted.copied) {
    const tokens = Array.from(emitted.text.slice(at, at + length).matchAll(unit), ({ index }) => index);
    // Added code that follows maps to the place where it was added.
    for (const offset of [...tokens, length]) {
      const here = emittedLines.positionAt(at + offset);
      const there = submittedLines.positionAt(originalOffset(scriptSpans, from + offset));
      while (lines.length < here.line) lines.push([]);
      const line = lines[here.line - 1]!;
      if (line.at(-1)?.[0] === here.column - 1) line.pop();
      line.push([here.column - 1, 0, there.line - 1, there.column - 1]);
    }
  }
  return encode(lines);
}
