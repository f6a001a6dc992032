// Randomness that the run's seed decides: the xoshiro128** generator.
import type { SeedWords } from "../../wire/messages.ts";
import { imul } from "../core/intrinsics.ts";

const HEX = "0123456789abcdef";
const UUID_PATTERN = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";

const state = new Int32Array(4);

export function seedRandom(seed: SeedWords): void {
  for (let word = 0; word < seed.length; word++) state[word] = seed[word]!;
}

function rotateLeft(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

export function nextWord(): number {
  const result = imul(rotateLeft(imul(state[1]!, 5), 7), 9);
  const shifted = state[1]! << 9;
  state[2]! ^= state[0]!;
  state[3]! ^= state[1]!;
  state[1]! ^= state[2]!;
  state[0]! ^= state[3]!;
  state[2]! ^= shifted;
  state[3] = rotateLeft(state[3]!, 11);
  return result >>> 0;
}

/** With all 53 bits that a double can hold. */
export function random(): number {
  return ((nextWord() >>> 5) * 2 ** 26 + (nextWord() >>> 6)) / 2 ** 53;
}

export function randomUUID(): string {
  let uuid = "";
  for (let at = 0; at < UUID_PATTERN.length; at++) {
    const mark = UUID_PATTERN[at];
    if (mark === "x") uuid += HEX[nextWord() >>> 28];
    else uuid += mark === "y" ? HEX[8 + (nextWord() >>> 30)] : mark;
  }
  return uuid;
}
