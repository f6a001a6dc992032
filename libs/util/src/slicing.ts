// All tenants share the event loop. Work on a large value is done one pass at a time, with pauses for the others.
import { isJsonObject, type JsonObject } from "./json.ts";
import { pause } from "./waiting.ts";

/** A pass over this much JSON takes some milliseconds. */
export const SLICE_CHARS: number = 512 * 1024;
/** Another's request takes many turns of the loop, so a pause is as long as a fast pass, not one turn. */
const CHARS_PER_PAUSE_MS = 256 * 1024;
const SLICE_MS = 20;
const PAUSE_MS_MAX = 50;

/** At most the length of a value's JSON. It stops soon after `charsMax`, and so never walks all of a large value. */
function charsAtLeast(value: unknown, charsMax: number): number {
  const waiting = [value];
  let chars = 0;
  while (waiting.length > 0 && chars <= charsMax) {
    const next = waiting.pop();
    if (typeof next === "string") chars += next.length + 1;
    else if (Array.isArray(next)) {
      chars += next.length;
      if (chars <= charsMax) for (const item of next) waiting.push(item);
    } else if (isJsonObject(next)) {
      for (const key in next) {
        if (next[key] === undefined) continue;
        chars += key.length + '"":,'.length;
        if (chars > charsMax) break;
        waiting.push(next[key]);
      }
    } else chars += 1;
  }
  return chars;
}

export function isLarge(value: unknown): boolean {
  return charsAtLeast(value, SLICE_CHARS) > SLICE_CHARS;
}

/** The length of a value's JSON, or `Infinity` if that is over `charsMax`. Its cost does not grow past that. */
export function jsonLengthUpTo(value: unknown, charsMax: number): number {
  const chars = charsAtLeast(value, charsMax) > charsMax ? Infinity : JSON.stringify(value).length;
  return chars > charsMax ? Infinity : chars;
}

function pauseFor(chars: number): Promise<void> {
  return pause(Math.min(chars / CHARS_PER_PAUSE_MS, PAUSE_MS_MAX));
}

/** Await it between two passes over a value. */
export function giveWayIfLarge(value: unknown): Promise<void> | undefined {
  if (!isLarge(value)) return undefined;
  return typeof value === "string" ? pauseFor(value.length) : pause(PAUSE_MS_MAX / 2);
}

/** For work in many pieces, which are large only together. */
export class Slicer {
  #chars = 0;
  #pause: Promise<void> | undefined;

  /** The pause that is under way, if any. */
  get pause(): Promise<void> | undefined {
    return this.#pause;
  }

  /** Await it for each piece. */
  spend(chars: number): Promise<void> | undefined {
    this.#chars += chars;
    if (this.#chars > SLICE_CHARS) {
      this.#pause = pauseFor(this.#chars).then(() => (this.#pause = undefined));
      this.#chars = 0;
    }
    return this.#pause;
  }

  spendOn(value: unknown): Promise<void> | undefined {
    return this.spend(charsAtLeast(value, SLICE_CHARS));
  }
}

/** For work whose cost no size foretells. It pauses where the work yields, whenever a slice of time is used up. */
export async function runInSlices<Result>(work: Generator<void, Result>): Promise<Result> {
  for (let since = performance.now(); ;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() - since < SLICE_MS) continue;
    await pause(SLICE_MS / 2);
    since = performance.now();
  }
}

/** No slice ends between the halves of a surrogate pair, so each can be encoded alone. */
export function* slicesOf(text: string, chars: number = SLICE_CHARS): Generator<string> {
  for (let start = 0; start < text.length;) {
    const isInPair = (text.codePointAt(start + chars - 1) ?? 0) > 0xffff;
    const end = start + chars + Number(isInPair);
    yield text.slice(start, end);
    start = end;
  }
}

function* itemParts(items: readonly unknown[], chars: number): Generator<string> {
  for (let start = 0, end = 0; start < items.length; start = end) {
    if (start > 0) yield ",";
    for (let room = chars; end < items.length; end++) {
      room -= charsAtLeast(items[end], room) + 1;
      if (room < 0) break;
    }
    if (end > start) yield JSON.stringify(items.slice(start, end)).slice(1, -1);
    else yield* jsonParts(items[end++] ?? null, chars);
  }
}

function* memberParts(object: JsonObject, chars: number): Generator<string> {
  let separator = "";
  for (const key of Object.keys(object)) {
    if (object[key] === undefined) continue;
    yield `${separator}${JSON.stringify(key)}:`;
    yield* jsonParts(object[key], chars);
    separator = ",";
  }
}

/** Joined, they are `JSON.stringify(value)`. None takes long to make. */
export function* jsonParts(value: unknown, chars: number): Generator<string> {
  const isDivided = charsAtLeast(value, chars) > chars;
  if (isDivided && typeof value === "string") {
    yield '"';
    for (const slice of slicesOf(value, chars)) yield JSON.stringify(slice).slice(1, -1);
    yield '"';
  } else if (isDivided && Array.isArray(value)) {
    yield "[";
    yield* itemParts(value, chars);
    yield "]";
  } else if (isDivided && isJsonObject(value) && typeof value["toJSON"] !== "function") {
    yield "{";
    yield* memberParts(value, chars);
    yield "}";
  } else yield JSON.stringify(value);
}

/** A value's JSON, with a pause after each slice of it. */
export async function* jsonSlices(value: unknown): AsyncGenerator<string> {
  let slice = "";
  let since = performance.now();
  for (const part of jsonParts(value, SLICE_CHARS / 4)) {
    slice += part;
    if (slice.length < SLICE_CHARS && performance.now() - since < SLICE_MS) continue;
    yield slice;
    await pauseFor(SLICE_CHARS);
    slice = "";
    since = performance.now();
  }
  yield slice;
}

/** `Buffer.from`, with pauses. */
export async function bytesOf(text: string): Promise<Buffer> {
  if (!isLarge(text)) return Buffer.from(text);
  const slicer = new Slicer();
  let length = 0;
  for (const slice of slicesOf(text)) {
    length += Buffer.byteLength(slice);
    await slicer.spend(slice.length);
  }
  const bytes = Buffer.alloc(length);
  let written = 0;
  for (const slice of slicesOf(text)) {
    written += bytes.write(slice, written);
    await slicer.spend(slice.length);
  }
  return bytes;
}
