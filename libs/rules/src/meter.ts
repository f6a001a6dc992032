// What the rules of one call may cost, counted in steps so that the answer does not depend on the machine's load.

const STEPS_MAX = 100_000;
export const CHARS_PER_STEP = 100;

const weights = new WeakMap<object, number>();

export function weightOf(value: unknown): number {
  if (typeof value === "string") return 1 + value.length / CHARS_PER_STEP;
  if (!(value instanceof Object)) return 1;
  let weight = weights.get(value);
  if (weight === undefined) {
    const parts: unknown[] =
      value instanceof Map ? [...value.keys(), ...value.values()] : Object.values(value);
    weight = parts.reduce((sum: number, part) => sum + weightOf(part), 1);
    weights.set(value, weight);
  }
  return weight;
}

/** One for all, since a comprehension goes on after an error, and making each anew is slow. */
const EXHAUSTED = new Error(`The rules of a call may take ${STEPS_MAX} steps, and these arguments need more`);

export class Meter {
  #steps = 0;

  /** Throws once the steps are used up, and from then on. */
  charge(steps: number): void {
    this.#steps += steps;
    if (this.#steps > STEPS_MAX) throw EXHAUSTED;
  }
}
