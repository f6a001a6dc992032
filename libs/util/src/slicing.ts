// All tenants share the event loop. Work on a large value is done one pass at a time, with pauses for the others.
import { isJsonObject } from "./json.ts";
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
