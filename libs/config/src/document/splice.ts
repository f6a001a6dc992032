export type Range = readonly [start: number, end: number];

/** Removes ranges that do not overlap, and each line that this leaves blank. */
export function withoutRanges(text: string, ranges: readonly Range[]): string {
  return ranges
    .toSorted(([a], [b]) => b - a)
    .reduce((current, [start, end]) => {
      const [before, after] = [current.slice(0, start), current.slice(end).replace(/^[ \t]+/, "")];
      const lineStart = before.lastIndexOf("\n") + 1;
      const isBlank = before.slice(lineStart).trim() === "" && after.startsWith("\n");
      if (isBlank) return before.slice(0, lineStart) + after.slice(1);
      return before + (before.slice(lineStart).trim() === "" ? after : current.slice(end));
    }, text);
}
