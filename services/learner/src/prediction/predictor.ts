import { isDeepStrictEqual } from "node:util";
import type { PastCall, Prediction } from "@reprise/contracts";
import { isLarge } from "@reprise/util/slicing";
import { secretsIn } from "../programs/secrets.ts";
import { ChoiceModel, type Option } from "./choice-model.ts";
import { type CallPrefix, recentTools } from "./derivation.ts";
import { argumentFeatures, type Situation, situationOf, toolFeatures } from "./features.ts";
import { type Proposal, RuleSet } from "./rule-set.ts";

/** Tool ids, each with a positive number. */
type ToolWeights = ReadonlyMap<string, number>;

interface PredictOptions {
  /** How well each tool suits the intent, on any positive scale. It matters where history says little. */
  readonly relevance?: ToolWeights;
  readonly isOffered?: (tool: string) => boolean;
}

/** `options` has one for each candidate, and then one for anything else. */
interface Choice<Candidate> {
  readonly candidates: readonly Candidate[];
  readonly options: readonly Option[];
}

const PREDICTIONS_MAX = 5;
const CALLS_LEARNED_MAX = 100;
const FOLLOWERS_MAX = 12;
const PROPOSALS_MAX = 5;
/** Of the chance of a tool that is no candidate, this goes by relevance and the rest by how common tools are. */
const RELEVANCE_SHARE = 0.5;
/** Arguments are given only if, should the tool be right, they are right at least this often. */
const ARGUMENTS_PROBABILITY_MIN = 0.4;

/** Learns call by call. A call's probability is that of its tool, times that of its arguments given the tool. */
export class Predictor {
  readonly #rules = new RuleSet();
  readonly #toolModel = new ChoiceModel();
  readonly #argumentModel = new ChoiceModel();
  readonly #counts = new Map<string, number>();
  /** By the tool before, which a first call lacks. */
  readonly #followers = new Map<string | undefined, Map<string, number>>();

  /** `before` holds the calls of the same agent's runs just before, which also lead to this one's first call. */
  learn(trace: CallPrefix, before: readonly PastCall[] = []): void {
    Array.from(this.learnInSteps(trace, before));
  }

  /** Stops after each call, so that a long trace need not hold the thread. */
  *learnInSteps(trace: CallPrefix, before: readonly PastCall[]): Generator<void> {
    const calls = trace.calls.slice(0, CALLS_LEARNED_MAX).map(withoutLargeParts);
    // Between runs the next one's intent is not known yet.
    if (before.length > 0 && calls[0]) this.#learnCall(situationOf({ calls: before }), calls[0]);
    const situation = situationOf(trace);
    for (const [at, next] of calls.entries()) {
      this.#learnCall({ ...situation, calls: calls.slice(0, at) }, next);
      yield;
    }
  }

  predict(prefix: CallPrefix, { relevance, isOffered = () => true }: PredictOptions = {}): Prediction[] {
    const ranked = [...this.#toolProbabilities(situationOf(prefix), relevance)]
      .filter(([tool, probability]) => probability > 0 && isOffered(tool))
      .sort((a, b) => b[1] - a[1]);
    return ranked.slice(0, PREDICTIONS_MAX).map(([tool, probability], rank) => {
      // Arguments lower the confidence, and must not take it below that of the next tool in the list.
      const floor = Math.max(probability * ARGUMENTS_PROBABILITY_MIN, ranked[rank + 1]?.[1] ?? 0);
      const { candidates, options } = this.#argumentChoice(tool, prefix);
      const shares = this.#argumentModel.probabilities(options);
      const [best] = candidates
        .map(({ args }, at) => ({ tool, args, confidence: probability * shares[at]! }))
        .filter(({ args, confidence }) => confidence >= floor && secretsIn("", args).length === 0)
        .sort((a, b) => b.confidence - a.confidence);
      return best ?? { tool, confidence: Math.min(1, probability) };
    });
  }

  #learnCall(situation: Situation, next: PastCall): void {
    teach(this.#toolModel, this.#toolChoice(situation), (tool) => tool === next.tool);
    const proposed = this.#argumentChoice(next.tool, situation);
    teach(this.#argumentModel, proposed, ({ args }) => isDeepStrictEqual(args, next.args));
    this.#rules.learn(situation, next);

    const last = situation.calls.at(-1)?.tool;
    const followers = this.#followers.get(last) ?? new Map<string, number>();
    this.#followers.set(last, followers);
    for (const counts of [followers, this.#counts]) add(counts, next.tool, 1);
  }

  /** The candidates are the tools that most often followed the last one, and those that were just used. */
  #toolChoice(situation: Situation): Choice<string> {
    const { calls } = situation;
    const followers: ToolWeights = this.#followers.get(calls.at(-1)?.tool) ?? new Map();
    const usual = [...followers].sort((a, b) => b[1] - a[1]).slice(0, FOLLOWERS_MAX);
    const recent = recentTools(situation);
    // Without any history, nothing says that a tool is used again.
    const candidates = this.#counts.size > 0 ? [...new Set([...usual.map(([tool]) => tool), ...recent])] : [];
    const options = candidates.map((tool) =>
      toolFeatures({ tool, count: followers.get(tool) ?? 0, rules: this.#rules.rulesFor(tool) }, situation),
    );
    // As in Witten-Bell smoothing, each distinct follower was once a new one.
    const other = toolFeatures({ count: followers.size + 1, rules: [] }, situation);
    return { candidates, options: [...options, other] };
  }

  #argumentChoice(tool: string, prefix: CallPrefix): Choice<Proposal> {
    const candidates = this.#rules.propose(tool, prefix).slice(0, PROPOSALS_MAX);
    const options = candidates.map((proposal) => argumentFeatures(tool, proposal, prefix));
    return { candidates, options: [...options, []] };
  }

  #toolProbabilities(situation: Situation, relevance: ToolWeights = new Map()): ToolWeights {
    const { candidates, options } = this.#toolChoice(situation);
    const probabilities = this.#toolModel.probabilities(options);
    const tools = new Map(candidates.map((tool, at) => [tool, probabilities[at]!]));
    const spread = (share: number, weights: readonly (readonly [string, number])[]): void => {
      const total = weights.reduce((sum, [, weight]) => sum + weight, 0);
      for (const [tool, weight] of weights)
        add(tools, tool, (probabilities.at(-1)! * share * weight) / total);
    };
    const unused = [...relevance].filter(([tool]) => !situation.calls.some((call) => call.tool === tool));
    const others = [...this.#counts].filter(([tool]) => !candidates.includes(tool));
    spread(RELEVANCE_SHARE, unused);
    spread(1 - RELEVANCE_SHARE, others);
    return tools;
  }
}

/** Each argument of a later call is looked for in them, which would hold the thread. */
function withoutLargeParts({ tool, args, result }: PastCall): PastCall {
  return { tool, ...(!isLarge(args) && { args }), ...(!isLarge(result) && { result }) };
}

function add(weights: Map<string, number>, tool: string, amount: number): void {
  weights.set(tool, (weights.get(tool) ?? 0) + amount);
}

function teach<Candidate>(
  model: ChoiceModel,
  { candidates, options }: Choice<Candidate>,
  isRight: (candidate: Candidate) => boolean,
): void {
  if (candidates.length === 0) return;
  const right = candidates.findIndex(isRight);
  model.learn(options, right < 0 ? candidates.length : right);
}
