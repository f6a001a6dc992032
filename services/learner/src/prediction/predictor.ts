import type { PastCall, Prediction } from "@reprise/contracts";
import type { CallRule, CallPrefix } from "./derivation.ts";
import { type Distribution, mix, normalized, NgramModel } from "./ngram-model.ts";
import { type Contexts, isCall, type Proposal, RuleSet } from "./rule-set.ts";
import { Topics } from "./topics.ts";

interface PredictOptions {
  /** How well each tool suits the intent, on any positive scale. It matters where history says little. */
  readonly relevance?: Distribution;
  readonly isOffered?: (tool: string) => boolean;
}

const PREDICTIONS_MAX = 5;
const CALLS_LEARNED_MAX = 100;
const RELEVANCE_SHARE = 0.5;
/** Arguments are given only if, should the tool be right, they are right at least this often. */
const ARGUMENTS_PROBABILITY_MIN = 0.4;
const ANYWHERE = "*";

/**
 * Learns call by call. Rules claim the share of the next call that their records earn them;
 * the rest goes to the tools that followed when no rule was right.
 */
export class Predictor {
  readonly #rules = new RuleSet();
  readonly #ngrams = new NgramModel();
  readonly #topics = new Topics();
  readonly #unexplained = { calls: 0, repeats: 0 };

  /** `before` holds the calls of the same agent's runs just before, which also lead to this one's first call. */
  learn({ intent, calls }: CallPrefix, before: readonly PastCall[] = []): void {
    const topic = this.#topics.findOrAdd(intent);
    // Between runs the next one's intent is not known yet.
    if (before.length > 0 && calls[0]) this.#learnCall({ calls: before }, undefined, calls[0]);
    for (const [at, next] of calls.slice(0, CALLS_LEARNED_MAX).entries()) {
      this.#learnCall({ intent, calls: calls.slice(0, at) }, topic, next);
    }
  }

  predict(prefix: CallPrefix, { relevance, isOffered = () => true }: PredictOptions = {}): Prediction[] {
    const { last, narrower } = contextsOf(prefix, this.#topics.find(prefix.intent));
    const proposals = withinCertainty(this.#rules.propose(prefix, narrower));
    const claimed = proposals.reduce((sum, { probability }) => sum + probability, 0);
    const rest = this.#ngrams.refine(this.#background(prefix, relevance), [last, ...narrower]);
    const tools = new Map(mix(rest, new Map(), claimed));
    for (const { tool, probability } of proposals) tools.set(tool, (tools.get(tool) ?? 0) + probability);

    const ranked = [...tools]
      .filter(([tool, probability]) => probability > 0 && isOffered(tool))
      .sort((a, b) => b[1] - a[1]);
    return ranked.slice(0, PREDICTIONS_MAX).map(([tool, probability], rank) => {
      // Arguments lower the confidence, and must not take it below that of the next tool in the list.
      const floor = Math.max(probability * ARGUMENTS_PROBABILITY_MIN, ranked[rank + 1]?.[1] ?? 0);
      const filled = proposals.find((each) => each.tool === tool && each.probability >= floor);
      if (!filled) return { tool, confidence: Math.min(1, probability) };
      return { tool, args: filled.args, confidence: filled.probability };
    });
  }

  rulesFor(tool: string): CallRule[] {
    return this.#rules.rulesFor(tool);
  }

  #learnCall(prefix: CallPrefix, topic: number | undefined, next: PastCall): void {
    const { last, narrower } = contextsOf(prefix, topic);
    const isExplained = this.#rules.propose(prefix, narrower).some((each) => isCall(each, next));
    this.#rules.learn(prefix, narrower, next);
    if (isExplained) return;
    this.#ngrams.learn([ANYWHERE, last, ...narrower], next.tool);
    this.#unexplained.calls += 1;
    this.#unexplained.repeats += Number(next.tool === prefix.calls.at(-1)?.tool);
  }

  /** What to expect after a tool that has never been seen: common tools, relevant ones, the same again. */
  #background({ calls }: CallPrefix, relevance: Distribution = new Map()): Distribution {
    const common = this.#ngrams.refine(new Map(), [ANYWHERE]);
    const unused = [...relevance].filter(([tool]) => !calls.some((call) => call.tool === tool));
    const belief = unused.length > 0 ? mix(common, normalized(new Map(unused)), RELEVANCE_SHARE) : common;
    const last = calls.at(-1);
    const { calls: seen, repeats } = this.#unexplained;
    return last ? mix(belief, new Map([[last.tool, 1]]), repeats / (seen + 1)) : belief;
  }
}

function contextsOf({ calls }: CallPrefix, topic: number | undefined): { last: string; narrower: Contexts } {
  const [last, beforeLast] = [calls.at(-1)?.tool, calls.at(-2)?.tool];
  const narrower = [JSON.stringify([last, beforeLast])];
  if (topic !== undefined) narrower.push(JSON.stringify([last, beforeLast, topic]));
  return { last: JSON.stringify([last]), narrower };
}

/**
 * Rival calls exclude one another, so each can have no more than the likelier ones leave. Rival arguments for one tool
 * have often earned their records on the same calls, so they do not simply add up.
 */
function withinCertainty(proposals: readonly Proposal[]): Proposal[] {
  const claimed = new Map<string, number>();
  let left = 1;
  return proposals.map((proposal) => {
    const already = claimed.get(proposal.tool) ?? 0;
    const probability = Math.min(proposal.probability * (1 - already), left);
    claimed.set(proposal.tool, already + probability);
    left -= probability;
    return { ...proposal, probability };
  });
}
