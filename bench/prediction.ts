// The next call of recorded traces.    npm run bench -- prediction FOLDER [--cross-validate]
import { parseArgs } from "node:util";
import type { PastCall, Prediction } from "@reprise/contracts";
import { sameJson } from "@reprise/util/json";
import { Predictor } from "../services/learner/src/prediction/predictor.ts";
import { seededRandom } from "../services/learner/src/shgat/weights.ts";
import { corpusOf } from "../services/learner/src/suggestion/corpus.ts";
import { toolScoresOf } from "../services/learner/src/suggestion/query-analysis.ts";
import { embedTools, withVectors } from "./support/cached-embedder.ts";
import { crossValidation, loadTaskSet, mean, rounded, type Split, type Task } from "./support/task-set.ts";

const SPECULATION_CONFIDENCE = 0.7;
const CONFIDENCE_BANDS = [0, 0.3, 0.5, 0.7];
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "cross-validate": { type: "boolean" } },
});
const set = loadTaskSet(positionals[0]);
const reads = new Set(set.tools.filter((tool) => tool.annotations?.readOnlyHint).map(({ id }) => id));

function moments(tasks: readonly Task[]): { intent: string; calls: PastCall[]; next: PastCall }[] {
  return tasks.flatMap(({ intent, calls = [] }) =>
    calls.map((next, at) => ({ intent, calls: calls.slice(0, at), next })),
  );
}

/** The tools that followed the previous one, then all the others, each by frequency. */
function bigram(train: readonly Task[]): (previous: string | undefined) => string[] {
  const seen = moments(train);
  const byFrequency = (some: typeof seen): string[] =>
    [...Map.groupBy(some, ({ next }) => next.tool)]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([tool]) => tool);
  return (previous) => [
    ...new Set([
      ...byFrequency(seen.filter(({ calls }) => calls.at(-1)?.tool === previous)),
      ...byFrequency(seen),
    ]),
  ];
}

/** Over train and dev together. The seed deals the folds and orders the traces. */
function foldsOf(seed: number): Split[] {
  const random = seededRandom(seed);
  const all = [...set.train, ...set.test]
    .map((task) => ({ task, order: random() }))
    .sort((a, b) => a.order - b.order)
    .map(({ task }) => task);
  return crossValidation(all);
}

const tools = await embedTools(set.tools);
const answers: { next: PastCall; predictions: Prediction[]; baseline: string[] }[] = [];
for (const { train, test } of values["cross-validate"] ? SEEDS.flatMap(foldsOf) : [set]) {
  const predictor = new Predictor();
  for (const { intent, calls = [] } of train) predictor.learn({ intent, calls });
  const corpus = corpusOf(tools, await withVectors(train.map((task) => ({ ...task, links: [] }))));
  const followers = bigram(train);
  for (const task of await withVectors(test)) {
    const relevance = toolScoresOf(corpus.relevance(task)).leaders;
    for (const { next, ...prefix } of moments([task])) {
      const predictions = predictor.predict(prefix, { relevance });
      answers.push({ next, predictions, baseline: followers(prefix.calls.at(-1)?.tool) });
    }
  }
}

function hits(rank: (answer: (typeof answers)[number]) => string[]): Record<string, number> {
  const within = (cutOff: number): number =>
    rounded(mean(answers.map((answer) => Number(rank(answer).slice(0, cutOff).includes(answer.next.tool)))));
  return { "hit@1": within(1), "hit@3": within(3) };
}

const isRight = ({ tool, args }: Prediction, next: PastCall): boolean =>
  tool === next.tool && (!args || sameJson(args, next.args));
const firsts = answers.flatMap(({ next, predictions: [best] }) =>
  best ? [{ ...best, right: Number(isRight(best, next)) }] : [],
);
const fired = firsts.filter(
  ({ tool, args, confidence }) => reads.has(tool) && args && confidence > SPECULATION_CONFIDENCE,
);
const served = fired.filter(({ right }) => right).length;

console.log(`${set.name}: ${answers.length} calls`);
console.table({
  bigram: hits(({ baseline }) => baseline),
  predictor: hits(({ predictions }) => predictions.map(({ tool }) => tool)),
});
console.table(
  CONFIDENCE_BANDS.map((above, at) => {
    const band = firsts.filter(
      ({ confidence }) => confidence > above && confidence <= (CONFIDENCE_BANDS[at + 1] ?? 1),
    );
    const [confidence, right] = [
      mean(band.map((each) => each.confidence)),
      mean(band.map((each) => each.right)),
    ];
    return { above, predictions: band.length, confidence: rounded(confidence), right: rounded(right) };
  }),
);
const readCount = answers.filter(({ next }) => reads.has(next.tool)).length;
console.log(
  `Reads to speculate on: ${fired.length}, of which ${served} were right, out of ${readCount} reads in all`,
);
