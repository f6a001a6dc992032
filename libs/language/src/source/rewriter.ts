import type { CopiedSpan } from "@reprise/contracts";
import { lastAtMost } from "./lines.ts";

export type Span = readonly [start: number, end: number];

export interface Rewritten {
  readonly text: string;
  /** The parts of `text` that are the original's, in order. */
  readonly copied: CopiedSpan[];
}

/** Edits at one offset are made in this order. */
const STAGE = { close: 0, insert: 1, open: 2, replace: 3 } as const;

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly stage: number;
  /** Orders the edits of one stage, so that wraps nest. */
  readonly rank: number;
  readonly tieBreak: number;
}

/**
 * Edits a text by offsets in the original, in any order, and remembers where each copied part came from.
 * `magic-string` does not nest wraps by their spans, so it would replace only the last loop, and it is no faster.
 */
export class Rewriter {
  readonly original: string;
  readonly #edits: Edit[] = [];

  constructor(original: string) {
    this.original = original;
  }

  /** Edits that fall inside the span are dropped with it. */
  replace([start, end]: Span, text: string): void {
    this.#edits.push({ start, end, text, stage: STAGE.replace, rank: -end, tieBreak: 0 });
  }

  insert(at: number, text: string): void {
    this.#edits.push({ start: at, end: at, text, stage: STAGE.insert, rank: 0, tieBreak: 0 });
  }

  /** Of two wraps around one span, the later is the outer. */
  wrap([start, end]: Span, open: string, close: string): void {
    const order = this.#edits.length;
    this.#edits.push(
      { start, end: start, text: open, stage: STAGE.open, rank: -end, tieBreak: -order },
      { start: end, end, text: close, stage: STAGE.close, rank: -start, tieBreak: order },
    );
  }

  /** `mark` can set each piece of added text apart. */
  finish(mark = (added: string): string => added): Rewritten {
    const edits = this.#edits.toSorted(
      (a, b) => a.start - b.start || a.stage - b.stage || a.rank - b.rank || a.tieBreak - b.tieBreak,
    );
    const copied: CopiedSpan[] = [];
    let text = "";
    let cursor = 0;
    const copyUpTo = (end: number): void => {
      if (end <= cursor) return;
      copied.push([text.length, cursor, end - cursor]);
      text += this.original.slice(cursor, end);
    };
    for (const edit of edits) {
      if (edit.start < cursor) continue;
      copyUpTo(edit.start);
      text += mark(edit.text);
      cursor = edit.end;
    }
    copyUpTo(this.original.length);
    return { text, copied };
  }
}

/** Where an offset of a rewritten text is in the original. Added text counts as the end of what precedes it. */
export function originalOffset(copied: readonly CopiedSpan[], offset: number): number {
  const span = copied[lastAtMost(copied.length, (index) => copied[index]![0], offset)];
  if (!span) return copied[0]?.[1] ?? 0;
  const [at, from, length] = span;
  return from + Math.min(offset - at, length);
}
