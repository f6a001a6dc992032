/** 0 would draw evenly, 1 in proportion to the loss. */
const PRIORITY_EXPONENT = 0.5;
/** 1 would undo the bias of uneven drawing entirely. */
const CORRECTION_EXPONENT = 0.5;
const LOSS_FLOOR = 0.05;
/** High, so that every item is soon seen once. */
const UNSEEN_LOSS = 4;

const priorityOf = (loss: number): number => (loss + LOSS_FLOOR) ** PRIORITY_EXPONENT;

interface Drawn {
  readonly item: number;
  /** Lower for items that are drawn often. The weights of a draw add up to 1. */
  readonly weight: number;
}

/** Prioritized replay: the worse an item was last predicted, the more often it is drawn. */
export class ReplayBuffer {
  readonly #priorities: Float64Array;

  constructor(size: number) {
    this.#priorities = new Float64Array(size).fill(priorityOf(UNSEEN_LOSS));
  }

  /** One draw from each of `count` equal stretches of the total priority. */
  draw(count: number, random: () => number): Drawn[] {
    const stretch = this.#priorities.reduce((a, b) => a + b, 0) / count;
    const drawn: Drawn[] = [];
    let [item, reach] = [0, this.#priorities[0]!];
    for (let at = 0; at < count; at += 1) {
      const point = (at + random()) * stretch;
      while (reach < point && item < this.#priorities.length - 1) reach += this.#priorities[++item]!;
      drawn.push({ item, weight: this.#priorities[item]! ** -CORRECTION_EXPONENT });
    }
    const total = drawn.reduce((sum, { weight }) => sum + weight, 0);
    return drawn.map((each) => ({ ...each, weight: each.weight / total }));
  }

  report(item: number, loss: number): void {
    this.#priorities[item] = priorityOf(loss);
  }
}
