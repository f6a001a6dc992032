import { describe, expect, it } from "vitest";
import { propagate } from "./attention.ts";
import { canEvaluate, evaluateChallenger, ndcg, rankAll, rerankerOf, split } from "./evaluation.ts";
import { buildHypergraph } from "./hypergraph.ts";
import { lossAndGradient } from "./model.ts";
import { ReplayBuffer } from "./replay-buffer.ts";
import { rerank } from "./reranker.ts";
import { dot, normalize } from "../embedding/vectors.ts";
import { initialWeights, seededRandom, weightsOver } from "./weights.ts";

const DIMENSIONS = 10;

function sampleData(seed) {
  const random = seededRandom(seed);
  const near = (center = [], noise = 1) => {
    const vector = Float64Array.from(
      { length: DIMENSIONS },
      (_, at) => (center[at] ?? 0) + noise * (random() - 0.5),
    );
    normalize(vector);
    return Float32Array.from(vector);
  };
  const leaves = (...ids) => ids.map((id) => ({ id, vector: near() }));
  const inventory = {
    tools: leaves("a", "b", "c", "d", "e", "f"),
    operations: leaves("code:map"),
    capabilities: [
      { id: "cap:inner", vector: near(), members: ["a", "b"] },
      { id: "cap:middle", vector: near(), members: ["cap:inner", "c"] },
      { id: "cap:outer", vector: near(), members: ["cap:middle", "cap:inner", "a", "gone"] },
    ],
  };
  // People ask for each tool in words that have nothing to do with its description.
  const habits = inventory.tools.map(() => near());
  const examples = (count) =>
    Array.from({ length: count }, (_, at) => ({
      intent: `intent ${at}`,
      vector: near(habits[at % 6], 0.3),
      tools: [inventory.tools[at % 6].id],
      operations: at % 2 ? ["code:map"] : [],
    }));
  return { random, near, inventory, examples };
}

const cosines = (inventory, { vector }) =>
  inventory.tools
    .map((tool) => ({ id: tool.id, score: dot(tool.vector, vector) }))
    .sort((a, b) => b.score - a.score);

describe("the model", () => {
  it("starts equal to cosine", () => {
    const { inventory, examples } = sampleData(1);
    const graph = buildHypergraph(inventory, examples(30));
    const reranker = rerankerOf({ weights: initialWeights(DIMENSIONS), share: 1 }, inventory, graph);
    const [example] = examples(1);
    const expected = cosines(inventory, example).map(({ id, score }) => ({
      id,
      score: expect.closeTo(score, 6),
    }));
    expect(rankAll(reranker, example)).toEqual(expected);
  });

  it("has the gradient that finite differences give, for every weight", () => {
    const { inventory, examples, random, near } = sampleData(2);
    const graph = buildHypergraph(inventory, examples(20));
    expect(graph.passes.every(({ messages }) => messages.length > 0)).toBe(true);
    const weights = weightsOver(DIMENSIONS);
    weights.values.set(weights.values.map(() => 0.6 * (random() - 0.5)));
    const batch = [
      { intent: Float64Array.from(near()), tools: [0, 2], weight: 0.7 },
      { intent: Float64Array.from(near()), tools: [4], weight: 0.3 },
    ];
    const loss = (gradient = weightsOver(DIMENSIONS)) =>
      lossAndGradient(graph, weights, batch, gradient).reduce(
        (sum, each, at) => sum + each * batch[at].weight,
        0,
      );
    const gradient = weightsOver(DIMENSIONS);
    loss(gradient);

    const step = 1e-6;
    weights.values.forEach((value, at) => {
      weights.values[at] = value + step;
      const above = loss();
      weights.values[at] = value - step;
      const below = loss();
      weights.values[at] = value;
      expect(gradient.values[at], `weight ${at}`).toBeCloseTo((above - below) / (2 * step), 7);
    });
    expect(gradient.passes.at(-1).metric.every((value) => Math.abs(value) > 1e-7)).toBe(true);
  });

  it("attends to different sources for different targets", () => {
    const axis = (id, at) => ({
      id,
      vector: Float32Array.from({ length: 8 }, (_, each) => Number(each === at)),
    });
    const members = ["x", "y"];
    const capabilities = [
      { ...axis("cap:x", 0), members },
      { ...axis("cap:y", 1), members },
    ];
    const graph = buildHypergraph({ tools: [axis("x", 0), axis("y", 1)], operations: [], capabilities }, []);
    const upward = propagate(graph, initialWeights(8)).steps.filter(
      ({ slot, head }) => slot === 0 && head === 0,
    );
    expect(upward.map(({ attention }) => attention.indexOf(Math.max(...attention)))).toEqual([0, 1]);
  });

  it("cuts a cycle of capabilities", () => {
    const { inventory, near } = sampleData(3);
    const capabilities = [
      { id: "cap:p", vector: near(), members: ["cap:q", "a"] },
      { id: "cap:q", vector: near(), members: ["cap:p", "b"] },
    ];
    for (const { messages } of buildHypergraph({ ...inventory, capabilities }, []).passes) {
      const targets = messages.map(({ target }) => target);
      expect(messages.flatMap(({ sources }) => sources).filter((source) => targets.includes(source))).toEqual(
        [],
      );
    }
  });
});

it("replays a badly predicted example more often, and weighs it less", () => {
  const replay = new ReplayBuffer(2);
  replay.report(0, 0);
  replay.report(1, 5);
  const drawn = Object.groupBy(replay.draw(110, seededRandom(1)), ({ item }) => item);
  expect(drawn[1].length).toBeGreaterThan(8 * drawn[0].length);
  expect(drawn[1][0].weight).toBeLessThan(drawn[0][0].weight);
});

it("reranks without changing the scores, or moving a tool that it does not know", () => {
  const { inventory, examples } = sampleData(4);
  const model = { weights: initialWeights(DIMENSIONS), share: 1 };
  const reranker = rerankerOf(model, inventory, buildHypergraph(inventory, []));
  const [example] = examples(1);
  const [best, worse] = cosines(inventory, example).map(({ id }) => id);
  const ranking = (...ids) => ids.map((id, at) => ({ id, score: 1 / (at + 1) }));
  expect(rerank(reranker, example.vector, ranking(worse, "new", best))).toEqual(ranking(best, "new", worse));
});

describe("the evaluation of a challenger", () => {
  const { inventory, examples } = sampleData(5);
  const evaluation = {
    inventory,
    examples: examples(300),
    baseRanker: () => (example) => cosines(inventory, example),
    isOutOfTime: () => false,
  };

  it("is won by a model that has learned what the live ranker has not, and only once", () => {
    const result = evaluateChallenger(evaluation);
    expect(result.wins).toBe(true);
    expect(result.quality.challenger).toBeGreaterThan(0.95);
    expect(result.quality.live).toBeLessThan(0.8);
    expect(evaluateChallenger({ ...evaluation, live: result.challenger }).wins).toBe(false);
  });

  it("is lost to a ranker that is already right", () => {
    const baseRanker = () => (example) => [{ id: example.tools[0], score: 1 }];
    expect(evaluateChallenger({ ...evaluation, baseRanker }).wins).toBe(false);
  });

  it("leaves the weights as they began when there is no time", () => {
    const { challenger } = evaluateChallenger({ ...evaluation, isOutOfTime: () => true });
    expect(challenger.weights.values).toEqual(initialWeights(DIMENSIONS).values);
  });

  it("shows neither ranker a held-out intent, even one that is repeated", () => {
    const repeated = [...evaluation.examples, ...evaluation.examples];
    const baseRanker = (known) => (example) => {
      expect(known.map(({ intent }) => intent)).not.toContain(example.intent);
      return cosines(inventory, example);
    };
    const result = evaluateChallenger({
      ...evaluation,
      examples: repeated,
      baseRanker,
      isOutOfTime: () => true,
    });
    expect(result.heldOut).toBe(split(evaluation.examples).heldOut.length);
  });

  it("is not held on a handful of traces", () => {
    expect([canEvaluate(examples(40)), canEvaluate(examples(300))]).toEqual([false, true]);
  });

  it("scores by nDCG@5", () => {
    expect(ndcg([{ id: "x" }, { id: "y" }, { id: "a" }], ["a"])).toBe(0.5);
  });
});
