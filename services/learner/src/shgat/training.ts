import { buildHypergraph, type LabeledTrace, type Hypergraph, type HypergraphInput } from "./hypergraph.ts";
import { lossAndGradient } from "./model.ts";
import { ReplayBuffer } from "./replay-buffer.ts";
import type { Vector } from "../embedding/vectors.ts";
import { initialWeights, seededRandom, type Weights, weightsOver } from "./weights.ts";

interface TrainingOptions {
  /** Off only to measure what it adds. */
  readonly messagePassing: boolean;
  /** The quality of these weights on traces that are not trained on. Higher is better. */
  readonly validate: (weights: Weights) => number;
  readonly isOutOfTime: () => boolean;
}

const FOLDS = 4;
const BATCH_SIZE = 64;
const STEPS_PER_ROUND = 20;
const ROUNDS_MAX = 30;
const ROUNDS_WITHOUT_GAIN_MAX = 4;
/** Gates are few and start shut, so they may move much faster than the projection's many weights. */
const LEARNING_RATES = { projection: 0.001, attention: 0.02 };
const ADAM = { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };

interface Fold {
  readonly graph: Hypergraph;
  readonly samples: readonly { intent: Vector; tools: number[] }[];
  readonly replay: ReplayBuffer;
}

/** A trace is trained against a graph of the other folds: in its own graph it would find its own intent. */
function foldsOf(
  inventory: HypergraphInput,
  examples: readonly LabeledTrace[],
  messagePassing: boolean,
): Fold[] {
  const numbers = new Map(inventory.tools.map((tool, number) => [tool.id, number]));
  return Array.from({ length: FOLDS }, (_, fold): Fold => {
    const others = examples.filter((_example, at) => at % FOLDS !== fold);
    const graph = buildHypergraph(inventory, others);
    const samples = examples
      .filter((_example, at) => at % FOLDS === fold)
      .map(({ vector, tools }) => ({
        intent: Float64Array.from(vector),
        tools: tools.flatMap((tool) => numbers.get(tool) ?? []),
      }))
      .filter((sample) => sample.tools.length > 0);
    return {
      graph: messagePassing ? graph : { ...graph, passes: [] },
      samples,
      replay: new ReplayBuffer(samples.length),
    };
  }).filter((fold) => fold.samples.length > 0);
}

/** Gives the function that takes one Adam step on `weights`. */
function adam(weights: Weights, dimensions: number): (gradient: Vector) => void {
  const rates = weightsOver(dimensions);
  rates.values.fill(LEARNING_RATES.attention);
  for (const row of [...rates.down, ...rates.up]) row.fill(LEARNING_RATES.projection);
  const [means, squares] = [weightsOver(dimensions).values, weightsOver(dimensions).values];
  let steps = 0;
  return (gradient) => {
    steps += 1;
    const warmUp = Math.sqrt(1 - ADAM.beta2 ** steps) / (1 - ADAM.beta1 ** steps);
    for (let at = 0; at < gradient.length; at += 1) {
      means[at]! += (1 - ADAM.beta1) * (gradient[at]! - means[at]!);
      squares[at]! += (1 - ADAM.beta2) * (gradient[at]! ** 2 - squares[at]!);
      weights.values[at]! -=
        (rates.values[at]! * warmUp * means[at]!) / (Math.sqrt(squares[at]!) + ADAM.epsilon);
    }
  };
}

/** The weights that validated best. If training never helps, those are the initial ones: plain cosine. */
export function train(
  inventory: HypergraphInput,
  examples: readonly LabeledTrace[],
  options: TrainingOptions,
): Weights {
  const dimensions = inventory.tools[0]!.vector.length;
  const weights = initialWeights(dimensions);
  const folds = foldsOf(inventory, examples, options.messagePassing);
  if (folds.length === 0) return weights;
  const descend = adam(weights, dimensions);
  const random = seededRandom(2);

  const learnFrom = ({ graph, samples, replay }: Fold): void => {
    const drawn = replay.draw(Math.min(BATCH_SIZE, samples.length), random);
    const batch = drawn.map(({ item, weight }) => ({ ...samples[item]!, weight }));
    const gradient = weightsOver(dimensions);
    lossAndGradient(graph, weights, batch, gradient).forEach((loss, at) =>
      replay.report(drawn[at]!.item, loss),
    );
    descend(gradient.values);
  };

  let best = { round: 0, quality: options.validate(weights), values: weights.values.slice() };
  for (let round = 1; round <= ROUNDS_MAX && !options.isOutOfTime(); round += 1) {
    for (let step = 0; step < STEPS_PER_ROUND && !options.isOutOfTime(); step += 1) {
      learnFrom(folds[step % folds.length]!);
    }
    const quality = options.validate(weights);
    if (quality > best.quality) best = { round, quality, values: weights.values.slice() };
    if (round - best.round >= ROUNDS_WITHOUT_GAIN_MAX) break;
  }
  return weightsOver(dimensions, best.values);
}
