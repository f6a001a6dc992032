// Trains a challenger and decides whether it may go live.
import { crc32 } from "node:zlib";
import { buildHypergraph, type LabeledTrace, type Hypergraph, type HypergraphInput } from "./hypergraph.ts";
import { encodeIntent, encodeTools } from "./model.ts";
import { rerank, type Reranker } from "./reranker.ts";
import { train } from "./training.ts";
import { dot } from "../embedding/vectors.ts";
import type { Scored } from "../retrieval/relevance.ts";
import type { Weights } from "./weights.ts";

type Model = Pick<Reranker, "weights" | "share">;

export interface Evaluation {
  readonly inventory: HypergraphInput;
  readonly examples: readonly LabeledTrace[];
  /** Discovery without SHGAT, as it would rank had it seen only these traces. */
  readonly baseRanker: (known: readonly LabeledTrace[]) => (example: LabeledTrace) => readonly Scored[];
  readonly live?: Model | undefined;
  readonly isOutOfTime: () => boolean;
}

export interface EvaluationResult {
  readonly challenger: Model;
  readonly wins: boolean;
  readonly heldOut: number;
  /** nDCG@5 on the held-out traces. */
  readonly quality: { readonly challenger: number; readonly live: number };
}

const HELD_OUT_MIN = 30;
const SHARES = [0.25, 0.5, 0.75, 1];
const CUT_OFF = 5;

export const mean = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0) / values.length;

export function ndcg(ranked: readonly { readonly id: string }[], wanted: readonly string[]): number {
  const gain = (rank: number): number => (rank >= 0 && rank < CUT_OFF ? 1 / Math.log2(rank + 2) : 0);
  const found = wanted.map((tool) => gain(ranked.findIndex(({ id }) => id === tool)));
  return mean(found) / mean(wanted.map((_, rank) => gain(rank)));
}

/** The intent alone decides, so no model of any age has trained on a held-out intent or a repeat of one. */
export function split(
  examples: readonly LabeledTrace[],
): Record<"training" | "validation" | "heldOut", LabeledTrace[]> {
  const tenths = (from: number, to: number): LabeledTrace[] =>
    examples.filter(({ intent }) => crc32(intent) % 10 >= from && crc32(intent) % 10 < to);
  const distinct = (some: LabeledTrace[]): LabeledTrace[] => [
    ...new Map(some.map((each) => [each.intent, each])).values(),
  ];
  return { heldOut: distinct(tenths(0, 2)), validation: distinct(tenths(2, 3)), training: tenths(3, 10) };
}

export function canEvaluate(examples: readonly LabeledTrace[]): boolean {
  const { heldOut, validation, training } = split(examples);
  return heldOut.length >= HELD_OUT_MIN && validation.length > 0 && training.length > 0;
}

export function rerankerOf(model: Model, inventory: HypergraphInput, graph: Hypergraph): Reranker {
  const toolVectors = encodeTools(graph, model.weights);
  return { ...model, toolVectors: new Map(inventory.tools.map((tool, at) => [tool.id, toolVectors[at]!])) };
}

/** Every tool, by the model alone. */
export function rankAll(
  { weights, toolVectors }: Reranker,
  { vector }: Pick<LabeledTrace, "vector">,
): Scored[] {
  const encoded = encodeIntent(weights, vector);
  return [...toolVectors]
    .map(([id, tool]) => ({ id, score: dot(encoded, tool) }))
    .sort((a, b) => b.score - a.score);
}

/** Trains with early stopping on the validation traces. */
export function fit(
  { inventory, examples, isOutOfTime }: Pick<Evaluation, "inventory" | "examples" | "isOutOfTime">,
  messagePassing = true,
): Weights {
  const { training, validation } = split(examples);
  const graph = buildHypergraph(inventory, training);
  const validate = (weights: Weights): number => {
    const reranker = rerankerOf({ weights, share: 1 }, inventory, graph);
    return mean(validation.map((example) => ndcg(rankAll(reranker, example), example.tools)));
  };
  return train(inventory, training, { messagePassing, validate, isOutOfTime });
}

/** Gives the function that scores a model, or its absence, on each query, given only the `known` traces. */
function scorerFor(evaluation: Evaluation, known: readonly LabeledTrace[], queries: readonly LabeledTrace[]) {
  const rank = evaluation.baseRanker(known);
  const rankings = queries.map((query) => rank(query));
  const graph = buildHypergraph(evaluation.inventory, known);
  return (model: Model | undefined): number[] => {
    const reranker = model && rerankerOf(model, evaluation.inventory, graph);
    return queries.map(({ vector, tools }, at) =>
      ndcg(reranker ? rerank(reranker, vector, rankings[at]!) : rankings[at]!, tools),
    );
  };
}

/** A challenger wins by beating the live ranker on the held-out traces by more than one standard error. */
export function evaluateChallenger(evaluation: Evaluation): EvaluationResult {
  const { training, validation, heldOut } = split(evaluation.examples);
  const weights = fit(evaluation);
  const onValidation = scorerFor(evaluation, training, validation);
  const { share } = SHARES.map((each) => ({
    share: each,
    quality: mean(onValidation({ weights, share: each })),
  })).reduce((best, each) => (each.quality > best.quality ? each : best));

  const onHeldOut = scorerFor(evaluation, [...training, ...validation], heldOut);
  const [challenger, live] = [onHeldOut({ weights, share }), onHeldOut(evaluation.live)];
  const gains = challenger.map((quality, at) => quality - live[at]!);
  const gain = mean(gains);
  const standardError = Math.sqrt(mean(gains.map((each) => (each - gain) ** 2)) / gains.length);
  return {
    challenger: { weights, share },
    wins: gain > standardError,
    heldOut: heldOut.length,
    quality: { challenger: mean(challenger), live: mean(live) },
  };
}
