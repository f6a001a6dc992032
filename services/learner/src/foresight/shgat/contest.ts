// Trains a challenger and decides whether it may go live.
import { crc32 } from "node:zlib";
import { buildHypergraph, type Example, type Hypergraph, type Inventory } from "./hypergraph.ts";
import { placeIntent, placeTools } from "./model.ts";
import { rerank, type Reranker, type Scored } from "./reranker.ts";
import { train } from "./training.ts";
import { dot } from "./vectors.ts";
import type { Weights } from "./weights.ts";

export type Model = Pick<Reranker, "weights" | "share">;

export interface Contest {
  readonly inventory: Inventory;
  readonly examples: readonly Example[];
  /** Discovery without SHGAT, as it would rank had it seen only these traces. */
  readonly baseRanker: (memory: readonly Example[]) => (example: Example) => readonly Scored[];
  readonly live?: Model | undefined;
  readonly isOutOfTime: () => boolean;
}

export interface Verdict {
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
  examples: readonly Example[],
): Record<"training" | "validation" | "heldOut", Example[]> {
  const tenths = (from: number, to: number): Example[] =>
    examples.filter(({ intent }) => crc32(intent) % 10 >= from && crc32(intent) % 10 < to);
  const distinct = (some: Example[]): Example[] => [
    ...new Map(some.map((each) => [each.intent, each])).values(),
  ];
  return { heldOut: distinct(tenths(0, 2)), validation: distinct(tenths(2, 3)), training: tenths(3, 10) };
}

export function canJudge(examples: readonly Example[]): boolean {
  const { heldOut, validation, training } = split(examples);
  return heldOut.length >= HELD_OUT_MIN && validation.length > 0 && training.length > 0;
}

export function rerankerOf(model: Model, inventory: Inventory, graph: Hypergraph): Reranker {
  const places = placeTools(graph, model.weights);
  return { ...model, places: new Map(inventory.tools.map((tool, at) => [tool.id, places[at]!])) };
}

/** Every tool, by the model alone. */
export function rankAll({ weights, places }: Reranker, { vector }: Pick<Example, "vector">): Scored[] {
  const place = placeIntent(weights, vector);
  return [...places].map(([id, tool]) => ({ id, score: dot(place, tool) })).sort((a, b) => b.score - a.score);
}

/** Trains with early stopping on the validation traces. */
export function fit(
  { inventory, examples, isOutOfTime }: Pick<Contest, "inventory" | "examples" | "isOutOfTime">,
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

/** Gives the function that scores a model, or its absence, on each question, knowing only `memory`. */
function examiner(contest: Contest, memory: readonly Example[], questions: readonly Example[]) {
  const rank = contest.baseRanker(memory);
  const rankings = questions.map((question) => rank(question));
  const graph = buildHypergraph(contest.inventory, memory);
  return (model: Model | undefined): number[] => {
    const reranker = model && rerankerOf(model, contest.inventory, graph);
    return questions.map(({ vector, tools }, at) =>
      ndcg(reranker ? rerank(reranker, vector, rankings[at]!) : rankings[at]!, tools),
    );
  };
}

/** A challenger wins by beating the live ranker on the held-out traces by more than one standard error. */
export function holdContest(contest: Contest): Verdict {
  const { training, validation, heldOut } = split(contest.examples);
  const weights = fit(contest);
  const rehearse = examiner(contest, training, validation);
  const { share } = SHARES.map((each) => ({
    share: each,
    quality: mean(rehearse({ weights, share: each })),
  })).reduce((best, each) => (each.quality > best.quality ? each : best));

  const examine = examiner(contest, [...training, ...validation], heldOut);
  const [challenger, live] = [examine({ weights, share }), examine(contest.live)];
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
