import { LRUCache } from "lru-cache";
import { seededRandom } from "../shgat/weights.ts";

export type Feature = readonly [name: string, value: number];
/** One of the things to choose from. */
export type Option = readonly Feature[];

interface Weight {
  value: number;
  gradient: number;
  /** The sum of its squared gradients, by which AdaGrad slows it down. */
  squares: number;
}

type Term = readonly [weight: Weight, value: number];

interface Example {
  readonly options: readonly (readonly Term[])[];
  readonly chosen: number;
}

/** A feature whose weight starts at 1, for log-odds that are known by other means. The model learns to correct them. */
export const PRIOR_ODDS = "prior odds";

const WEIGHTS_MAX = 20_000;
const LEARNING_RATE = 0.15;
/** With an upper bound, a weight never stops following a change of habit. */
const SQUARES = { min: 2, max: 200 };
/** Going over earlier examples again gets more out of few, and keeps the latest trace from weighing most. */
const REPLAYS = 8;
const EXAMPLES_MAX = 500;

/** Which of some options is chosen: a softmax regression that learns one example at a time. */
export class ChoiceModel {
  readonly #weights = new LRUCache<string, Weight>({ max: WEIGHTS_MAX });
  readonly #examples: Example[] = [];
  readonly #random = seededRandom(1);

  /** It leaves no trace, so that replicas which were asked different things still agree. */
  probabilities(options: readonly Option[]): number[] {
    const termOf = ([name, value]: Feature): Term => [this.#weights.peek(name) ?? untrained(name), value];
    return softmax(options.map((option) => option.map(termOf)));
  }

  learn(options: readonly Option[], chosen: number): void {
    const termOf = ([name, value]: Feature): Term => [this.#weightOf(name), value];
    const example = { options: options.map((option) => option.map(termOf)), chosen };
    if (this.#examples.push(example) > EXAMPLES_MAX) this.#examples.shift();
    descend(example);
    for (let replay = 0; replay < REPLAYS; replay += 1) {
      descend(this.#examples[Math.floor(this.#random() * this.#examples.length)]!);
    }
  }

  #weightOf(name: string): Weight {
    let weight = this.#weights.get(name);
    if (!weight) this.#weights.set(name, (weight = untrained(name)));
    return weight;
  }
}

function untrained(name: string): Weight {
  return { value: name === PRIOR_ODDS ? 1 : 0, gradient: 0, squares: SQUARES.min };
}

function softmax(options: Example["options"]): number[] {
  const scores = options.map((terms) =>
    terms.reduce((sum, [weight, value]) => sum + weight.value * value, 0),
  );
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const total = odds.reduce((sum, each) => sum + each, 0);
  return odds.map((each) => each / total);
}

function descend({ options, chosen }: Example): void {
  // Options share features, so a weight's gradient is summed before it moves.
  for (const [at, probability] of softmax(options).entries()) {
    const error = Number(at === chosen) - probability;
    for (const [weight, value] of options[at]!) weight.gradient += error * value;
  }
  for (const terms of options) {
    for (const [weight] of terms) {
      weight.squares = Math.min(weight.squares + weight.gradient ** 2, SQUARES.max);
      weight.value += (LEARNING_RATE * weight.gradient) / Math.sqrt(weight.squares);
      weight.gradient = 0;
    }
  }
}
