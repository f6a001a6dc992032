// Message passing, forwards and backwards. Each head owns a slice of the dimensions.
// A head compares target and source by a product, under one metric for both: a sum of separate terms would rank
// the sources alike for every target, and separate query and key projections collapse.
import type { Hypergraph } from "./hypergraph.ts";
import { addScaled, dot, softmax, type Vector } from "../embedding/vectors.ts";
import { HEADS, type PassWeights, type Weights } from "./weights.ts";

/** A head sees about 1 / HEADS of a cosine, which alone would leave attention nearly flat. */
const ATTENTION_SCALE = 4 * HEADS;

/** One head's work for one target, kept for the backward pass. */
interface Step {
  readonly slot: number;
  readonly head: number;
  readonly target: number;
  readonly sources: readonly number[];
  readonly own: Vector;
  readonly values: readonly Vector[];
  readonly attention: Vector;
  readonly message: Vector;
}

interface Propagation {
  readonly embeddings: readonly Vector[];
  readonly steps: readonly Step[];
}

function slice(vector: Vector, head: number): Vector {
  const edge = (at: number): number => Math.floor((at * vector.length) / HEADS);
  return vector.subarray(edge(head), edge(head + 1));
}

function queryOf(own: Vector, metric: Vector): Vector {
  return own.map((value, at) => ATTENTION_SCALE * value * (1 + metric[at]!));
}

export function propagate(graph: Hypergraph, weights: Weights): Propagation {
  const embeddings = [...graph.embeddings];
  const steps: Step[] = [];
  for (const { slot, messages } of graph.passes) {
    const { metric, evidenceWeight, gate } = weights.passes[slot]!;
    for (const { target, sources } of messages) {
      const mixed = embeddings[target]!.slice();
      for (let head = 0; head < HEADS; head += 1) {
        const own = slice(embeddings[target]!, head);
        const values = sources.map((source) => slice(embeddings[source]!, head));
        const query = queryOf(own, slice(metric, head));
        const scores = sources.map(
          (source, at) => dot(query, values[at]!) + evidenceWeight[head]! * graph.evidence[source]!,
        );
        const attention = softmax(Float64Array.from(scores));
        const message = new Float64Array(own.length);
        values.forEach((value, at) => addScaled(message, attention[at]!, value));
        addScaled(slice(mixed, head), gate[head]!, message);
        addScaled(slice(mixed, head), -gate[head]!, own);
        steps.push({ slot, head, target, sources, own, values, attention, message });
      }
      embeddings[target] = mixed;
    }
  }
  return { embeddings, steps };
}

function undoStep(
  step: Step,
  graph: Hypergraph,
  weights: PassWeights,
  into: PassWeights,
  flows: Vector[],
): void {
  const { head, own, values, attention, message } = step;
  const gate = weights.gate[head]!;
  const metric = slice(weights.metric, head);
  const flow = slice(flows[step.target]!, head);
  const query = queryOf(own, metric);
  const alongMessage = dot(flow, message);
  into.gate[head]! += alongMessage - dot(flow, own);

  const toQuery = new Float64Array(own.length);
  step.sources.forEach((source, at) => {
    const share = gate * attention[at]!;
    const toScore = share * (dot(flow, values[at]!) - alongMessage);
    const toSource = slice(flows[source]!, head);
    addScaled(toSource, share, flow);
    addScaled(toSource, toScore, query);
    addScaled(toQuery, toScore, values[at]!);
    into.evidenceWeight[head]! += toScore * graph.evidence[source]!;
  });

  const toMetric = slice(into.metric, head);
  for (let at = 0; at < own.length; at += 1) {
    toMetric[at]! += ATTENTION_SCALE * toQuery[at]! * own[at]!;
    flow[at] = (1 - gate) * flow[at]! + ATTENTION_SCALE * toQuery[at]! * (1 + metric[at]!);
  }
}

/** Adds to `gradient`, given the loss's gradient for each tool's final embedding. It overwrites `toTools`. */
export function backpropagate(
  graph: Hypergraph,
  weights: Weights,
  { steps }: Propagation,
  toTools: readonly Vector[],
  gradient: Weights,
): void {
  const flows = graph.embeddings.map(
    (embedding, node) => toTools[node] ?? new Float64Array(embedding.length),
  );
  for (const step of steps.toReversed()) {
    undoStep(step, graph, weights.passes[step.slot]!, gradient.passes[step.slot]!, flows);
  }
}
