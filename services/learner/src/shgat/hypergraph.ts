import { addScaled, normalize, type Vector } from "../embedding/vectors.ts";

export type Embedding = Float32Array;

interface Leaf {
  readonly id: string;
  readonly vector: Embedding;
}

interface CapabilityEdge extends Leaf {
  /** The ids of its tools, and of the capabilities that it calls. */
  readonly members: readonly string[];
}

/** All that there is to know without any trace. */
export interface HypergraphInput {
  readonly tools: readonly Leaf[];
  readonly operations: readonly Leaf[];
  readonly capabilities: readonly CapabilityEdge[];
}

/** A logical trace: what was wanted, and what served it. */
export interface LabeledTrace {
  readonly intent: string;
  readonly vector: Embedding;
  readonly tools: readonly string[];
  readonly operations: readonly string[];
}

/** Each target takes messages from its sources. No node is both within one pass. */
interface Pass {
  /** Which gates and attention weights it uses. */
  readonly slot: number;
  readonly messages: readonly { readonly target: number; readonly sources: readonly number[] }[];
}

/** Nodes are numbered with the tools first, in the inventory's order. */
export interface Hypergraph {
  readonly toolCount: number;
  readonly embeddings: readonly Vector[];
  /** The logarithm of the number of traces behind each node. */
  readonly evidence: readonly number[];
  /** Up the levels, then down again. */
  readonly passes: readonly Pass[];
}

export const LEVELS_MAX = 3;
const RECURRENCES_MIN = 2;
const TOOL_SETS_MAX = 1000;

interface Node {
  readonly id: string;
  readonly embedding: Vector;
  readonly members: readonly string[];
  readonly traces: number;
}

/** A set of tools that keeps being used together stands for the mean of the intents that it served. */
function recurringSets(examples: readonly LabeledTrace[]): Node[] {
  return [...Map.groupBy(examples, (example) => JSON.stringify(example.tools.toSorted()))]
    .filter(([, uses]) => uses.length >= RECURRENCES_MIN)
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, TOOL_SETS_MAX)
    .map(([id, uses]) => {
      const embedding = new Float64Array(uses[0]!.vector.length);
      for (const use of uses) addScaled(embedding, 1, Float64Array.from(use.vector));
      normalize(embedding);
      const members = new Set(uses.flatMap((use) => [...use.tools, ...use.operations]));
      return { id, embedding, members: [...members], traces: uses.length };
    });
}

/** A leaf is at level 0 and a hyperedge above its highest member. Too deep a nesting, or a cycle, is cut. */
function levelsOf(members: readonly (readonly number[])[]): number[] {
  let levels = members.map(() => 0);
  for (let round = 0; round < LEVELS_MAX; round += 1) {
    const below = levels;
    levels = members.map((inner) => inner.reduce((level, member) => Math.max(level, below[member]! + 1), 0));
  }
  return levels;
}

function passesOver(members: readonly (readonly number[])[]): Pass[] {
  const levels = levelsOf(members);
  const children = members.map((inner, node) => inner.filter((member) => levels[member]! < levels[node]!));
  const parents = members.map((): number[] => []);
  children.forEach((inner, node) => inner.forEach((member) => parents[member]!.push(node)));

  const into = (level: number, neighbors: readonly number[][]): Pass["messages"] =>
    neighbors
      .map((sources, target) => ({ target, sources }))
      .filter(({ target, sources }) => levels[target] === level && sources.length > 0);
  const steps = [...Array(LEVELS_MAX).keys()];
  return [
    ...steps.map((step) => into(step + 1, children)),
    ...steps.map((step) => into(LEVELS_MAX - 1 - step, parents)),
  ].map((messages, slot) => ({ slot, messages }));
}

export function buildHypergraph(inventory: HypergraphInput, examples: readonly LabeledTrace[]): Hypergraph {
  const nodeOf = ({ id, vector }: Leaf, members: readonly string[] = []): Node => ({
    id,
    embedding: Float64Array.from(vector),
    members,
    traces: 1,
  });
  const nodes = [
    ...[...inventory.tools, ...inventory.operations].map((leaf) => nodeOf(leaf)),
    ...inventory.capabilities.map((capability) => nodeOf(capability, capability.members)),
    ...recurringSets(examples),
  ];
  const numbers = new Map(nodes.map((node, number) => [node.id, number]));
  return {
    toolCount: inventory.tools.length,
    embeddings: nodes.map((node) => node.embedding),
    evidence: nodes.map((node) => Math.log(node.traces)),
    passes: passesOver(nodes.map((node) => node.members.flatMap((id) => numbers.get(id) ?? []))),
  };
}
