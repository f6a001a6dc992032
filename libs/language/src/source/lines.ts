import type { Position } from "@reprise/contracts";

/** JavaScript's line ends, which are also the ones by which V8 numbers lines. */
const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

/** The last of `count` ascending values that is at most `target`, or -1. */
export function lastAtMost(count: number, valueAt: (index: number) => number, target: number): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= target) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Converts between offsets and positions, whose lines and columns count from 1. */
export class Lines {
  readonly #starts: readonly number[];

  constructor(text: string) {
    // No editor shows a byte order mark, so it takes no column.
    const first = text.startsWith("\ufeff") ? 1 : 0;
    this.#starts = [first, ...Array.from(text.matchAll(LINE_END), (end) => end.index + end[0].length)];
  }

  positionAt(offset: number): Position {
    const starts = this.#starts;
    const found = lastAtMost(starts.length, (index) => starts[index]!, offset);
    if (found < 0) return { line: 1, column: 1 };
    return { line: found + 1, column: offset - starts[found]! + 1 };
  }

  offsetAt({ line, column }: Position): number {
    return (this.#starts[line - 1] ?? this.#starts.at(-1)!) + column - 1;
  }
}
