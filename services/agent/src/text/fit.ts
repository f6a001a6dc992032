const CUT_MARK = " […]";

export function cut(text: string, charsMax: number): string {
  if (text.length <= charsMax) return text;
  return text.slice(0, Math.max(0, charsMax - CUT_MARK.length)).toWellFormed() + CUT_MARK;
}

export function lengthOf(texts: readonly string[]): number {
  return texts.reduce((sum, { length }) => sum + length, 0);
}

/** Shares the room out evenly, except that what a short text does not need goes to the long ones. */
function fitTogether(texts: readonly string[], room: number): string[] {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let left = room;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return texts.map((text) => cut(text, share));
    left -= length;
  }
  return [...texts];
}

/** Text for a prompt. `kept` comes first, and is never cut. */
export interface Passage {
  readonly kept?: string;
  readonly text: string;
}

export function fitPassages(passages: readonly Passage[], room: number): string[] {
  const kept = passages.map((passage) => passage.kept ?? "");
  const texts = passages.map(({ text }) => text);
  return fitTogether(texts, room - lengthOf(kept)).map((text, index) => kept[index] + text);
}

/** The first items that fit together, passing over any that is too large. */
export function takeWhatFits<Item>(
  items: readonly Item[],
  room: number,
  sizeOf: (item: Item) => number,
): Item[] {
  const taken: Item[] = [];
  let left = room;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > left) continue;
    taken.push(item);
    left -= size;
  }
  return taken;
}
