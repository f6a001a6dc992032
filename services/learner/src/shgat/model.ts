import { backpropagate, propagate } from "./attention.ts";
import type { Embedding, Hypergraph } from "./hypergraph.ts";
import { addScaled, dot, normalize, softmax, type Vector } from "../embedding/vectors.ts";
import type { Weights } from "./weights.ts";

/** An intent, and the numbers of the tools that served it. */
interface Sample {
  readonly intent: Vector;
  readonly tools: readonly number[];
  /** Its share in the batch's loss. */
  readonly weight: number;
}

interface Projected {
  readonly input: Vector;
  readonly hidden: readonly number[];
  readonly unit: Vector;
  readonly length: number;
  /** The loss's gradient for `unit`. */
  readonly flow: Vector;
}

function project(weights: Weights, input: Vector): Projected {
  const hidden = weights.down.map((row) => dot(row, input));
  const unit = input.slice();
  weights.up.forEach((row, at) => addScaled(unit, hidden[at]!, row));
  return { input, hidden, unit, length: normalize(unit), flow: new Float64Array(input.length) };
}

/** Adds to `gradient`, and gives the loss's gradient for the input. */
function unproject(
  weights: Weights,
  { input, hidden, unit, length, flow }: Projected,
  gradient: Weights,
): Vector {
  const toOutput = new Float64Array(input.length);
  addScaled(toOutput, 1 / length, flow);
  addScaled(toOutput, -dot(flow, unit) / length, unit);
  const toInput = toOutput.slice();
  weights.up.forEach((row, at) => {
    const toHidden = dot(row, toOutput);
    addScaled(gradient.up[at]!, hidden[at]!, toOutput);
    addScaled(gradient.down[at]!, toHidden, input);
    addScaled(toInput, toHidden, weights.down[at]!);
  });
  return toInput;
}

/** Every tool's vector after message passing and projection. It does not depend on the intent. */
export function encodeTools(graph: Hypergraph, weights: Weights): Vector[] {
  const { embeddings } = propagate(graph, weights);
  return embeddings.slice(0, graph.toolCount).map((embedding) => project(weights, embedding).unit);
}

/** An intent scores a tool by the dot product of their vectors, which is their cosine. */
export function encodeIntent(weights: Weights, intent: Embedding): Vector {
  return project(weights, Float64Array.from(intent)).unit;
}

/**
 * The contrastive loss of each sample, with every other tool as a negative.
 * Adds the gradient of their weighted sum to `gradient`.
 */
export function lossAndGradient(
  graph: Hypergraph,
  weights: Weights,
  batch: readonly Sample[],
  gradient: Weights,
): number[] {
  const propagation = propagate(graph, weights);
  const tools = propagation.embeddings.slice(0, graph.toolCount).map((each) => project(weights, each));
  const logitScale = Math.exp(weights.logitScale[0]!);

  const losses = batch.map((sample) => {
    const intent = project(weights, sample.intent);
    const logits = Float64Array.from(tools, (tool) => logitScale * dot(intent.unit, tool.unit));
    const errors = softmax(logits);
    const loss = sample.tools.reduce((sum, tool) => sum - Math.log(errors[tool]!), 0) / sample.tools.length;
    for (const tool of sample.tools) errors[tool]! -= 1 / sample.tools.length;
    tools.forEach((tool, at) => {
      const toCosine = sample.weight * errors[at]! * logitScale;
      addScaled(intent.flow, toCosine, tool.unit);
      addScaled(tool.flow, toCosine, intent.unit);
    });
    gradient.logitScale[0]! += sample.weight * dot(errors, logits);
    unproject(weights, intent, gradient);
    return loss;
  });

  const toTools = tools.map((tool) => unproject(weights, tool, gradient));
  backpropagate(graph, weights, propagation, toTools, gradient);
  return losses;
}
