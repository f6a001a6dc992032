// A diff from the executor as lines to show, with the words that changed picked out.
import { diffWordsWithSpace } from "diff";
import { revealHidden } from "./reveal-hidden.ts";

/** Lines that differ in more words than this are shown as replaced. It also bounds the work. */
const WORD_EDITS_MAX = 24;

export interface DiffPart {
  readonly text: string;
  /** These words are what differs between a removed line and the line added in its place. */
  readonly isChanged?: boolean;
}

/** `gap` stands for unchanged lines, and `cut` for changes that are not shown. The parts hold no `+` or `-`. */
export interface DiffLine {
  readonly kind: "same" | "removed" | "added" | "gap" | "cut";
  readonly parts: readonly DiffPart[];
}

const KINDS: Readonly<Record<string, DiffLine["kind"]>> = { " ": "same", "-": "removed", "+": "added" };

function parseLine(line: string): DiffLine {
  const kind = KINDS[line.charAt(0)];
  if (kind) return { kind, parts: [{ text: revealHidden(line.slice(1)) }] };
  return { kind: line === "…" ? "gap" : "cut", parts: [{ text: revealHidden(line) }] };
}

function withChangedWords(removed: DiffLine, added: DiffLine): [DiffLine, DiffLine] {
  const options = { maxEditLength: WORD_EDITS_MAX };
  const words = diffWordsWithSpace(removed.parts[0]!.text, added.parts[0]!.text, options) ?? [];
  if (!words.some((word) => !word.added && !word.removed && word.value.trim())) return [removed, added];
  const without = (side: "added" | "removed"): DiffPart[] =>
    words
      .filter((word) => !word[side])
      .map((word) => ({ text: word.value, isChanged: word.added || word.removed }));
  return [
    { kind: "removed", parts: without("added") },
    { kind: "added", parts: without("removed") },
  ];
}

export function parseDiff(diff: string): DiffLine[] {
  const lines = diff === "" ? [] : diff.split("\n").map(parseLine);
  const countFrom = (start: number, kind: DiffLine["kind"]): number => {
    let end = start;
    while (lines[end]?.kind === kind) end += 1;
    return end - start;
  };
  for (let at = 0; at < lines.length;) {
    const removed = countFrom(at, "removed");
    const added = countFrom(at + removed, "added");
    for (let pair = at; removed === added && pair < at + removed; pair += 1) {
      [lines[pair], lines[pair + removed]] = withChangedWords(lines[pair]!, lines[pair + removed]!);
    }
    at += Math.max(removed + added, 1);
  }
  return lines;
}
